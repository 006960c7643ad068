#include "core/base/text_file.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/source_file.h"
#include "core/base/text.h"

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

void requireTextSize(std::uint64_t bytes) {
    if (bytes > limits::textBytes) {
        fail("the text has {}, and the limit is {}", byteCountText(bytes), byteCountText(limits::textBytes));
    }
}

} // namespace graphloupe
