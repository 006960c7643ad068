#include "core/formats/text_file.h"

#include "core/formats/limit_checks.h"
#include "core/platform/source_file.h"

#include <QStringDecoder>

namespace graphloupe {

std::string decodeText(std::string_view bytes) {
    QStringDecoder decoder(QStringConverter::encodingForData(bytes).value_or(QStringConverter::Utf8));
    return QString(decoder(bytes)).toStdString();
}

std::string readTextFile(const std::filesystem::path& path) {
    const auto file = SourceFile::open(path);
    requireTextSize(file->size());
    return decodeText(file->read(0, file->size()).view());
}

} // namespace graphloupe
