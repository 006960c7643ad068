#include "core/base/error.h"
#include "core/dialects/aten/kernels/archive.h"
#include "core/dialects/aten/kernels/provider.h"
#include "core/dialects/aten/kernels/registry.h"
#include "core/ir/wire.h"

/// The two functions that the worker looks up once it has loaded this library.
namespace graphloupe::libtorch {
namespace {

void prepare() {
    static std::once_flag once;
    std::call_once(once, secureRegistry);
    silenceWarnings();
}

std::string serve(std::string_view service, WireReader request) {
    Archive archive(request.next<std::shared_ptr<const SourceFile>>());
    if (service == writeArchiveService) {
        return rebuild(archive, request.next<Model>());
    }
    WireWriter reply;
    reply(flatten(archive, request.next<std::string>()).model);
    return reply.take();
}

} // namespace

extern "C" Provider* graphloupeTorchProvider(Host& host) {
    prepare();
    return makeProvider(host).release();
}

extern "C" void graphloupeTorchService(std::string_view service, std::string_view request, std::string& reply) {
    prepare();
    try {
        reply = serve(service, WireReader(request));
    } catch (const std::exception& exception) {
        throw Error(messageOf(exception));
    }
}

} // namespace graphloupe::libtorch
