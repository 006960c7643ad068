#include "widgets/debugger/picture_levels.h"

#include "core/base/error.h"
#include "core/formats/byte_source.h"
#include "widgets/common/plain_text.h"

#include <QImageReader>
#include <QTransform>

#include <cmath>

namespace graphloupe {
namespace {

/// 0 past the end.
std::uint32_t numberAt(std::string_view bytes, std::size_t offset, std::size_t width, bool isBigEndian) {
    std::uint32_t number = 0;
    for (std::size_t index = 0; offset + width <= bytes.size() && index < width; ++index) {
        number = number << 8 | static_cast<unsigned char>(bytes[offset + (isBigEndian ? index : width - 1 - index)]);
    }
    return number;
}

/// Qt reads it from JPEG and TIFF only. Both formats here are lists of chunks.
Bytes exifOfPngOrWebp(const ByteSource& file) {
    constexpr std::uint64_t longestExif = 1 << 16;
    constexpr int mostChunks = 100'000;
    const bool isPng = file.read(0, 4).view() == "\x89PNG";
    if (!isPng && file.read(8, 4).view() != "WEBP") {
        return {};
    }
    std::uint64_t offset = isPng ? 8 : 12;
    for (int count = 0; count < mostChunks && offset + 8 <= file.size(); ++count) {
        const Bytes head = file.read(offset, 8);
        const std::uint64_t length = numberAt(head.view(), isPng ? 0 : 4, 4, isPng);
        if (head.view().substr(isPng ? 4 : 0, 4) == (isPng ? "eXIf" : "EXIF")) {
            return file.read(offset + 8, std::min(length, longestExif));
        }
        offset += 8 + length + (isPng ? 4 : length % 2);
    }
    return {};
}

/// From 1, for upright, to 8.
int orientationIn(std::string_view exif) {
    constexpr std::uint32_t orientationTag = 0x112;
    constexpr std::size_t entryBytes = 12;
    exif.remove_prefix(exif.starts_with(std::string_view("Exif\0\0", 6)) ? 6 : 0);
    const bool isBigEndian = exif.starts_with("MM");
    const std::size_t directory = numberAt(exif, 4, 4, isBigEndian);
    for (std::size_t index = 0; index < numberAt(exif, directory, 2, isBigEndian); ++index) {
        if (const std::size_t entry = directory + 2 + index * entryBytes;
            numberAt(exif, entry, 2, isBigEndian) == orientationTag) {
            const std::uint32_t orientation = numberAt(exif, entry + 8, 2, isBigEndian);
            return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
        }
    }
    return 1;
}

QImage turnedUpright(const QImage& image, int orientation) {
    constexpr std::array angles{0, 0, 180, 180, 90, 90, 270, 270};
    const QImage turned = image.transformed(QTransform().rotate(angles.at(orientation - 1)));
    const bool isMirrored = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
    return isMirrored ? turned.transformed(QTransform::fromScale(-1, 1)) : turned;
}

bool hasTransparentPixel(const QImage& image) {
    const QImage plain = image.convertToFormat(QImage::Format_ARGB32);
    const std::span pixels(reinterpret_cast<const QRgb*>(plain.constBits()), plain.sizeInBytes() / sizeof(QRgb));
    return std::ranges::any_of(pixels, [](QRgb pixel) { return qAlpha(pixel) < 255; });
}

std::uint16_t roundedLevel(double level, int highest) {
    return static_cast<std::uint16_t>(std::clamp(level + 0.5, 0.0, static_cast<double>(highest)));
}

/// Gives the rows that length, and swaps rows and columns. A triangle as wide as the scale smooths while it shrinks.
PictureLevels resampledAndTransposed(const PictureLevels& from, int length) {
    const std::size_t width = from.size.width();
    const std::size_t height = from.size.height();
    const std::size_t channels = from.channels;
    PictureLevels to{{from.size.height(), length}, from.channels, from.highest};
    to.levels.resize(length * height * channels);
    const double scale = static_cast<double>(width) / length;
    const double reach = std::max(scale, 1.0);
    std::vector<double> weights;
    for (int column = 0; column < length; ++column) {
        const double centre = (column + 0.5) * scale;
        const auto first = static_cast<std::size_t>(std::max(centre - reach + 0.5, 0.0));
        weights.resize(std::min(static_cast<std::size_t>(std::floor(centre + reach + 0.5)), width) - first);
        double total = 0;
        for (std::size_t tap = 0; tap < weights.size(); ++tap) {
            total += weights[tap] =
                std::max(0.0, 1 - std::abs(static_cast<double>(first + tap) + 0.5 - centre) / reach);
        }
        for (std::size_t row = 0; row < height; ++row) {
            for (std::size_t channel = 0; channel < channels; ++channel) {
                double sum = 0;
                for (std::size_t tap = 0; tap < weights.size(); ++tap) {
                    sum += weights[tap] * from.levels[(row * width + first + tap) * channels + channel];
                }
                to.levels[(column * height + row) * channels + channel] = roundedLevel(sum / total, from.highest);
            }
        }
    }
    return to;
}

/// Changes the colours of each pixel by a function of the level and the pixel's opacity from 0 to 1.
void changeByOpacity(PictureLevels& picture, const auto& change) {
    for (std::size_t pixel = 0; picture.channels == 4 && pixel < picture.levels.size(); pixel += 4) {
        const double opacity = static_cast<double>(picture.levels[pixel + 3]) / picture.highest;
        for (std::uint16_t& level : std::span(picture.levels).subspan(pixel, 3)) {
            level = roundedLevel(change(level, opacity), picture.highest);
        }
    }
}

} // namespace

QImage readUprightImage(const std::filesystem::path& path) {
    QImageReader reader(toQString(path));
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(true);
    const bool isTiff = reader.format() == "tiff";
    const QImage image = reader.read();
    if (image.isNull()) {
        fail("cannot read {}: {}", path.string(), reader.errorString().toStdString());
    }
    if (image.pixelFormat().typeInterpretation() == QPixelFormat::FloatingPoint) {
        fail("cannot read {}: its levels are floats; save them with numpy.save", path.string());
    }
    // Its decoder multiplies the colours by the opacity, which cannot be undone.
    if (isTiff && image.hasAlphaChannel() && hasTransparentPixel(image)) {
        fail("cannot read {}: the colours of a TIFF with transparency cannot be read exactly; save it as PNG",
             path.string());
    }
    const int orientation = orientationIn(exifOfPngOrWebp({SourceFile::open(path)}).view());
    return orientation == 1 || reader.transformation() != QImageIOHandler::TransformationNone
               ? image
               : turnedUpright(image, orientation);
}

bool isDeepGrey(const QImage& image) {
    return image.format() == QImage::Format_Grayscale16;
}

PictureLevels levelsOf(const QImage& image, int channels, bool keepsDepth) {
    const bool isDeep = isDeepGrey(image) || image.depth() == 64;
    const QImage source =
        isDeepGrey(image) ? image : image.convertToFormat(isDeep ? QImage::Format_RGBA64 : QImage::Format_ARGB32);
    const int shift = isDeep && !keepsDepth ? 8 : 0;
    PictureLevels picture{image.size(), channels, isDeep && keepsDepth ? 65535 : 255};
    picture.levels.reserve(static_cast<std::size_t>(image.width()) * image.height() * channels);
    for (int row = 0; row < source.height(); ++row) {
        const uchar* line = source.constScanLine(row);
        for (int column = 0; column < source.width(); ++column) {
            std::array<std::int64_t, 4> pixel{};
            if (isDeepGrey(source)) {
                const std::int64_t grey = reinterpret_cast<const std::uint16_t*>(line)[column];
                pixel = {grey, grey, grey, 65535};
            } else if (isDeep) {
                const QRgba64 deep = reinterpret_cast<const QRgba64*>(line)[column];
                pixel = {deep.red(), deep.green(), deep.blue(), deep.alpha()};
            } else {
                const QRgb plain = reinterpret_cast<const QRgb*>(line)[column];
                pixel = {qRed(plain), qGreen(plain), qBlue(plain), qAlpha(plain)};
            }
            std::ranges::transform(pixel, pixel.begin(), [&](std::int64_t level) { return level >> shift; });
            if (channels == 1) {
                // The weights of ITU-R 601, in 16 bits.
                pixel[0] = (pixel[0] * 19595 + pixel[1] * 38470 + pixel[2] * 7471 + 0x8000) >> 16;
            }
            for (const std::int64_t level : std::span(pixel).first(channels)) {
                picture.levels.push_back(static_cast<std::uint16_t>(level));
            }
        }
    }
    return picture;
}

PictureLevels resized(PictureLevels picture, QSize size) {
    if (picture.size == size) {
        return picture;
    }
    // The colour of a transparent pixel must not spread to its neighbours.
    changeByOpacity(picture, [](double level, double opacity) { return level * opacity; });
    picture = resampledAndTransposed(resampledAndTransposed(picture, size.width()), size.height());
    changeByOpacity(picture, [](double level, double opacity) {
        return opacity == 0 ? level : std::floor(level / opacity + 1e-9);
    });
    return picture;
}

} // namespace graphloupe
