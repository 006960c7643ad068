#include "core/formats/atomic_file.h"

#include "core/ir/error.h"

#include <QSaveFile>

namespace graphloupe {

AtomicFile::AtomicFile(const std::filesystem::path& path)
    : file_(std::make_unique<QSaveFile>(QFile::decodeName(path.string().c_str()))) {
    if (std::error_code error; std::filesystem::is_other(path, error)) {
        fail("cannot write {}: it is not a regular file", path.string());
    }
    if (!file_->open(QIODevice::WriteOnly)) {
        failToWrite();
    }
}

AtomicFile::~AtomicFile() = default;

void AtomicFile::write(std::string_view bytes) {
    if (file_->write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes)) {
        failToWrite();
    }
    size_ += bytes.size();
}

void AtomicFile::commit() {
    if (!file_->flush() || !file_->commit()) {
        failToWrite();
    }
}

void AtomicFile::failToWrite() const {
    fail("cannot write {}: {}", file_->fileName().toStdString(), file_->errorString().toStdString());
}

void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

} // namespace graphloupe
