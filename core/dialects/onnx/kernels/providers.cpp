#include "core/dialects/onnx/kernels/providers.h"

#include "core/dialects/onnx/kernels/control_flow.h"
#include "core/dialects/onnx/kernels/operator_kernel.h"
#include "core/dialects/onnx/kernels/shape_shortcuts.h"
#include "core/dialects/onnx/kernels/structure_kernels.h"
#include "core/dialects/onnx/kernels/wide_nodes.h"
#include "core/dialects/onnx/kernels/widening.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

class OnnxRuntimeProvider : public Provider {
public:
    explicit OnnxRuntimeProvider(Host& host) : host_(host) {}

    std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) override {
        std::shared_ptr<Kernel> kernel =
            model.contains(node.callee) ? callKernel(model, node)
                                        : prepareInOpset(model, node, opsetVersion(model, node.graph, node.domain));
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
            return withShapeShortcut(operatorKernel(host_, sessions_, model, node, opset), node, opset);
        }
        return operatorKernel(host_, sessions_, model, node, opset);
    }

    void setMemoryBudget(std::uint64_t bytes) override {
        constexpr std::uint64_t mostPacked = 512 << 20;
        sessions_.packing->limit = std::min(bytes / 2, mostPacked);
    }

private:
    std::shared_ptr<Kernel> interpreterKernel(const Model& model, const Node& node, std::int64_t opset) {
        return node.op == "If"            ? ifKernel(node)
               : node.op == "Loop"        ? loopKernel(model, node)
               : node.op == "Scan"        ? scanKernel(model, node, opset)
               : node.op == "SequenceMap" ? sequenceMapKernel(model, node)
                                          : structureKernel(host_, model, node);
    }

    Host& host_;
    SessionCache sessions_;
};

} // namespace

std::unique_ptr<Provider> makeOnnxProvider(Host& host) {
    return std::make_unique<OnnxRuntimeProvider>(host);
}

} // namespace graphloupe
