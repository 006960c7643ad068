#include "core/dialects/onnx/kernels/ort_session.h"

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/dialects/onnx/kernels/ort_values.h"

#include <QRegularExpression>
#include <QVarLengthArray>

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graphloupe {
namespace {

/// MLAS's quantised kernels for ARM read past the end of a buffer, and ONNX Runtime's own allocator leaves room for it.
constexpr std::size_t overrunBytes = 64;

/// MLAS wants this alignment. The C library's aligned allocation is slow, and leaves splinters all over its heap.
constexpr std::size_t kernelAlignment = 64;

/// The byte before the memory says how far it lies from the start of its block.
void* allocateAligned(std::size_t bytes) {
    if (bytes > SIZE_MAX / 2) {
        throw std::bad_alloc();
    }
    auto* block = static_cast<std::uint8_t*>(allocateTensorMemory(kernelAlignment + bytes + overrunBytes));
    const auto lead =
        static_cast<std::uint8_t>(kernelAlignment - reinterpret_cast<std::uintptr_t>(block) % kernelAlignment);
    block[lead - 1] = lead;
    return block + lead;
}

void freeAligned(void* memory) {
    if (auto* start = static_cast<std::uint8_t*>(memory)) {
        std::free(start - start[-1]);
    }
}

/// In place of ONNX Runtime's arena, which would never give back what the memory budget drops.
OrtAllocator* tensorAllocator() {
    static OrtAllocator allocator{.version = ORT_API_VERSION,
                                  .Alloc = [](OrtAllocator*, std::size_t bytes) { return allocateAligned(bytes); },
                                  .Free = [](OrtAllocator*, void* memory) { freeAligned(memory); },
                                  .Info = [](const OrtAllocator*) -> const OrtMemoryInfo* {
                                      static const OrtMemoryInfo* info =
                                          Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault).release();
                                      return info;
                                  }};
    return &allocator;
}

Ort::Env& environment(int threads) {
    // Never destroyed, since values may outlive anything static.
    static Ort::Env* const shared = [&] {
        Ort::ThreadingOptions threading;
        threading.SetGlobalIntraOpNumThreads(threads).SetGlobalInterOpNumThreads(1);
        auto* created = new Ort::Env(threading, ORT_LOGGING_LEVEL_FATAL, "graphloupe");
        created->DisableTelemetryEvents();
        created->RegisterAllocator(tensorAllocator());
        return created;
    }();
    return *shared;
}

/// The cause alone, without the wrapping, the C++ signatures and the paths of ONNX Runtime's source.
std::string plainMessage(const char* message) {
    static const QRegularExpression wrapping(
        R"(^Non-zero status code returned while running .*? Status Message: |^Exception during initialization: )"
        R"(|This is an invalid model\. (In Node, \(.*\) , Error )?|Node \(node\) Op \(\w+\) | for node with name 'node')"
        R"(|(?<=node) with name 'node'|\S+\.(cc|h):\d+ (.*?\w\(.*?\)( const)?( \[with .*?\](?= ))?|\w+) )");
    return QString::fromUtf8(message).remove(wrapping).simplified().toStdString();
}

void check(OrtStatus* raw) {
    if (raw) {
        const Ort::Status status(raw);
        static const QRegularExpression kernel(R"(while running (\S+) node\. Name:'(.*?)' Status Message)");
        const std::string message = status.GetErrorMessage();
        const QRegularExpressionMatch place = kernel.match(QString::fromStdString(message));
        throw OrtError(plainMessage(message.c_str()), place.captured(1).toStdString(), place.captured(2).toStdString());
    }
}

} // namespace

SingleSession::SingleSession(const onnx::ModelProto& model, int threads, const std::map<std::string, Datum>& constants,
                             const std::optional<WholeModelOptions>& whole) {
    for (const onnx::ValueInfoProto& input : model.graph().input()) {
        if (!whole || !whole->inputsAtDefault.contains(input.name())) {
            names_.push_back(input.name());
        }
    }
    inputCount_ = names_.size();
    for (const onnx::ValueInfoProto& output : model.graph().output()) {
        names_.push_back(output.name());
    }
    std::ranges::transform(names_, std::back_inserter(namePointers_),
                           [](const std::string& name) { return name.c_str(); });

    const Ort::Env& env = environment(threads);
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(whole ? static_cast<GraphOptimizationLevel>(whole->level) : ORT_DISABLE_ALL)
        .DisablePerSessionThreads()
        .DisableMemPattern()
        .DisableCpuMemArena();
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL).AddConfigEntry("session.use_env_allocators", "1");
    if (whole) {
        // Its header says commas, but it splits at semicolons.
        options.AddConfigEntry("optimization.disable_specified_optimizers",
                               fmt::to_string(fmt::join(whole->disabledOptimizers, ";")).c_str());
    }
    for (const auto& [name, constant] : constants) {
        const char* key = name.c_str();
        const OrtValue* value = constants_.emplace_back(toOrt(constant)).get();
        // The optimiser reads only data that was copied into the graph, which is otherwise a waste.
        check(whole ? Ort::GetApi().AddExternalInitializers(options, &key, &value, 1)
                    : Ort::GetApi().AddInitializer(options, key, value));
    }
    const std::string bytes = model.SerializeAsString();
    check(Ort::GetApi().CreateSessionFromArray(env, bytes.data(), bytes.size(), options, &session_));
}

SingleSession::~SingleSession() {
    Ort::GetApi().ReleaseSession(session_);
}

RunValues SingleSession::run(std::span<const RunValue> inputs) const {
    QVarLengthArray<OrtValuePtr, 8> owned;
    QVarLengthArray<const OrtValue*, 8> fed;
    for (const RunValue& input : inputs) {
        if (!input.datum.isNone()) {
            fed.push_back(owned.emplace_back(toOrt(input.datum)).get());
        }
    }
    QVarLengthArray<OrtValue*, 8> fetched(std::ssize(names_) - static_cast<qsizetype>(inputCount_), nullptr);
    check(Ort::GetApi().Run(session_, nullptr, namePointers_.data(), fed.data(), inputCount_,
                            namePointers_.data() + inputCount_, fetched.size(), fetched.data()));
    owned.clear();
    for (OrtValue* value : fetched) {
        owned.emplace_back(value);
    }
    RunValues outputs;
    outputs.reserve(owned.size());
    for (OrtValuePtr& value : owned) {
        outputs.push_back({fromOrt(std::move(value))});
    }
    return outputs;
}

} // namespace graphloupe
