#include "widgets/outline/outline_model.h"

#include "core/ir/traversal.h"
#include "widgets/common/plain_text.h"
#include "widgets/document/document.h"
#include "widgets/document/rows.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

namespace graphloupe {

OutlineModel::OutlineModel(const Document& document, QObject* parent)
    : QAbstractItemModel(parent), document_(document), items_(1) {}

void OutlineModel::reset(Snapshot model, std::shared_ptr<const GroupTree> groups) {
    beginResetModel();
    model_ = std::move(model);
    groups_ = std::move(groups);
    items_.assign(1, {.element = {.group = groups_ ? GroupTree::root : GroupId{}}});
    endResetModel();
}

OutlineModel::Item& OutlineModel::itemAt(const QModelIndex& index) const {
    return index.isValid() ? *static_cast<Item*>(index.internalPointer()) : items_.front();
}

OutlineModel::Element OutlineModel::elementAt(const QModelIndex& index) const {
    return itemAt(index).element;
}

std::vector<OutlineModel::Element> OutlineModel::contentsOf(Folder folder) const {
    std::vector<Element> contents;
    if (folder == Folder::Graphs) {
        for (const GraphId graph : model_->topLevelGraphs()) {
            if (graph != groups_->graph()) {
                contents.push_back({.graph = graph});
            }
        }
        return contents;
    }
    const Graph& graph = (*model_)[groups_->graph()];
    for (const ValueId value : folder == Folder::Inputs    ? graph.inputs
                               : folder == Folder::Outputs ? graph.outputs
                                                           : graph.constants) {
        if (value && (folder != Folder::Weights || (*model_)[value].constant->isTensor())) {
            contents.push_back({.value = value});
        }
    }
    return contents;
}

std::vector<OutlineModel::Element> OutlineModel::contentsOf(const Element& element) const {
    if (element.folder != Folder::None) {
        return contentsOf(element.folder);
    }
    std::vector<Element> contents;
    if (element.group == GroupTree::root) {
        for (const Folder folder : {Folder::Inputs, Folder::Outputs, Folder::Weights, Folder::Graphs}) {
            if (!contentsOf(folder).empty()) {
                contents.push_back({.folder = folder});
            }
        }
    }
    if (element.group) {
        for (const Member& member : (*groups_)[element.group].members) {
            contents.push_back({.group = member.group, .node = member.node});
        }
    } else if (element.node) {
        for (const GraphId graph : subgraphs(*model_, element.node)) {
            contents.push_back({.graph = graph});
        }
    }
    return contents;
}

const std::vector<OutlineModel::Item*>& OutlineModel::childrenOf(Item& item) const {
    if (!item.children) {
        item.children.emplace();
        for (const Element& element : contentsOf(item.element)) {
            item.children->push_back(
                &items_.emplace_back(Item{element, &item, static_cast<int>(item.children->size())}));
        }
    }
    return *item.children;
}

QModelIndex OutlineModel::find(const QModelIndex& parent, const Element& element) const {
    const std::vector<Item*>& children = childrenOf(itemAt(parent));
    const auto found = std::ranges::find(children, element, &Item::element);
    return found == children.end() ? QModelIndex() : createIndex((*found)->row, 0, *found);
}

QModelIndex OutlineModel::indexOf(GroupId group) const {
    std::vector<GroupId> way;
    for (; groups_ && group && group != GroupTree::root; group = (*groups_)[group].parent) {
        way.push_back(group);
    }
    QModelIndex index;
    for (const GroupId step : std::views::reverse(way)) {
        index = find(index, {.group = step});
    }
    return index;
}

QModelIndex OutlineModel::indexOf(NodeId node) const {
    const NodeId host = groups_ ? groups_->hostOf(node) : NodeId{};
    return host ? find(indexOf(groups_->groupOf(host)), {.node = host}) : QModelIndex();
}

QString OutlineModel::keyOf(const QModelIndex& index) const {
    const Element element = elementAt(index);
    if (element.folder != Folder::None) {
        return QString::number(static_cast<int>(element.folder));
    }
    return element.group ? '/' + QString::fromStdString((*groups_)[element.group].key) : QString();
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent)
               ? createIndex(row, column, childrenOf(itemAt(parent))[static_cast<std::size_t>(row)])
               : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
    const Item* parent = itemAt(index).parent;
    return parent && parent->parent ? createIndex(parent->row, 0, parent) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    return static_cast<int>(childrenOf(itemAt(parent)).size());
}

Row OutlineModel::rowOf(Item& item) const {
    const Element& element = item.element;
    if (element.folder != Folder::None) {
        constexpr std::array names{"", "Inputs", "Outputs", "Weights", "Other graphs"};
        constexpr std::array icons{"", "input", "output", "weight", "graph"};
        const auto which = static_cast<std::size_t>(element.folder);
        return {theme::icon(icons[which], theme::Color::MutedText), tr(names[which]),
                countText(static_cast<std::int64_t>(childrenOf(item).size()))};
    }
    if (element.group) {
        const Group& group = (*groups_)[element.group];
        return {theme::icon("group", theme::Color::Accent), displayText(group.label),
                group.repeats > 1 ? QStringLiteral("×%1").arg(group.repeats)
                                  : countText(static_cast<std::int64_t>(group.nodeCount))};
    }
    if (element.node) {
        // The groups above it already spell out its scope.
        Row row = nodeRow(*model_, element.node);
        const QString op = displayText((*model_)[element.node].op);
        const std::string_view caption = groups_->captionOf(element.node);
        const QString name = caption.empty() ? row.text.section('/', -1) : displayText(caption);
        return {row.icon, op, name.startsWith(op) ? QString() : name};
    }
    return element.value ? valueRow(*model_, element.value, document_.analysis().typeOf(element.value))
                         : graphRow(*model_, element.graph);
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    return index.isValid() ? rowOf(itemAt(index)).data(role) : QVariant();
}

} // namespace graphloupe
