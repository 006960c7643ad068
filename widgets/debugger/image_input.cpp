#include "widgets/debugger/image_input.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/plain_files.h"
#include "core/ir/elements.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/picture_levels.h"

#include <QImageReader>

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

constexpr double level = 1 / 255.0;
constexpr std::array<ImagePreset, 6> presets{{
    {"unit", "0 to 1", {0, 0, 0}, {1, 1, 1}},
    {"signed", "-1 to 1", {0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}},
    {"bytes", "0 to 255", {0, 0, 0}, {level, level, level}},
    {"imagenet", "ImageNet", {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}},
    {"clip", "CLIP", {0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711}},
    {"caffe", "Caffe (BGR)", {103.939 * level, 116.779 * level, 123.68 * level}, {level, level, level}, true},
}};

const ImagePreset& findPreset(std::string_view name) {
    const auto found = std::ranges::find(presets, name, &ImagePreset::name);
    if (found == presets.end()) {
        fail("'{}' is not an image preset: there are {}", printable(name),
             fmt::join(presets | std::views::transform(&ImagePreset::name), ", "));
    }
    return *found;
}

bool isChannelCount(const Dim& dim) {
    return dim.size == 1 || dim.size == 3 || dim.size == 4;
}

struct Geometry {
    Sizes sizes;
    bool channelsLast;
    std::int64_t channels;
    QSize picture;
};

Geometry geometryOf(const Type& declared, ImageOptions::Layout layout, QSize original) {
    Shape shape = declared.shape.value_or(Shape(4));
    const std::size_t rank = shape.size();
    if (rank < 2) {
        fail("a picture does not fit an input of type {}", typeText(declared));
    }
    if (rank == 2) {
        shape.insert(shape.begin(), Dim{1});
    }
    const auto last = std::span(shape).last(3);
    const bool channelsLast =
        rank > 2 && (layout == ImageOptions::Layout::Automatic ? isChannelCount(last[2]) && !isChannelCount(last[0])
                                                               : layout == ImageOptions::Layout::ChannelsLast);
    const auto fixSize = [](Dim& dim, std::int64_t otherwise) {
        return dim.size = dim.isFixed() ? dim.size : otherwise;
    };
    const std::int64_t channels = fixSize(last[channelsLast ? 2 : 0], 3);
    const std::int64_t height = fixSize(last[channelsLast ? 0 : 1], original.height());
    const std::int64_t width = fixSize(last[channelsLast ? 1 : 2], original.width());
    if (!isChannelCount({channels}) || std::min(height, width) < 1 || std::max(height, width) > INT16_MAX) {
        fail("a picture does not fit an input of type {}: it would have {} channels of {}×{}", typeText(declared),
             channels, height, width);
    }
    Geometry geometry{{}, channelsLast, channels, {static_cast<int>(width), static_cast<int>(height)}};
    for (Dim& dim : std::span(shape).last(rank)) {
        geometry.sizes.push_back(fixSize(dim, 1));
    }
    return geometry;
}

/// For the picture before it is cropped or padded to `size`.
QSize scaledSize(QSize original, QSize size, ImageOptions::Resize resize) {
    constexpr std::array modes{Qt::IgnoreAspectRatio, Qt::KeepAspectRatioByExpanding, Qt::KeepAspectRatio};
    const QSize scaled = original.scaled(size, modes.at(static_cast<std::size_t>(resize))).expandedTo({1, 1});
    constexpr std::int64_t mostPixels = std::int64_t{1} << 28;
    if (std::int64_t{scaled.width()} * std::max(scaled.height(), original.height()) > mostPixels) {
        fail("a picture of {}×{} is too large once it is scaled to {}×{}", original.height(), original.width(),
             scaled.height(), scaled.width());
    }
    return scaled;
}

/// Pillow reads grey pictures in 16 bits, and all others in 8.
bool keepsDepth(const QImage& image, DType dtype) {
    return dtype == DType::UInt16 || (isDeepGrey(image) && (isFloat(dtype) || bitsPerElement(dtype) > 8));
}

} // namespace

std::span<const ImagePreset> imagePresets() {
    return presets;
}

bool isImageFile(const std::filesystem::path& path) {
    // Raw numbers may begin like a picture.
    return !isNamedAsRaw(path) && !isNamedAsText(path) && !QImageReader::imageFormat(toQString(path)).isEmpty();
}

Tensor readImageInput(const std::filesystem::path& path, const Type& declared, const ImageOptions& options) {
    const ImagePreset& preset = findPreset(options.preset);
    const QImage original = readUprightImage(path);
    const Geometry geometry = geometryOf(declared, options.layout, original.size());
    const DType dtype = declared.dtype == DType::Unknown ? DType::Float32 : declared.dtype;
    const PictureLevels picture =
        resized(levelsOf(original, static_cast<int>(geometry.channels), keepsDepth(original, dtype)),
                scaledSize(original.size(), geometry.picture, options.resize));
    if (dtype == DType::Int16 && std::ranges::max(picture.levels) > INT16_MAX) {
        fail("{} has levels above {}, which do not fit in int16", path.string(), INT16_MAX);
    }
    const QRect area({}, picture.size);
    const QPoint corner((picture.size.width() - geometry.picture.width()) / 2,
                        (picture.size.height() - geometry.picture.height()) / 2);
    // The preset for unscaled levels leaves those of 16 bits unscaled too.
    const double full = preset.name == "bytes" ? 255 : picture.highest;
    const std::int64_t width = geometry.picture.width();
    const std::int64_t pixels = width * geometry.picture.height();
    std::vector<double> numbers(elementCount(geometry.sizes));
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
        const std::int64_t channel = (geometry.channelsLast ? i : i / pixels) % geometry.channels;
        const std::int64_t pixel = (geometry.channelsLast ? i / geometry.channels : i) % pixels;
        const QPoint place = corner + QPoint(static_cast<int>(pixel % width), static_cast<int>(pixel / width));
        const std::int64_t stored = preset.blueFirst && geometry.channels > 1 && channel < 3 ? 2 - channel : channel;
        const std::int64_t index = (std::int64_t{place.y()} * area.width() + place.x()) * geometry.channels + stored;
        const double raw = area.contains(place) ? picture.levels[index] : 0;
        numbers[i] = !isFloat(dtype) ? raw
                     : channel == 3  ? raw / picture.highest
                                     : (raw / full - preset.mean[channel]) / preset.deviation[channel];
    }
    return tensorFromDoubles(dtype, geometry.sizes, numbers);
}

} // namespace graphloupe
