#pragma once

#include "widgets/canvas/camera.h"
#include "widgets/canvas/canvas_marks.h"

namespace graphloupe {

struct PictureExport;

/// Saves what the canvas shows, with its marks, as a picture file.
class CanvasExporter : public QObject {
    Q_OBJECT

public:
    CanvasExporter(Canvas& canvas, const SceneLayout& layout, const Camera& camera, const CanvasMarks& marks)
        : canvas_(canvas), layout_(layout), camera_(camera), marks_(marks) {}

    /// Blocks until the file is written. Failures are Errors.
    void write(const std::filesystem::path& path, bool wholeGraph) const;
    /// Asks for a file, and writes it in the background.
    void askAndWrite(bool wholeGraph);

    bool isRunning() const { return job_.isRunning(); }
    /// From 0 to 1, or negative where unknown.
    double fractionDone() const { return job_.fraction(); }
    void cancel() { job_.cancel(); }

Q_SIGNALS:
    void runningChanged();

private:
    PictureExport currentPicture(bool wholeGraph) const;

    Canvas& canvas_;
    const SceneLayout& layout_;
    const Camera& camera_;
    const CanvasMarks& marks_;
    Job job_;
};

} // namespace graphloupe
