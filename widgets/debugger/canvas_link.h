#pragma once

#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/edge_literals.h"

#include <QTimer>

namespace graphloupe {

class Canvas;

/// Shows the run on the canvas, and makes steps follow what the canvas draws: a folded group is one step.
class CanvasLink : public QObject {
public:
    enum class Measure : std::uint8_t { None, Time, Size, Range };

    CanvasLink(DebugSession& session, Canvas& canvas);
    ~CanvasLink() override;

    void stepOver();
    void stepInto();
    void stepOut();
    void stepBack();
    bool canStepOut() const;
    /// Whether the node is drawn inside another.
    bool isHidden(NodeId node) const { return std::ranges::binary_search(hidden_, node); }
    void setOverlay(Measure measure);
    /// Brings the current node into sight. Only a breakpoint or a failure unfolds a group for it.
    void revealCurrent();

private:
    void showMarks();
    void showBreakpoints();
    void showReplacements();
    void showMeasurements();
    void showOverlay(const std::vector<NodeProfile>& profile);
    void hideAbsorbedNodes();
    void seekStartOfGroup();
    /// The nodes of the outermost folded group around the current node, or none.
    std::vector<NodeId> foldedNodes() const;
    /// Those of the innermost open one.
    std::vector<NodeId> enclosingNodes() const;

    DebugSession& session_;
    Canvas& canvas_;
    EdgeLiterals literals_;
    Measure measure_ = Measure::None;
    /// Shapes and overlays cover the whole graph, so they wait until stepping slackens.
    QTimer settled_;
    /// As the canvas last drew each graph.
    std::map<GraphId, std::vector<NodeId>> absorbed_;
    std::vector<NodeId> hidden_;
    bool steppingBack_ = false;
    bool measured_ = false;
};

} // namespace graphloupe
