#include "widgets/canvas/canvas_exporter.h"

#include "core/base/error.h"
#include "widgets/canvas/picture_export.h"
#include "widgets/common/plain_text.h"

#include <QFileDialog>

namespace graphloupe {

void CanvasExporter::write(const std::filesystem::path& path, bool wholeGraph) const {
    if (!layout_.scene()) {
        fail("there is no picture to export yet");
    }
    writePicture(currentPicture(wholeGraph), path, parsePictureFormat(path.extension().string()));
}

void CanvasExporter::askAndWrite(bool wholeGraph) {
    const std::filesystem::path& source = layout_.model()->path;
    QFileDialog dialog(&canvas_, wholeGraph ? Canvas::tr("Export Graph") : Canvas::tr("Export View"),
                       toQString(source.parent_path()), "SVG (*.svg);;PNG (*.png);;PDF (*.pdf);;Graphviz DOT (*.dot)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("svg");
    dialog.selectFile(source.empty() ? QStringLiteral("graph") : toQString(source.stem()));
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&](const QString& filter) { dialog.setDefaultSuffix(filter.chopped(1).right(3)); });
    if (dialog.exec() != QDialog::Accepted || !layout_.scene()) {
        return;
    }
    job_.start(
        [picture = currentPicture(wholeGraph), path = toPath(dialog.selectedFiles().front())](Progress& progress) {
            return writePicture(picture, path, parsePictureFormat(path.extension().string()), progress);
        },
        [this](double) { Q_EMIT runningChanged(); },
        [this](const QString& message) { Q_EMIT canvas_.failed(message); });
    Q_EMIT runningChanged();
}

PictureExport CanvasExporter::currentPicture(bool wholeGraph) const {
    return {.scene = layout_.scene(),
            .style = PictureStyle::of(canvas_.palette()),
            .marks = marks_.table(),
            .area = wholeGraph ? QRectF() : camera_.visible(),
            .scale = wholeGraph ? 2 : 2 * camera_.zoom()};
}

} // namespace graphloupe
