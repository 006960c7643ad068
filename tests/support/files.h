#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace graphloupe::test {

/// A path in the checkout.
std::filesystem::path projectPath(const std::filesystem::path& relative);
/// A path in the folder `shared` beside the checkout, which holds other people's files. Skips the test without it.
std::filesystem::path sharedPath(const std::filesystem::path& relative);

std::string readFile(const std::filesystem::path& path);

class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
    std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

private:
    std::filesystem::path path_;
};

} // namespace graphloupe::test
