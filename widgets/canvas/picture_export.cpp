#include "widgets/canvas/picture_export.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/layout/dot_writer.h"
#include "widgets/canvas/scene_painter.h"
#include "widgets/common/plain_text.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <cmath>

namespace graphloupe {
namespace {

/// `area` of the scene, from the device's top left corner.
void paintOn(QPaintDevice& device, const PictureExport& picture, const QRectF& area, double scale, double detail) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.translate(-area.topLeft());
    painter.fillRect(area.adjusted(0, 0, 1 / scale, 1 / scale), picture.style.background);
    paintPicture(painter, {*picture.scene, picture.style, *picture.marks, area, detail});
}

void writeSvg(QBuffer& out, const PictureExport& picture, const QRectF& area) {
    QSvgGenerator svg(QSvgGenerator::SvgVersion::Svg11);
    svg.setOutputDevice(&out);
    svg.setResolution(96);
    svg.setSize(area.size().toSize());
    svg.setViewBox(QRectF(QPointF(), area.size()));
    svg.setTitle(displayText((*picture.scene->model)[picture.scene->tree->graph()].name));
    svg.setDescription(QStringLiteral("Drawn by Graphloupe"));
    paintOn(svg, picture, area, 1, 1);
    // Qt names one family, and a viewer that lacks it would fall back on a serif.
    const QByteArray family = "font-family=\"" + pictureFont(TextStyle::Row).family().toUtf8();
    out.buffer().replace(family, family + ", Helvetica, Arial, sans-serif");
}

void writePdf(QBuffer& out, const PictureExport& picture, const QRectF& area) {
    // Readers refuse a page over 200 inches.
    const double scale = std::min(0.75, 14400 / std::max(area.width(), area.height()));
    QPdfWriter pdf(&out);
    pdf.setCreator(QStringLiteral("Graphloupe"));
    pdf.setResolution(72);
    pdf.setPageSize(QPageSize((area.size() * scale).expandedTo({3, 3}), QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    paintOn(pdf, picture, area, scale, 1);
}

double writePng(QBuffer& out, const PictureExport& picture, const QRectF& area, Progress& progress) {
    constexpr double mostPixels = 64e6;
    // QPainter's coordinates end at 32,767, so the image is painted in tiles.
    constexpr int tile = 8192;
    const double scale = std::min({picture.scale, std::sqrt(mostPixels / (area.width() * area.height())),
                                   1e6 / std::max(area.width(), area.height())});
    QImage image((area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    if (image.isNull()) {
        throw std::bad_alloc();
    }
    for (int top = 0; top < image.height(); top += tile) {
        for (int left = 0; left < image.width(); left += tile) {
            progress.report(top, image.height());
            QImage part(image.scanLine(top) + std::ptrdiff_t{left} * 4, std::min(tile, image.width() - left),
                        std::min(tile, image.height() - top), image.bytesPerLine(), image.format());
            paintOn(part, picture, {area.topLeft() + QPointF(left, top) / scale, QSizeF(part.size()) / scale}, scale,
                    std::min(scale, 1.0));
        }
    }
    if (!image.save(&out, "PNG", 80)) {
        fail("a picture of {}×{} pixels cannot be written as PNG", image.width(), image.height());
    }
    return scale;
}

} // namespace

PictureFormat parsePictureFormat(std::string_view name) {
    const QString wanted = QString::fromUtf8(name.starts_with('.') ? name.substr(1) : name).toLower();
    const qsizetype index = QStringList{"svg", "png", "pdf", "dot"}.indexOf(wanted == u"gv" ? "dot" : wanted);
    if (index < 0) {
        fail("'{}' is not a picture format: use svg, png, pdf or dot", name);
    }
    return static_cast<PictureFormat>(index);
}

double writePicture(const PictureExport& picture, const std::filesystem::path& path, PictureFormat format,
                    Progress& progress) {
    const QRectF area = picture.area.isNull() ? picture.scene->bounds().adjusted(-24, -24, 24, 24) : picture.area;
    QBuffer out;
    out.open(QIODevice::WriteOnly);
    double scale = picture.scale;
    if (format == PictureFormat::Svg) {
        writeSvg(out, picture, area);
    } else if (format == PictureFormat::Pdf) {
        writePdf(out, picture, area);
    } else if (format == PictureFormat::Png) {
        scale = writePng(out, picture, area, progress);
    } else {
        const Picture colors{*picture.scene, picture.style, *picture.marks};
        out.write(QByteArray::fromStdString(writeDot(*picture.scene, area, [&](const Box& box) {
            return blended(boxColor(colors, box), Qt::white, 0.65).name();
        })));
    }
    progress.throwIfCancelled();
    writeFileAtomically(path, {out.data().constData(), static_cast<std::size_t>(out.data().size())});
    return scale;
}

} // namespace graphloupe
