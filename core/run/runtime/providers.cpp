#include "core/run/runtime/providers.h"

#include "core/ir/lookup.h"
#include "core/run/mindspore/provider.h"
#include "core/run/onnx_provider.h"
#include "core/run/runtime/control_flow.h"
#include "core/run/runtime/operator_kernel.h"
#include "core/run/runtime/shape_shortcuts.h"
#include "core/run/runtime/structure_kernels.h"
#include "core/run/runtime/torch_module.h"
#include "core/run/runtime/widening.h"

namespace graphloupe {
namespace {

class OnnxRuntimeProvider : public OnnxProvider {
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

std::unique_ptr<Provider> makeProvider(Family family, Host& host) {
    switch (family) {
    case Family::Onnx: return std::make_unique<OnnxRuntimeProvider>(host);
    case Family::MindSpore: return makeMindSporeProvider(host);
    default: return makeTorchProvider(host);
    }
}

} // namespace graphloupe
