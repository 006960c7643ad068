#pragma once

#include "core/passes/dimension/axis_tracker.h"

#include <deque>
#include <functional>

namespace graphloupe::passes::dimension {

/// Where a node can be read in several ways. Nodes that look alike share a key, so one layer decides for all.
struct Choice {
    std::string key;
    std::size_t count = 0;
    /// Between leaving sizes alone, first, and having all of them follow the axis, last.
    bool isAboutFollowing = false;
};

/// By key. The first way where there is none.
using Decisions = std::map<std::string, std::size_t>;

/// A clause about a node.
using Remarks = std::map<NodeId, std::string>;

struct Mending {
    Patches patches;
    std::map<NodeId, Choice> choices;
    /// These make the result untrustworthy, unless runs prove it.
    Remarks doubts;
    /// These are worth telling, unless runs prove the result.
    Remarks assumptions;
    /// Whether a Resize was meant to scale or to give one size, no run tells.
    Remarks scalings;
};

/// Follows the inference at the other size, and patches each node's operands before they are used.
class NodeMender : public AxisTracker {
public:
    using RepeatTest = std::function<bool(ValueId, std::int64_t axis)>;

    NodeMender(const Model& source, const Recording& earlier, std::int64_t size, const Decisions& decisions,
               RepeatTest repeats);

    void meet(NodeId node, inference::NodeView& view) override;

    Mending mending;
    /// In the order in which they were first met.
    std::unordered_map<NodeId, std::size_t> steps;

private:
    const Trace& operand(std::size_t slot) const;
    std::size_t choose(std::size_t count, bool isAboutFollowing);
    OperandPatch& patchOf(std::size_t slot);
    std::int64_t setElement(std::size_t slot, const ElementPatch& patch);
    void offerToFollow(std::size_t slot, const std::function<bool(std::size_t)>& mayFollow);
    void patchAxis(std::size_t slot, const AxisPatch& patch);
    void addAxisPatch(std::size_t slot, const AxisPatch& patch);
    void stretch(std::size_t slot, std::int64_t axis, std::size_t leader, std::int64_t leaderAxis, bool expands);

    void mendOperands();
    void mendReshape();
    void mendTarget(const Sizes& earlier, const Sizes& wanted, const std::vector<Factor>& places);
    void mendExpand();
    void mendSlice();
    void mendResize();
    void mendBroadcast(std::int64_t axesLeftOut);
    void mendConcat();
    void mendRecurrence();
    void mendGemm();
    void mendGatherND();

    std::int64_t size_;
    const Decisions& decisions_;
    RepeatTest repeats_;

    // Of the node that is being met.
    NodeId node_;
    inference::NodeView* view_ = nullptr;
    std::vector<OperandPatch> patches_;
    std::deque<inference::Facts> standIns_;
};

} // namespace graphloupe::passes::dimension
