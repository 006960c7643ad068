#include "widgets/document/breadcrumb.h"

#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/controls/picker.h"
#include "widgets/controls/refresher.h"
#include "widgets/document/document.h"
#include "widgets/document/rows.h"

#include <QHBoxLayout>
#include <QLabel>

namespace graphloupe {
namespace {

/// Its owner, or else the first call of it from another graph.
NodeId nodeAbove(const Model& model, GraphId graph) {
    if (model[graph].owner || graph == model.entry) {
        return model[graph].owner;
    }
    for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
        if (model.contains(node) && model[node].callee == graph && model[node].graph != graph) {
            return node;
        }
    }
    return {};
}

} // namespace

GraphId graphAbove(const Model& model, GraphId graph) {
    if (const NodeId node = nodeAbove(model, graph)) {
        return model[node].graph;
    }
    return graph == model.entry ? GraphId{} : model[graph].parent ? model[graph].parent : model.entry;
}

void goUp(Document& document) {
    if (const NodeId node = nodeAbove(document.model(), document.navigation().shownGraph())) {
        document.navigation().goTo(node);
    } else if (const GraphId above = graphAbove(document.model(), document.navigation().shownGraph())) {
        document.navigation().goTo(above);
    }
}

void chooseGraph(Document& document, QWidget* parent) {
    const std::vector<GraphId> graphs = document.model().topLevelGraphs();
    std::vector<Row> rows;
    for (const GraphId graph : graphs) {
        rows.push_back(graphRow(document.model(), graph));
    }
    auto* picker = new Picker(Breadcrumb::tr("Show a function or method"), std::move(rows), parent);
    QObject::connect(picker, &Picker::chosen, &document,
                     [&document, graphs](std::size_t row) { document.navigation().goTo(graphs[row]); });
    picker->open();
}

Breadcrumb::Breadcrumb(Document& document, QWidget* parent)
    : QFrame(parent), document_(document), row_(new QHBoxLayout(this)) {
    theme::setLook(this, theme::Look::Bar);
    setAccessibleName(tr("Breadcrumb"));
    setFixedHeight(barHeight);
    setMinimumWidth(200);
    row_->setContentsMargins(6, 0, 6, 0);
    row_->setSpacing(2);
    (new Refresher(this, [this] {
        rebuild();
    }))->follow(&document, &Document::shownGraphChanged, &Document::modelChanged, &Document::modelReplaced);
}

void Breadcrumb::rebuild() {
    constexpr std::size_t mostCrumbs = 8;
    clearLayout(row_);
    const Model& model = document_.model();
    const auto addCrumb = [&](Row row, auto run) {
        auto* crumb = new LinkButton(std::move(row));
        connect(crumb, &LinkButton::clicked, this, run);
        row_->addWidget(crumb);
        return crumb;
    };
    const auto addArrow = [&] { row_->addWidget(paragraph("›", theme::Look::Muted)); };
    const QIcon choice = theme::icon("chevron-down", theme::Color::Accent);

    if (model.dumps.size() > 1) {
        addCrumb({choice, displayText(model.dumps[model.dumpIndex]),
                  tr("%1 of %2").arg(model.dumpIndex + 1).arg(model.dumps.size())},
                 &Breadcrumb::dumpChoiceRequested);
        addArrow();
    }
    std::vector<GraphId> way;
    for (GraphId graph = document_.navigation().shownGraph();
         graph && way.size() < mostCrumbs && std::ranges::find(way, graph) == way.end();
         graph = graphAbove(model, graph)) {
        way.insert(way.begin(), graph);
    }
    for (const GraphId graph : way) {
        Row row = graphRow(model, graph);
        if (graph != way.back()) {
            row.detail.clear();
        }
        addCrumb(std::move(row), [this, graph] {
            document_.navigation().goTo(graph);
        })->setEnabled(graph != way.back());
        if (graph != way.back()) {
            addArrow();
        }
    }
    row_->addStretch(1);
    if (const std::size_t count = model.topLevelGraphs().size(); count > 1) {
        const bool methods = formatInfo(model.format).holdsModule;
        addCrumb({choice, counted(count, methods ? "method" : "graph")}, [this] { chooseGraph(document_, this); });
    }
}

} // namespace graphloupe
