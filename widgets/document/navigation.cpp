#include "widgets/document/navigation.h"

#include "widgets/document/document.h"

namespace graphloupe {
namespace {

Selection existing(const Model& model, Selection selection) {
    std::erase_if(selection.nodes, [&](NodeId node) { return !model.contains(node); });
    std::erase_if(selection.values, [&](ValueId value) { return !model.contains(value); });
    return selection;
}

} // namespace

void Navigation::showGraph(GraphId graph) {
    if (graph != place_.graph && document_.model().contains(graph)) {
        place_.graph = graph;
        Q_EMIT document_.shownGraphChanged(graph);
    }
}

void Navigation::select(Selection selection) {
    selection = existing(document_.model(), std::move(selection));
    if (selection != place_.selection) {
        place_.selection = std::move(selection);
        Q_EMIT document_.selectionChanged();
    }
}

void Navigation::reveal(NodeId node) {
    if (document_.model().contains(node)) {
        showGraph(document_.model()[node].graph);
        Q_EMIT document_.nodeRevealed(node);
    }
}

void Navigation::reveal(ValueId value) {
    if (document_.model().contains(value)) {
        showGraph(document_.model()[value].graph);
        Q_EMIT document_.valueRevealed(value);
    }
}

void Navigation::goTo(NodeId node) {
    if (selection().node() != node) {
        rememberPlace();
    }
    reveal(node);
    select(Selection::of(node));
}

void Navigation::goTo(ValueId value) {
    if (selection().value() != value) {
        rememberPlace();
    }
    reveal(value);
    select(Selection::of(value));
}

void Navigation::goTo(GraphId graph) {
    if (graph != place_.graph) {
        rememberPlace();
        select({});
        showGraph(graph);
    }
}

void Navigation::restart() {
    place_ = {document_.model().entry, {}};
    back_.clear();
    forward_.clear();
}

void Navigation::followEdit(const std::function<void()>& announceEdit) {
    const Model& model = document_.model();
    const Place old = place_;
    place_ = {model.contains(old.graph) ? old.graph : model.entry, existing(model, old.selection)};
    announceEdit();
    if (place_.graph != old.graph) {
        Q_EMIT document_.shownGraphChanged(place_.graph);
    }
    if (place_.selection != old.selection) {
        Q_EMIT document_.selectionChanged();
    }
}

void Navigation::rememberPlace() {
    if (back_.empty() || back_.back() != place_) {
        back_.push_back(place_);
    }
    forward_.clear();
    Q_EMIT document_.stateChanged();
}

void Navigation::returnToLast(std::vector<Place>& from, std::vector<Place>& to) {
    if (from.empty()) {
        return;
    }
    const Place target = std::move(from.back());
    from.pop_back();
    to.push_back(place_);
    showGraph(target.graph);
    select(target.selection);
    if (!selection().nodes.empty()) {
        reveal(selection().nodes.front());
    } else if (!selection().values.empty() && document_.model()[selection().values.front()].graph == place_.graph) {
        reveal(selection().values.front());
    }
    Q_EMIT document_.stateChanged();
}

} // namespace graphloupe
