#include "core/run/engine.h"

#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/ir/dialect.h"
#include "core/run/interpreter.h"
#include "core/run/map_tensors.h"
#include "core/run/same_stored.h"

#include <QThread>

namespace graphloupe {
namespace {

// A smaller weight is not worth a mapping, of which a process has a limited number.
constexpr std::uint64_t smallestMapped = 64 << 10;

class FragmentKernel : public Kernel {
public:
    FragmentKernel(Engine& engine, Model fragment)
        : program_(std::make_shared<Program>(std::make_shared<const Model>(std::move(fragment)), engine, store_)) {
        name = conventionsOf(program_->model()).runtime;
    }

    Outcome run(const KernelCall& call) override {
        Interpreter interpreter(program_, {.seed = call.seed});
        interpreter.start(RunValues(call.inputs.begin(), call.inputs.end()));
        while (interpreter.canAdvance()) {
            interpreter.advance();
        }
        if (const auto& failure = interpreter.failure()) {
            throw Error(failure->message);
        }
        isRandom |= interpreter.hasDrawnRandom();
        return interpreter.outputs();
    }

private:
    ValueStore store_{0, false};
    std::shared_ptr<Program> program_;
};

} // namespace

Engine::Engine(ProviderFactory factory, RunSetup setup, bool keepsDigests)
    : factory_(std::move(factory)), setup_(std::move(setup)), store_(budget(), keepsDigests) {}

bool Engine::canServe(const RunSetup& setup) const {
    return setup.seed == setup_.seed && setup.widen == setup_.widen && setup.threads == setup_.threads &&
           areSameStored(setup.weights, setup_.weights);
}

void Engine::setSetup(RunSetup setup) {
    setup_ = std::move(setup);
    applyBudget();
}

void Engine::applyBudget() {
    store_.setBudget(budget());
    for (const auto& [dialect, provider] : providers_) {
        provider->setMemoryBudget(budget());
    }
}

Provider& Engine::provider(const Dialect& dialect) {
    if (!providers_.contains(&dialect)) {
        providers_.emplace(&dialect, factory_(dialect, *this));
        applyBudget();
    }
    return *providers_.at(&dialect);
}

std::uint64_t Engine::budget() const {
    return memoryBudget(setup_);
}

int Engine::threads() const {
    return setup_.threads > 0 ? setup_.threads : QThread::idealThreadCount();
}

std::shared_ptr<const SourceFile> Engine::changedFile() const {
    for (const auto& entry : mappedFiles_) {
        if (auto file = entry.lock(); file && !file->isIntact()) {
            return file;
        }
    }
    return nullptr;
}

void Engine::requireIntactFiles() const {
    if (const auto file = changedFile()) {
        fail("{} has changed on disk since it was opened; reload it", file->path().string());
    }
}

std::shared_ptr<Kernel> Engine::loweredKernel(const Model& model, const Node& node, std::int64_t opset) {
    return provider(*exportFormat().dialect).prepareInOpset(model, node, opset);
}

std::shared_ptr<Kernel> Engine::fragmentKernel(Model fragment) {
    return std::make_shared<FragmentKernel>(*this, std::move(fragment));
}

RunValue Engine::loadWeight(const Datum& stored, std::string_view name) {
    RunValue value;
    const Datum complete = completeWeight(stored, name, setup_, value.madeUp);
    value.datum = mapTensors(complete, [this](const Tensor& tensor) { return loaded(tensor); });
    if (value.madeUp) {
        madeUpWeights_.emplace(name);
    }
    return value;
}

Tensor Engine::loaded(const Tensor& tensor, bool mayBeMisaligned) {
    const auto* stored = std::get_if<FileData>(&tensor.storage);
    const int elementBytes = std::max(1, bitsPerElement(tensor.dtype) / 8);
    // With its residue, which holds the scales of a quantized tensor.
    Tensor result = tensor;
    if (!stored || stored->length < smallestMapped || stored->length != tensor.byteCount() ||
        (stored->offset % elementBytes != 0 && !mayBeMisaligned)) {
        result.storage = tensor.loaded().storage;
        return result;
    }
    std::erase_if(mappedFiles_, [&](const auto& entry) { return entry.expired() || entry.lock() == stored->file; });
    mappedFiles_.push_back(stored->file);
    // The mapping outlasts this version of the model, and its file must be watched for as long.
    const Bytes mapping = stored->file->map(stored->offset, stored->length);
    const auto owner = std::make_shared<std::pair<Bytes, std::shared_ptr<const SourceFile>>>(mapping, stored->file);
    result.storage = Bytes{owner, mapping.span};
    return result;
}

} // namespace graphloupe
