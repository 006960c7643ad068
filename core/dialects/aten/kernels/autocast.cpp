#include "core/base/error.h"
#include "core/dialects/aten/kernels/conversion.h"
#include "core/dialects/aten/kernels/kernels.h"
#include "core/formats/torch_export/notes.h"

#include <QScopeGuard>

// From ATen/autocast_mode.h, which would bring in the headers of all operators.
namespace at::autocast {
void set_autocast_enabled(DeviceType device_type, bool enabled);   // NOLINT(readability-identifier-naming)
void set_autocast_dtype(DeviceType device_type, ScalarType dtype); // NOLINT(readability-identifier-naming)
} // namespace at::autocast

namespace graphloupe::libtorch {
namespace {

/// The operands of `wrap_with_autocast` that matter: the device, the dtype, and whether it is on.
constexpr std::size_t settingCount = 3;

/// Switches autocast on for just its own step, so that steps can be run again in any order.
class AutocastKernel : public Kernel {
public:
    AutocastKernel(std::shared_ptr<Kernel> inner, std::vector<ValueId> settings, std::vector<Type> declared)
        : inner_(std::move(inner)), declared_(std::move(declared)) {
        captures = std::move(settings);
    }

    Outcome run(const KernelCall& call) override {
        // The innermost block for each device counts.
        std::map<std::string, std::span<const RunValue>> blocks;
        for (auto settings = call.inputs.last(captures.size()); !settings.empty();
             settings = settings.subspan(settingCount)) {
            blocks.try_emplace(settings[0].datum.text(), settings);
        }
        std::erase_if(blocks, [](const auto& block) { return !block.second[2].datum.asBool(); });
        const auto switchOff = qScopeGuard([] { at::autocast::set_autocast_enabled(at::kCPU, false); });
        if (const auto cpu = blocks.extract("cpu")) {
            const Datum& dtype = cpu.mapped()[1].datum;
            at::autocast::set_autocast_enabled(at::kCPU, true);
            at::autocast::set_autocast_dtype(at::kCPU, dtype.isNone() ? at::kBFloat16 : toIValue(dtype).toScalarType());
        }
        Outcome outcome = inner_->run({call.inputs.first(call.inputs.size() - captures.size()), call.seed});
        name = inner_->name;
        mutates = inner_->mutates;
        if (!blocks.empty()) {
            requireDeclaredDTypes(std::get<RunValues>(outcome), blocks.begin()->first);
        }
        return outcome;
    }

private:
    void requireDeclaredDTypes(const RunValues& results, const std::string& device) const {
        for (std::size_t slot = 0; slot < std::min(results.size(), declared_.size()); ++slot) {
            const DType wanted = declared_[slot].dtype;
            if (results[slot].datum.isTensor() && wanted != DType::Unknown &&
                results[slot].datum.tensor().dtype != wanted) {
                fail("autocast on {} makes this {}, which a run on the CPU cannot repeat; export the model on the CPU",
                     device, dtypeName(wanted));
            }
        }
    }

    std::shared_ptr<Kernel> inner_;
    std::vector<Type> declared_;
};

} // namespace

std::shared_ptr<Kernel> underAutocast(std::shared_ptr<Kernel> kernel, const Model& model, const Node& node) {
    std::vector<ValueId> settings;
    for (const NodeId wrapper : fx::autocastsAround(model, node)) {
        const std::vector<ValueId>& operands = model[wrapper].inputs;
        if (operands.size() < settingCount) {
            fail("the autocast block around it lacks its device, dtype or flag");
        }
        settings.insert(settings.end(), operands.begin(), operands.begin() + settingCount);
    }
    if (settings.empty()) {
        return kernel;
    }
    const auto declared = c10::fmap(node.outputs, [&](ValueId result) { return result ? model[result].type : Type(); });
    return std::make_shared<AutocastKernel>(std::move(kernel), std::move(settings), declared);
}

} // namespace graphloupe::libtorch
