#pragma once

#include "core/layout/scene.h"
#include "widgets/canvas/decorations.h"
#include "widgets/document/selection.h"

#include <unordered_map>
#include <unordered_set>

namespace graphloupe {

/// All that is shown on top of a scene, as it was set.
struct Decorations {
    Selection selection;
    RunMarks run;
    std::vector<NodeId> breakpoints;
    std::vector<Diagnostic> problems;
    std::vector<ValueId> madeUp;
    Overlay overlay;
    std::vector<NodeMarks> marks;
    /// While either is on, all but what leads to the selection, or follows from it, is dimmed.
    bool upstream = false;
    bool downstream = false;
};

/// Decorations by the box that shows them.
class MarkTable {
public:
    static constexpr std::size_t mostMarkKinds = 6;

    /// Of a drawn node with all that it stands for, or summed over a group.
    struct Tally {
        /// These four count drawn nodes.
        std::uint32_t size = 0;
        std::uint32_t selected = 0;
        std::uint32_t ran = 0;
        std::uint32_t traced = 0;
        std::uint32_t breakpoints = 0;
        std::uint32_t errors = 0;
        std::uint32_t warnings = 0;
        bool current = false;
        bool failed = false;
        std::optional<double> overlay;
        std::array<std::uint32_t, mostMarkKinds> marks{};
    };

    MarkTable() = default;
    MarkTable(const Scene& scene, const Decorations& decorations);

    const Tally& of(const Box& box) const;
    const Tally& of(GroupId group) const;
    bool isSelected(ValueId value) const { return selectedValues_.contains(value); }
    /// It goes into or comes out of the one selected node.
    bool touchesSelection(const Wire& wire) const;
    bool isMadeUp(ValueId value) const { return madeUp_.contains(value); }
    bool hasProblem(ValueId value) const { return faultyValues_.contains(value); }
    /// The first kind of mark that names the value, or null.
    const NodeMarks* markOf(ValueId value) const;
    bool isRunning() const { return isRunning_; }
    bool isTracing() const { return !tracedValues_.empty(); }
    bool isTraced(ValueId value) const { return !isTracing() || tracedValues_[value.index]; }
    bool isTraced(const Wire& wire, const Panel& panel) const;

    bool hasOverlay() const { return !overlayTitle_.isEmpty() || overlayMost_ > 0; }
    const QString& overlayTitle() const { return overlayTitle_; }
    /// The largest finite number on any box in sight.
    double overlayMost() const { return overlayMost_; }
    /// From 0 to 1.
    double overlayLevel(double value) const;
    QString overlayText(double value) const;
    /// Without their nodes and values.
    const std::vector<NodeMarks>& markKinds() const { return markKinds_; }

private:
    Tally& tallyOf(const Scene& scene, NodeId node);
    Tally& editAt(std::size_t position);
    const Tally& at(std::size_t position) const;
    void add(Tally& sum, const Tally& part) const;
    void addSelection(const Scene& scene, const Selection& selection);
    void addRun(const Scene& scene, const RunMarks& run);
    void addProblems(const Scene& scene, const std::vector<Diagnostic>& problems);
    void trace(const Scene& scene, const Selection& from, bool upstream);
    void sumUp(const Scene& scene);

    std::shared_ptr<const GroupTree> tree_;
    /// By position, with one more for nodes that the scene does not show. A page is empty until it has a mark.
    std::vector<std::vector<Tally>> nodePages_;
    std::vector<Tally> groups_;
    std::unordered_set<ValueId> selectedValues_;
    std::unordered_set<ValueId> madeUp_;
    std::unordered_set<ValueId> faultyValues_;
    NodeId selectedNode_;
    std::unordered_set<ValueId> selectedOutputs_;
    std::vector<bool> tracedValues_;
    bool isRunning_ = false;
    QString overlayTitle_;
    Overlay::Combine combine_ = Overlay::Combine::Sum;
    std::function<QString(double)> overlayText_;
    double overlayMost_ = 0;
    std::vector<NodeMarks> markKinds_;
    std::unordered_map<ValueId, std::size_t> markedValues_;
};

/// The drawn nodes up to `steps` edges away from the selection.
std::vector<NodeId> neighbourhoodOf(const Scene& scene, const Selection& selection, int steps);

} // namespace graphloupe
