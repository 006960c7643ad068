#include "widgets/canvas/canvas_marks.h"

namespace graphloupe {

CanvasMarks::CanvasMarks(const SceneLayout& layout) : layout_(layout) {
    connect(&layout, &SceneLayout::sceneChanged, this, &CanvasMarks::updateShownOverlay);
}

const std::shared_ptr<const MarkTable>& CanvasMarks::table() const {
    if (!table_) {
        table_ = layout_.scene() ? std::make_shared<const MarkTable>(*layout_.scene(), decorations_)
                                 : std::make_shared<const MarkTable>();
    }
    return table_;
}

void CanvasMarks::setSelection(const Selection& selection) {
    decorations_.selection = selection;
    invalidateTable();
}

void CanvasMarks::setTracing(bool upstream, bool downstream) {
    decorations_.upstream = upstream;
    decorations_.downstream = downstream;
    invalidateTable();
}

void CanvasMarks::setRun(RunMarks run) {
    decorations_.run = std::move(run);
    invalidateTable();
}

void CanvasMarks::setBreakpoints(std::vector<NodeId> nodes) {
    decorations_.breakpoints = std::move(nodes);
    invalidateTable();
}

void CanvasMarks::setProblems(std::vector<Diagnostic> problems) {
    decorations_.problems = std::move(problems);
    invalidateTable();
}

void CanvasMarks::setMadeUp(std::vector<ValueId> values) {
    decorations_.madeUp = std::move(values);
    invalidateTable();
}

void CanvasMarks::setNodeMarks(std::vector<NodeMarks> marks) {
    decorations_.marks = std::move(marks);
    invalidateTable();
}

void CanvasMarks::setRealTypes(TypeLookup typeOf) {
    realTypeOf_ = std::move(typeOf);
    Q_EMIT changed();
}

void CanvasMarks::setOverlay(Overlay overlay) {
    overlay_ = std::move(overlay);
    if (!costMeasure_) {
        updateShownOverlay();
    }
}

void CanvasMarks::setCostMeasure(std::optional<CostMeasure> measure) {
    if (measure != costMeasure_) {
        costMeasure_ = measure;
        updateShownOverlay();
    }
}

void CanvasMarks::reset() {
    decorations_ = {.upstream = decorations_.upstream, .downstream = decorations_.downstream};
    overlay_ = {};
    realTypeOf_ = nullptr;
    invalidateTable();
}

void CanvasMarks::updateShownOverlay() {
    decorations_.overlay = costMeasure_ && layout_.scene() ? costOverlay(*layout_.scene(), *costMeasure_) : overlay_;
    invalidateTable();
}

void CanvasMarks::invalidateTable() {
    table_.reset();
    Q_EMIT changed();
}

} // namespace graphloupe
