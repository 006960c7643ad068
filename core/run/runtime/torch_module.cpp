#include "core/run/runtime/torch_module.h"

#include "core/ir/error.h"

#include <dlfcn.h>

namespace graphloupe {
namespace {

/// As libtorch loads, LLVM's OpenMP would complain that the confined worker cannot leave a note for it in /tmp.
void silenceOpenMp() {
    void* library = ::dlopen("libomp.so", RTLD_LAZY);
    if (void* silence = library ? ::dlsym(library, "kmp_set_warnings_off") : nullptr) {
        reinterpret_cast<void (*)()>(silence)();
    }
}

template <typename Function>
Function* findFunction(const char* name) {
    silenceOpenMp();
    // Not QLibrary, which would search Qt's run path instead of this program's.
    void* library = ::dlopen("libgraphloupe_torch.so", RTLD_LAZY);
    void* function = library ? ::dlsym(library, name) : nullptr;
    if (!function) {
        fail("cannot load the Torch kernels: {}", ::dlerror());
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
