#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>

#include <fstream>
#include <random>

namespace graphloupe::test {

std::filesystem::path projectPath(const std::filesystem::path& relative) {
    return GRAPHLOUPE_SOURCE_DIR / relative;
}

std::filesystem::path sharedPath(const std::filesystem::path& relative) {
    std::filesystem::path path = projectPath("../shared").lexically_normal() / relative;
    if (!std::filesystem::exists(path)) {
        SKIP(path.string() + " is absent");
    }
    return path;
}

std::string readFile(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    REQUIRE(file.is_open());
    return {std::istreambuf_iterator<char>(file), {}};
}

TemporaryFolder::TemporaryFolder() {
    do {
        path_ = std::filesystem::temp_directory_path() / ("graphloupe-test-" + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(path_));
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
}

} // namespace graphloupe::test
