#pragma once

#include <filesystem>
#include <string>

namespace graphloupe {

/// Loads the library for good; one without a folder is searched for. Null where it or the function is missing.
void* findLibraryFunction(const std::filesystem::path& library, const char* name);
/// Why that gave null.
std::string lastLibraryError();

} // namespace graphloupe
