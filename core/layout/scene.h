#pragma once

#include "core/analysis/cost.h"
#include "core/ir/operator_traits.h"
#include "core/layout/group_tree.h"
#include "core/layout/piece.h"
#include "core/layout/text_metrics.h"

#include <QRectF>

/// A graph as it is drawn: where everything is and what it says, but not its colours.
namespace graphloupe {

struct ViewOptions {
    GroupingOptions grouping;
    bool attributes = false;
    bool weights = true;
    bool names = false;
    bool shapes = true;
    bool horizontal = false;

    bool operator==(const ViewOptions&) const = default;
};

struct Panel;

struct Box {
    enum class Kind : std::uint8_t {
        Node,
        Folded,
        Open,
        Input, ///< Also a value from outside the picture, or from nowhere.
        Output,
        Stub, ///< Stands for an edge of a value that is used all over.
    };

    struct Row {
        QString name;
        QString text;
        /// An operand that is shown here, and its slot.
        ValueId value;
        std::uint32_t slot = 0;
        /// A graph that a click enters.
        GraphId graph;
    };

    static constexpr double headerHeight = 28;
    static constexpr double rowHeight = 16;
    static constexpr double padding = 11;
    /// Between a title and its caption, and a row's name and its text.
    static constexpr double spacing = 7;
    /// In a group's header, before the title.
    static constexpr double chevronWidth = 14;

    Kind kind = Kind::Node;
    OperatorKind operatorKind = OperatorKind::Other;
    /// An undefined value, or a call of something that the model does not define.
    bool unresolved = false;
    NodeId node;
    GroupId group;
    ValueId value;
    /// Of a graph output.
    std::uint32_t slot = 0;
    /// Like all coordinates in a panel, from the panel's top left corner.
    QRectF rect;
    QString title;
    QString caption;
    std::vector<Row> rows;
    /// Of an open group.
    std::shared_ptr<const Panel> panel;

    QRectF header() const { return {rect.topLeft(), QSizeF(rect.width(), std::min(headerHeight, rect.height()))}; }
    QRectF rowRect(std::size_t row) const {
        return {rect.left(), rect.top() + headerHeight + 3 + rowHeight * static_cast<double>(row), rect.width(),
                rowHeight};
    }
};

/// Where a value leaves a box, with the text beyond it.
struct Outlet {
    ValueId value;
    std::uint32_t box = 0;
    QPointF port;
    /// The room for the text, which is centred in it. Empty where there is none.
    QRectF rect;
    QString text;
};

/// The part of an edge that lies in one panel. One that ends on an open group goes on from the same point within it.
struct Wire {
    static constexpr std::uint32_t border = UINT32_MAX;

    ValueId value;
    /// Where it ends on a node or an output of the graph.
    Use use;
    std::uint32_t from = border;
    std::uint32_t to = border;
    /// A nested graph reads the value, through no slot.
    bool captured = false;
    /// The order of the node's operands matters, so the slot's number is shown.
    bool numbered = false;
    layout::Route route;
    QRectF bounds;
};

/// The inside of an open group.
struct Panel {
    struct Port {
        ValueId value;
        /// Along the border.
        float offset = 0;
    };

    GroupId group;
    QSizeF size;
    std::vector<Box> boxes;
    std::vector<Outlet> outlets;
    std::vector<Wire> wires;
    std::vector<Port> entries;
    std::vector<Port> exits;
    bool byGraphviz = false;
};

struct GroupSummary {
    Cost cost;
    std::array<std::uint32_t, operatorKindCount> kinds{};
};

/// It never changes. Scenes that follow each other share the panels that stayed the same.
struct Scene {
    Snapshot model;
    /// Never null, but empty until types have been inferred.
    std::shared_ptr<const InferredShapes> shapes;
    ViewOptions options;
    std::shared_ptr<const GroupTree> tree;
    // By group.
    std::shared_ptr<const std::vector<GroupSummary>> summaries;
    std::vector<bool> open;
    /// Null for a group that is not in sight and open.
    std::vector<std::shared_ptr<const Panel>> panels;

    const Panel& root() const { return *panels.front(); }
    QRectF bounds() const { return {QPointF(), root().size}; }
    /// As inferred, or else as declared.
    const Type& typeOf(ValueId value) const;
};

struct SceneRequest {
    Snapshot model;
    GraphId graph;
    std::shared_ptr<const InferredShapes> shapes;
    ViewOptions options;
    TextMetrics metrics;
    /// An earlier scene of this graph, perhaps before an edit, and which of its groups are to be open now.
    std::shared_ptr<const Scene> previous;
    std::vector<bool> open;
    bool unfoldAll = false;
    /// The groups around this node are opened.
    NodeId unfoldTo;
};

std::shared_ptr<const Scene> buildScene(const SceneRequest& request, layout::LayoutCache& cache,
                                        Progress& progress = Progress::unwatched());

/// What an edge says of its type: `batch×3×224×224`, `int64[4]`, `list<int>`. float32 goes without saying.
QString edgeText(const Type& type);

} // namespace graphloupe
