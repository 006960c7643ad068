#include "widgets/canvas/mark_table.h"

#include "core/layout/scene_query.h"

#include <cmath>

namespace graphloupe {
namespace {

const MarkTable::Tally unmarked;
const MarkTable::Tally unmarkedNode{.size = 1};
constexpr std::size_t talliesInPage = 256;

NodeId hostInScene(const Scene& scene, NodeId node) {
    return scene.tree->hostOf(nodeInScene(scene, node));
}

/// Spreads from a selection along the edges of a scene, one step at a time.
class Spread {
public:
    Spread(const Scene& scene, const Selection& from)
        : values(scene.model->valueLimit()), scene_(scene), reached_(scene.model->nodeLimit()) {
        for (const NodeId node : from.nodes) {
            reach(node);
        }
        std::ranges::copy_if(from.values, std::back_inserter(startValues_),
                             [&](ValueId value) { return scene.model->contains(value); });
    }

    /// False once nothing is left to reach.
    bool step(bool upstream, bool downstream) {
        const std::size_t end = nodes.size();
        for (const ValueId value : std::exchange(startValues_, {})) {
            follow(value, upstream, downstream);
        }
        for (; next_ < end; ++next_) {
            const NodeId node = nodes[next_];
            for (const GroupTree::Operand& operand : scene_.tree->operandsOf(node).first(upstream ? count(node) : 0)) {
                follow(operand.value, true, false);
            }
            for (const ValueId output : (*scene_.model)[node].outputs) {
                if (output && downstream && !values[output.index]) {
                    follow(output, false, true);
                }
            }
        }
        return next_ < nodes.size();
    }

    std::vector<NodeId> nodes;
    std::vector<bool> values;

private:
    std::size_t count(NodeId node) const { return scene_.tree->operandsOf(node).size(); }

    void reach(NodeId node) {
        if (const NodeId host = hostInScene(scene_, node); host && !reached_[host.index]) {
            reached_[host.index] = true;
            nodes.push_back(host);
        }
    }

    void follow(ValueId id, bool toProducer, bool toUsers) {
        const Model& model = *scene_.model;
        values[id.index] = true;
        if (toProducer) {
            reach(model[id].producer);
        }
        for (const Use& use : std::span(model[id].uses).first(toUsers ? model[id].uses.size() : 0)) {
            reach(use.node ? use.node : model[use.graph].owner);
        }
    }

    const Scene& scene_;
    std::vector<bool> reached_;
    std::vector<ValueId> startValues_;
    std::size_t next_ = 0;
};

} // namespace

MarkTable::MarkTable(const Scene& scene, const Decorations& decorations)
    : tree_(scene.tree), nodePages_(tree_->order().size() / talliesInPage + 1), groups_(tree_->size()),
      madeUp_(decorations.madeUp.begin(), decorations.madeUp.end()), combine_(decorations.overlay.combine),
      overlayText_(decorations.overlay.text) {
    addSelection(scene, decorations.selection);
    addRun(scene, decorations.run);
    addProblems(scene, decorations.problems);
    for (const NodeId node : decorations.breakpoints) {
        ++tallyOf(scene, node).breakpoints;
    }
    for (const auto& [node, value] : decorations.overlay.values) {
        add(tallyOf(scene, node), {.overlay = value});
        overlayTitle_ = decorations.overlay.title;
    }
    for (const NodeMarks& kind : decorations.marks | std::views::take(mostMarkKinds)) {
        for (const NodeId node : kind.nodes) {
            ++tallyOf(scene, node).marks[markKinds_.size()];
        }
        for (const ValueId value : kind.values) {
            markedValues_.emplace(value, markKinds_.size());
        }
        markKinds_.push_back({kind.title, kind.symbol, kind.color});
    }
    if (decorations.upstream && !decorations.selection.isEmpty()) {
        trace(scene, decorations.selection, true);
    }
    if (decorations.downstream && !decorations.selection.isEmpty()) {
        trace(scene, decorations.selection, false);
    }
    sumUp(scene);
}

MarkTable::Tally& MarkTable::tallyOf(const Scene& scene, NodeId node) {
    return editAt(std::min<std::size_t>(tree_->positionOf(nodeInScene(scene, node)), tree_->order().size()));
}

MarkTable::Tally& MarkTable::editAt(std::size_t position) {
    std::vector<Tally>& page = nodePages_[position / talliesInPage];
    page.resize(talliesInPage, unmarkedNode);
    return page[position % talliesInPage];
}

const MarkTable::Tally& MarkTable::at(std::size_t position) const {
    const std::vector<Tally>& page = nodePages_[position / talliesInPage];
    return page.empty() ? unmarkedNode : page[position % talliesInPage];
}

void MarkTable::add(Tally& sum, const Tally& part) const {
    for (const auto count : {&Tally::size, &Tally::selected, &Tally::ran, &Tally::traced, &Tally::breakpoints,
                             &Tally::errors, &Tally::warnings}) {
        sum.*count += part.*count;
    }
    sum.current |= part.current;
    sum.failed |= part.failed;
    std::ranges::transform(sum.marks, part.marks, sum.marks.begin(), std::plus{});
    if (part.overlay && sum.overlay && !std::isnan(*part.overlay)) {
        *sum.overlay =
            combine_ == Overlay::Combine::Sum ? *sum.overlay + *part.overlay : std::max(*sum.overlay, *part.overlay);
    } else if (part.overlay) {
        sum.overlay = part.overlay;
    }
}

void MarkTable::addSelection(const Scene& scene, const Selection& selection) {
    for (const NodeId node : selection.nodes) {
        tallyOf(scene, node).selected = 1;
    }
    selectedValues_.insert(selection.values.begin(), selection.values.end());
    if (selectedNode_ = hostInScene(scene, selection.node()); selectedNode_) {
        const std::vector<ValueId>& outputs = (*scene.model)[selectedNode_].outputs;
        selectedOutputs_.insert(outputs.begin(), outputs.end());
    }
}

void MarkTable::addRun(const Scene& scene, const RunMarks& run) {
    for (const NodeId node : run.current) {
        tallyOf(scene, node).current = true;
    }
    tallyOf(scene, run.failed).failed = true;
    isRunning_ = !run.ran.empty();
    for (std::size_t position = 0; isRunning_ && position < tree_->order().size(); ++position) {
        const std::uint32_t index = tree_->order()[position].index;
        editAt(position).ran = index < run.ran.size() && run.ran[index] ? 1 : 0;
    }
}

void MarkTable::addProblems(const Scene& scene, const std::vector<Diagnostic>& problems) {
    for (const Diagnostic& problem : problems) {
        if (problem.severity != Severity::Note) {
            Tally& tally = tallyOf(scene, problem.node);
            ++(problem.severity == Severity::Error ? tally.errors : tally.warnings);
        }
        if (problem.severity == Severity::Error && problem.value) {
            faultyValues_.insert(problem.value);
        }
    }
}

void MarkTable::trace(const Scene& scene, const Selection& from, bool upstream) {
    Spread spread(scene, from);
    while (spread.step(upstream, !upstream)) {
    }
    for (const NodeId node : spread.nodes) {
        tallyOf(scene, node).traced = 1;
    }
    tracedValues_.resize(spread.values.size());
    std::transform(spread.values.begin(), spread.values.end(), tracedValues_.begin(), tracedValues_.begin(),
                   std::logical_or{});
}

void MarkTable::sumUp(const Scene& scene) {
    for (GroupId id{tree_->size()}; id.index-- > 0;) {
        for (const Member& member : (*tree_)[id].members) {
            const Tally& part = member.node ? at(tree_->positionOf(member.node)) : groups_[member.group.index];
            add(groups_[id.index], part);
            const bool isInSight = scene.panels[id.index] && (member.node || !scene.open[member.group.index]);
            if (isInSight && part.overlay && std::isfinite(*part.overlay)) {
                overlayMost_ = std::max(overlayMost_, *part.overlay);
            }
        }
    }
}

const MarkTable::Tally& MarkTable::of(const Box& box) const {
    return tree_ && box.node ? at(tree_->positionOf(box.node)) : of(box.group);
}

const MarkTable::Tally& MarkTable::of(GroupId group) const {
    return tree_ && group ? groups_[group.index] : unmarked;
}

const NodeMarks* MarkTable::markOf(ValueId value) const {
    const auto found = markedValues_.find(value);
    return found == markedValues_.end() ? nullptr : &markKinds_[found->second];
}

bool MarkTable::touchesSelection(const Wire& wire) const {
    return selectedNode_ && (wire.use.node == selectedNode_ || selectedOutputs_.contains(wire.value));
}

bool MarkTable::isTraced(const Wire& wire, const Panel& panel) const {
    if (!isTracing() || !isTraced(wire.value)) {
        return !isTracing();
    }
    const Tally& target = wire.to == Wire::border ? unmarked : of(panel.boxes[wire.to]);
    return target.size == 0 || target.traced > 0 || isSelected(wire.value);
}

double MarkTable::overlayLevel(double value) const {
    // The root keeps small numbers apart from none.
    return !std::isfinite(value) ? 1 : overlayMost_ > 0 ? std::sqrt(std::clamp(value / overlayMost_, 0.0, 1.0)) : 0;
}

QString MarkTable::overlayText(double value) const {
    return overlayText_ ? overlayText_(value) : QString::number(value, 'g', 3);
}

std::vector<NodeId> neighbourhoodOf(const Scene& scene, const Selection& selection, int steps) {
    constexpr std::size_t enough = 40;
    Spread spread(scene, selection);
    for (int step = 0; step < steps && (step == 0 || spread.nodes.size() < enough); ++step) {
        spread.step(true, true);
    }
    return spread.nodes;
}

} // namespace graphloupe
