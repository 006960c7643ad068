#include "core/dialects/onnx/kernels/shortcuts/shortcuts.h"

#include "core/dialects/onnx/kernels/shortcuts/shortcut.h"

namespace graphloupe {
namespace {

using shortcuts::Shortcut;

class ShortcutKernel : public Kernel {
public:
    ShortcutKernel(std::shared_ptr<Kernel> general, Shortcut shortcut, std::optional<DType> castTo,
                   const char* shortcutName)
        : general_(std::move(general)), shortcut_(std::move(shortcut)), castTo_(castTo), shortcutName_(shortcutName) {}

    Outcome run(const KernelCall& call) override {
        if (std::ranges::all_of(call.inputs, &Datum::isTensor, &RunValue::datum)) {
            if (call.inputs[0].datum.tensor().dtype == castTo_) {
                return give(call.inputs[0].datum);
            }
            if (std::optional<Tensor> result = shortcut_ ? shortcut_(call.inputs) : std::nullopt) {
                return give(Datum::ofTensor(std::move(*result)));
            }
        }
        Outcome outcome = general_->run(call);
        name = general_->name;
        return outcome;
    }

private:
    RunValues give(Datum result) {
        name = shortcutName_;
        RunValues outputs(1);
        outputs[0].datum = std::move(result);
        return outputs;
    }

    std::shared_ptr<Kernel> general_;
    Shortcut shortcut_;
    std::optional<DType> castTo_;
    const char* shortcutName_;
};

Shortcut shortcutFor(const Node& node) {
    for (const auto find : {shortcuts::forShapes, shortcuts::forIntegers, shortcuts::forCopies}) {
        if (Shortcut shortcut = find(node)) {
            return shortcut;
        }
    }
    return nullptr;
}

} // namespace

std::shared_ptr<Kernel> withShortcut(std::shared_ptr<Kernel> general, const Node& node, std::int64_t opset,
                                     const char* name) {
    // These operators have meant the same since then.
    constexpr std::int64_t firstOpset = 13;
    const Datum* to = node.op == "Cast" && node.inputs.size() == 1 ? node.attribute("to") : nullptr;
    // A cast to a float8 may saturate even from the same dtype.
    const bool isPlainCast = to && to->isNumber() && to->asInt() <= static_cast<int>(DType::BFloat16);
    const Shortcut shortcut = shortcutFor(node);
    if (opset < firstOpset || node.outputs.size() != 1 || !(shortcut || isPlainCast)) {
        return general;
    }
    return std::make_shared<ShortcutKernel>(std::move(general), shortcut,
                                            isPlainCast ? std::optional(static_cast<DType>(to->asInt())) : std::nullopt,
                                            name);
}

} // namespace graphloupe
