#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

class QSaveFile;

namespace graphloupe {

/// A file that replaces what is at its path only on `commit`, and then all at once. Failures are Errors.
class AtomicFile {
public:
    explicit AtomicFile(const std::filesystem::path& path);
    ~AtomicFile();

    void write(std::string_view bytes);
    std::uint64_t size() const { return size_; }
    void commit();

private:
    [[noreturn]] void failToWrite() const;

    std::unique_ptr<QSaveFile> file_;
    std::uint64_t size_ = 0;
};

void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

} // namespace graphloupe
