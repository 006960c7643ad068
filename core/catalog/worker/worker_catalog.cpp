#include "core/catalog/worker/worker_catalog.h"

#include "core/compare/numeric.h"
#include "core/dialects/aten/torch_module.h"
#include "core/dialects/onnx/dialect.h"
#include "core/dialects/onnx/kernels/providers.h"

namespace graphloupe {

std::unique_ptr<Provider> makeProvider(const Dialect& dialect, Host& host) {
    return &dialect == &onnxDialect() ? makeOnnxProvider(host) : dialect.makeProvider(host);
}

std::string serveRequest(std::string_view service, std::string_view request) {
    return service == compareService ? serveComparison(request, makeProvider) : askTorchModule(service, request);
}

} // namespace graphloupe
