#pragma once

#include "widgets/canvas/descriptions.h"
#include "widgets/canvas/mark_table.h"
#include "widgets/canvas/scene_layout.h"

namespace graphloupe {

/// Collects all that is shown on top of the scene, and turns it into the MarkTable that painting reads.
class CanvasMarks : public QObject {
    Q_OBJECT

public:
    using TypeLookup = std::function<Type(ValueId)>;

    explicit CanvasMarks(const SceneLayout& layout);

    /// Never null. It is built when it is first asked for, so that many changes cost one pass over the graph.
    const std::shared_ptr<const MarkTable>& table() const;
    const RunMarks& run() const { return decorations_.run; }
    const std::vector<ValueId>& madeUp() const { return decorations_.madeUp; }
    const QString& overlayTitle() const { return overlay_.title; }
    /// Null without a run.
    const TypeLookup& realTypeOf() const { return realTypeOf_; }
    const ValueReader& valueReader() const { return valueReader_; }

    void setSelection(const Selection& selection);
    void setTracing(bool upstream, bool downstream);
    void setRun(RunMarks run);
    void setBreakpoints(std::vector<NodeId> nodes);
    void setProblems(std::vector<Diagnostic> problems);
    void setMadeUp(std::vector<ValueId> values);
    void setNodeMarks(std::vector<NodeMarks> marks);
    void setRealTypes(TypeLookup typeOf);
    void setValueReader(ValueReader reader) { valueReader_ = std::move(reader); }
    void setOverlay(Overlay overlay);
    /// While there is one, its overlay is shown in place of that from `setOverlay`.
    void setCostMeasure(std::optional<CostMeasure> measure);
    /// For another model. Tracing and the cost measure stay, since they are the user's choices.
    void reset();

Q_SIGNALS:
    void changed();

private:
    void updateShownOverlay();
    void invalidateTable();

    const SceneLayout& layout_;
    Decorations decorations_;
    Overlay overlay_;
    std::optional<CostMeasure> costMeasure_;
    TypeLookup realTypeOf_;
    ValueReader valueReader_;
    mutable std::shared_ptr<const MarkTable> table_;
};

} // namespace graphloupe
