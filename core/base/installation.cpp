#include "core/base/installation.h"

#include <dlfcn.h>

#include <cstdlib>

namespace graphloupe {
namespace {

std::filesystem::path findThisLibrary() {
    Dl_info library{};
    ::dladdr(reinterpret_cast<const void*>(&findThisLibrary), &library);
    return std::filesystem::absolute(library.dli_fname).parent_path();
}

// At load time, since the loader's path may be relative to a working folder that changes later.
const std::filesystem::path libraryFolder = findThisLibrary();

std::filesystem::path chosenWorker;

std::filesystem::path besideLibraries(const char* path) {
    return std::filesystem::weakly_canonical(libraryFolder / ".." / path);
}

} // namespace

std::filesystem::path workerProgram() {
    return chosenWorker.empty() ? besideLibraries("bin/graphloupe-worker") : chosenWorker;
}

void useWorkerProgram(std::filesystem::path program) {
    chosenWorker = std::move(program);
}

std::filesystem::path ownLibrary(const std::string& name) {
    return libraryFolder / ("lib" + name + ".so");
}

void offerPackagedFonts() {
    if (const std::filesystem::path configuration = besideLibraries("fonts/fonts.conf"); exists(configuration)) {
        ::setenv("FONTCONFIG_FILE", configuration.c_str(), /*overwrite=*/0);
    }
}

} // namespace graphloupe
