#include "core/catalog/worker/worker_catalog.h"

#include "core/backends/ort/ort.h"
#include "core/backends/ort/worker/whole_model.h"
#include "core/catalog/catalog.h"
#include "core/compare/numeric.h"
#include "core/compare/recording/placement.h"
#include "core/dialects/aten/torch_module.h"
#include "core/dialects/onnx/dialect.h"
#include "core/dialects/onnx/kernels/providers.h"

namespace graphloupe {

void registerRuntimes() {
    for (const OrtLevel level : ortLevels) {
        BackEnd ort = ortBackEnd(level);
        ort.run = [level](const BackEndCall& call) { return runWholeModel(call, level); };
        registerBackEnd(std::move(ort));
    }
}

std::unique_ptr<Provider> makeProvider(const Dialect& dialect, Host& host) {
    return &dialect == &onnxDialect() ? makeOnnxProvider(host) : dialect.makeProvider(host);
}

std::string serveRequest(std::string_view service, std::string_view request,
                         const std::function<void(double)>& reportFraction) {
    if (service == placementService) {
        return servePlacement(request, makeProvider);
    }
    if (service == outputsService) {
        return serveOutputs(request, makeProvider);
    }
    return service == compareService ? serveComparison(request, makeProvider, reportFraction)
                                     : askTorchModule(service, request);
}

} // namespace graphloupe
