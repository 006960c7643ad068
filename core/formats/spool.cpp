#include "core/formats/spool.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"

#include <QTemporaryFile>

namespace graphloupe {

std::shared_ptr<const SourceFile> spoolToFile(const Bytes& bytes) {
    QTemporaryFile file;
    if (!file.open() || file.write(bytes.view().data(), std::ssize(bytes.span)) < 0 || !file.flush()) {
        fail("cannot keep the archive in a temporary file: {}", file.errorString().toStdString());
    }
    return SourceFile::open(file.filesystemFileName());
}

void saveCopy(const SourceFile& source, const std::filesystem::path& path, Progress& progress) {
    constexpr std::uint64_t piece = 8 << 20;
    AtomicFile target(path);
    for (std::uint64_t offset = 0; offset < source.size(); offset += piece) {
        progress.report(double(offset), double(source.size()));
        target.write(source.read(offset, std::min(piece, source.size() - offset)).view());
    }
    target.commit();
}

} // namespace graphloupe
