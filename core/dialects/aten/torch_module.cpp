#include "core/dialects/aten/torch_module.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/shared_library.h"

namespace graphloupe {
namespace {

/// As libtorch loads, LLVM's OpenMP would complain that the confined worker cannot leave a note for it in /tmp.
void silenceOpenMp() {
    if (void* silence = findLibraryFunction("libomp.so", "kmp_set_warnings_off")) {
        reinterpret_cast<void (*)()>(silence)();
    }
}

template <typename Function>
Function* findFunction(const char* name) {
    silenceOpenMp();
    void* function = findLibraryFunction(ownLibrary("graphloupe_torch"), name);
    if (!function) {
        fail("cannot load the Torch kernels: {}", lastLibraryError());
    }
    return reinterpret_cast<Function*>(function);
}

} // namespace

std::unique_ptr<Provider> makeTorchProvider(Host& host) {
    return std::unique_ptr<Provider>(findFunction<Provider*(Host&)>("graphloupeTorchProvider")(host));
}

std::string askTorchModule(std::string_view service, std::string_view request) {
    std::string reply;
    findFunction<void(std::string_view, std::string_view, std::string&)>("graphloupeTorchService")(service, request,
                                                                                                   reply);
    return reply;
}

} // namespace graphloupe
