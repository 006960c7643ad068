#pragma once

#include "widgets/canvas/mark_table.h"
#include "widgets/canvas/picture_style.h"

namespace graphloupe {

enum class PictureFormat : std::uint8_t { Svg, Png, Pdf, Dot };

/// From `svg` or `.SVG`. Throws an Error for any other.
PictureFormat parsePictureFormat(std::string_view name);

struct PictureExport {
    std::shared_ptr<const Scene> scene;
    PictureStyle style = PictureStyle::light();
    std::shared_ptr<const MarkTable> marks = std::make_shared<const MarkTable>();
    /// Null for the whole scene.
    QRectF area;
    /// Of a PNG, in pixels to a unit. A picture that would not fit into memory is made smaller, and never cut.
    double scale = 2;
};

/// Any thread may call it. Gives the scale that a PNG got.
double writePicture(const PictureExport& picture, const std::filesystem::path& path, PictureFormat format,
                    Progress& progress = Progress::unwatched());

} // namespace graphloupe
