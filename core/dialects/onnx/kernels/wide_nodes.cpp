#include "core/dialects/onnx/kernels/wide_nodes.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/kernels/fallback/routes.h"
#include "core/ir/elements.h"

namespace graphloupe {
namespace {

constexpr std::size_t mostInputsAtOnce = 256;

class WideNodeKernel : public Kernel {
public:
    WideNodeKernel(Host& host, const Node& node, std::int64_t opset)
        : host_(host), op_(node.op), attributes_(node.attributes), opset_(opset) {}

    Outcome run(const KernelCall& call) override {
        const DType dtype = call.inputs[0].datum.tensor().dtype;
        for (const RunValue& input : call.inputs) {
            if (input.datum.tensor().dtype != dtype) {
                fail("its inputs must have one dtype, but have {} and {}", dtypeName(dtype),
                     dtypeName(input.datum.tensor().dtype));
            }
        }
        RunValues operands(call.inputs.begin(), call.inputs.end());
        if (op_ == "Concat") {
            return RunValues{concatenated(std::move(operands))};
        }
        // A result is rounded to 16 bits once, and not after each part.
        const bool widens = isFloat(dtype) && bitsPerElement(dtype) == 16;
        for (RunValue& operand : operands) {
            operand = widens ? castTo(DType::Float32, operand) : operand;
        }
        const RunValue result = op_ == "Mean" ? mean(operands) : folded(op_, operands);
        return RunValues{widens ? castTo(dtype, result) : result};
    }

private:
    static RunValue castTo(DType dtype, const RunValue& value) {
        return {Datum::ofTensor(castTensor(value.datum.tensor(), dtype))};
    }

    static std::span<const RunValue> takePart(std::span<const RunValue>& rest, std::size_t most) {
        const std::size_t count = std::min(most, rest.size());
        return std::exchange(rest, rest.subspan(count)).first(count);
    }

    RunValue apply(const std::string& op, std::span<const RunValue> operands) {
        std::shared_ptr<Kernel>& kernel = kernels_[{op, operands.size()}];
        if (!kernel) {
            // Div broadcasts without an attribute since then.
            constexpr std::int64_t broadcastingOpset = 7;
            const Node part{.op = op,
                            .attributes = op == "Div" ? std::vector<Attribute>() : attributes_,
                            .inputs = std::vector(operands.size(), ValueId{0}),
                            .outputs = {ValueId{0}}};
            kernel = fallback::kernelFor(host_, part, op == "Div" ? std::max(opset_, broadcastingOpset) : opset_);
        }
        RunValue result = fallback::runKernel(*kernel, operands, 0).at(0);
        name = kernel->name + ", in parts";
        return result;
    }

    /// From left to right, which is the order of a single kernel, and so gives the same bits.
    RunValue folded(const std::string& op, std::span<const RunValue> rest) {
        RunValues part;
        while (!rest.empty()) {
            std::ranges::copy(takePart(rest, mostInputsAtOnce - part.size()), std::back_inserter(part));
            part = {apply(op, part)};
        }
        return part[0];
    }

    RunValue mean(std::span<const RunValue> operands) {
        const DType dtype = operands[0].datum.tensor().dtype;
        if (!isFloat(dtype)) {
            fail("Mean takes floats, not {}", dtypeName(dtype));
        }
        const Tensor count = filledTensor(dtype, {}, static_cast<double>(operands.size())).loaded();
        return apply("Div", RunValues{folded("Sum", operands), {Datum::ofTensor(count)}});
    }

    /// As a tree, since folding would copy the first parts again and again.
    RunValue concatenated(RunValues operands) {
        while (operands.size() > 1) {
            RunValues joined;
            for (std::span<const RunValue> rest = operands; !rest.empty();) {
                joined.push_back(apply(op_, takePart(rest, mostInputsAtOnce)));
            }
            operands = std::move(joined);
        }
        return operands[0];
    }

    Host& host_;
    std::string op_;
    std::vector<Attribute> attributes_;
    std::int64_t opset_;
    /// By operator and number of inputs.
    std::map<std::pair<std::string, std::size_t>, std::shared_ptr<Kernel>> kernels_;
};

} // namespace

std::shared_ptr<Kernel> wideNodeKernel(Host& host, const Node& node, std::int64_t opset) {
    const bool isWide = node.inputs.size() > mostInputsAtOnce && node.outputs.size() == 1;
    return isWide && isAmong(node.op, "Concat Max Mean Min Sum") ? std::make_shared<WideNodeKernel>(host, node, opset)
                                                                 : nullptr;
}

} // namespace graphloupe
