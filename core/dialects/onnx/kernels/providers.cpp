#include "core/dialects/onnx/kernels/providers.h"

#include "core/dialects/onnx/kernels/control_flow.h"
#include "core/dialects/onnx/kernels/operator_kernel.h"
#include "core/dialects/onnx/kernels/shortcuts/shortcuts.h"
#include "core/dialects/onnx/kernels/structure_kernels.h"
#include "core/dialects/onnx/kernels/wide_nodes.h"
#include "core/dialects/onnx/kernels/widening.h"
#include "core/dialects/onnx/schemas.h"
#include "core/ir/lookup.h"
#include "core/ir/wire.h"

namespace graphloupe {
namespace {

bool isStandard(const Node& node) {
    return !node.callee && (node.domain.empty() || node.domain == "ai.onnx");
}

bool isSmallAttribute(const Attribute& attribute) {
    constexpr std::int32_t mostElements = 64;
    const Datum& value = attribute.value;
    return value.isNumber() || value.is(Datum::Kind::String) ||
           (value.isTensor() && value.tensor().isSmallAndWhole(mostElements)) ||
           (value.is(Datum::Kind::List) && value.items().size() <= mostElements &&
            std::ranges::all_of(value.items(), &Datum::isNumber));
}

/// The same for all nodes that one kernel can serve. Empty where the kernel has state or graphs of the node's own.
std::string sharingKey(const Model& model, const Node& node, std::int64_t opset) {
    if (!isStandard(node) || !std::ranges::all_of(node.attributes, isSmallAttribute) || drawsRandom(node) ||
        PackedWeights::mayApplyTo(model, node)) {
        return {};
    }
    WireWriter key;
    key(node.op, opset, node.attributes, node.inputs.size());
    for (const std::vector<ValueId>* slots : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *slots) {
            key(bool(value));
        }
    }
    return key.take();
}

class OnnxRuntimeProvider : public Provider {
public:
    explicit OnnxRuntimeProvider(Host& host) : host_(host) {}

    std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) override {
        std::shared_ptr<Kernel> kernel =
            model.contains(node.callee) ? callKernel(model, node) : sharedKernel(model, node);
        return host_.widens() ? withoutFloat16Rounding(std::move(kernel), model, node) : kernel;
    }

    std::shared_ptr<Kernel> prepareInOpset(const Model& model, const Node& node, std::int64_t opset) override {
        if (node.domain.empty() || node.domain == "ai.onnx") {
            if (std::shared_ptr<Kernel> kernel = interpreterKernel(model, node, opset)) {
                return kernel;
            }
            if (std::shared_ptr<Kernel> kernel = wideNodeKernel(host_, node, opset)) {
                return kernel;
            }
            return withShortcut(operatorKernel(host_, sessions_, model, node, opset), node, opset, interpreterName);
        }
        return operatorKernel(host_, sessions_, model, node, opset);
    }

    void setMemoryBudget(std::uint64_t bytes) override {
        constexpr std::uint64_t mostPacked = 512 << 20;
        sessions_.packing->limit = std::min(bytes / 2, mostPacked);
    }

    /// ONNX Runtime copies these, as they are or into its packed layout, or reads them with unaligned loads.
    bool readsMisaligned(const Model& model, ValueId weight) const override {
        const Tensor& tensor = model[weight].constant->tensor();
        const auto isTolerant = [&](const Use& use) {
            const std::string op = use.node && isStandard(model[use.node]) ? model[use.node].op : "";
            return (op == "Gather" && use.slot == 0) || ((op == "Gemm" || op == "MatMul") && use.slot == 1);
        };
        return tensor.dtype == DType::Float32 && tensor.sizes.size() == 2 &&
               std::ranges::all_of(model[weight].uses, isTolerant);
    }

private:
    /// The thousands of nodes of a transformer are of a few dozen kinds. One kernel for each kind is prepared sooner,
    /// and stays in the processor's cache.
    std::shared_ptr<Kernel> sharedKernel(const Model& model, const Node& node) {
        const std::int64_t opset = opsetVersion(model, node.graph, node.domain);
        const std::string key = sharingKey(model, node, opset);
        if (key.empty()) {
            return prepareInOpset(model, node, opset);
        }
        std::shared_ptr<Kernel>& kernel = kernels_[key];
        if (!kernel || kernel->isRandom) {
            kernel = prepareInOpset(model, node, opset);
        }
        return kernel;
    }

    std::shared_ptr<Kernel> interpreterKernel(const Model& model, const Node& node, std::int64_t opset) {
        return node.op == "If"            ? ifKernel(node)
               : node.op == "Loop"        ? loopKernel(model, node)
               : node.op == "Scan"        ? scanKernel(model, node, opset)
               : node.op == "SequenceMap" ? sequenceMapKernel(model, node)
                                          : structureKernel(host_, model, node);
    }

    Host& host_;
    SessionCache sessions_;
    std::unordered_map<std::string, std::shared_ptr<Kernel>> kernels_;
};

} // namespace

std::unique_ptr<Provider> makeOnnxProvider(Host& host) {
    return std::make_unique<OnnxRuntimeProvider>(host);
}

} // namespace graphloupe
