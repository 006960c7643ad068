#pragma once

#include "core/ir/model.h"
#include "widgets/document/selection.h"

#include <functional>

namespace graphloupe {

class Document;

/// Where the user is in a document: the graph on show, the selection, and the way back.
class Navigation {
public:
    explicit Navigation(Document& document) : document_(document) {}

    GraphId shownGraph() const { return place_.graph; }
    void showGraph(GraphId graph);

    /// Names only elements that exist.
    const Selection& selection() const { return place_.selection; }
    void select(Selection selection);

    /// Shows the element's graph and asks the views to bring it into sight. The selection stays as it is.
    void reveal(NodeId node);
    void reveal(ValueId value);
    /// Selects and reveals, as a step that Back returns from.
    void goTo(NodeId node);
    void goTo(ValueId value);
    /// Shows the graph, likewise.
    void goTo(GraphId graph);
    bool canGoBack() const { return !back_.empty(); }
    bool canGoForward() const { return !forward_.empty(); }
    void goBack() { returnToLast(back_, forward_); }
    void goForward() { returnToLast(forward_, back_); }

    /// For another model.
    void restart();
    /// Lets go of what an edit has removed. `announceEdit` is called in between, since views must know the new model
    /// before they hear of a new place in it, and must not find a stale place when they do.
    void followEdit(const std::function<void()>& announceEdit);

private:
    struct Place {
        GraphId graph;
        Selection selection;

        bool operator==(const Place&) const = default;
    };

    void rememberPlace();
    void returnToLast(std::vector<Place>& from, std::vector<Place>& to);

    Document& document_;
    Place place_;
    std::vector<Place> back_;
    std::vector<Place> forward_;
};

} // namespace graphloupe
