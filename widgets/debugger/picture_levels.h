#pragma once

#include <QImage>

#include <cstdint>
#include <filesystem>
#include <vector>

/// The levels of a picture as Pillow gives them, since that is what models are trained and tested with.
namespace graphloupe {

/// Row by row, with the channels of a pixel side by side.
struct PictureLevels {
    QSize size;
    /// 1 for grey, 3 for red, green and blue, and 4 with alpha.
    int channels = 0;
    /// 255 or 65535.
    int highest = 0;
    std::vector<std::uint16_t> levels;
};

/// Upright, by its EXIF orientation.
QImage readUprightImage(const std::filesystem::path& path);
bool isDeepGrey(const QImage& image);

/// As `convert` to "L", "RGB" or "RGBA". Without `keepsDepth`, a level of 16 bits gives its high byte.
PictureLevels levelsOf(const QImage& image, int channels, bool keepsDepth);
/// As `resize` with `Image.BILINEAR`.
PictureLevels resized(PictureLevels picture, QSize size);

} // namespace graphloupe
