#pragma once

#include <filesystem>
#include <string>

/// The product's own files, found from this library's place: they move together, whichever program has loaded it.
namespace graphloupe {

std::filesystem::path workerProgram();
/// For a program that registers implementations of its own, which its worker must know too. Before any run.
void useWorkerProgram(std::filesystem::path program);
/// `name` is without the system's prefix and extension.
std::filesystem::path ownLibrary(const std::string& name);

/// Adds a package's fonts to the system's. To be called before the first font is asked for.
void offerPackagedFonts();

} // namespace graphloupe
