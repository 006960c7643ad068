#include "core/base/shared_library.h"

#include <dlfcn.h>

namespace graphloupe {

void* findLibraryFunction(const std::filesystem::path& library, const char* name) {
    void* handle = ::dlopen(library.c_str(), RTLD_LAZY);
    return handle ? ::dlsym(handle, name) : nullptr;
}

std::string lastLibraryError() {
    const char* error = ::dlerror();
    return error ? error : "";
}

} // namespace graphloupe
