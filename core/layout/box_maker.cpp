#include "core/layout/box_maker.h"

#include "core/analysis/graph_titles.h"
#include "core/analysis/schema.h"
#include "core/base/text.h"
#include "core/formats/size_expression.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/layout/absorption.h"

#include <QLocale>

#include <cmath>

namespace graphloupe {
namespace {

constexpr std::size_t mostRows = 12;

/// Cuts the middle out, since names differ at both ends.
QString shortened(std::string_view bytes, qsizetype limit) {
    const QString text = QString::fromStdString(printable(bytes));
    return text.size() <= limit ? text : text.left(limit / 2) + u'…' + text.right(limit - limit / 2 - 1);
}

std::string_view lastPart(std::string_view name, std::string_view separators) {
    const std::size_t at = name.find_last_of(separators);
    return at == std::string_view::npos || at + 1 == name.size() ? name : name.substr(at + 1);
}

/// The name of the function that the node calls, where the model does not define it.
const std::string* unresolvedCallee(const Node& node) {
    const Datum* name = node.callee ? nullptr : node.attribute("callee");
    return name != nullptr && (name->is(Datum::Kind::String) || name->is(Datum::Kind::Symbol)) ? &name->text()
                                                                                               : nullptr;
}

QString plural(std::uint32_t count, const char* noun) {
    return QStringLiteral("%1 %2%3").arg(QLocale(QLocale::English).toString(count), QLatin1StringView(noun),
                                         QLatin1StringView(count == 1 ? "" : "s"));
}

} // namespace

QString edgeText(const Type& type) {
    if (type.kind == Type::Kind::Tuple && type.items.size() > 2) {
        return QStringLiteral("tuple of %1").arg(type.items.size());
    }
    if (!formulaOf(type).empty()) {
        return shortened(std::string(formulaOf(type)), 32);
    }
    if (!type.isTensor()) {
        return type.isKnown() ? shortened(typeText(type), 32) : QString();
    }
    const bool isUsual = type.dtype == DType::Float32 || type.dtype == DType::Unknown;
    if (!type.shape || (type.shape->empty() && !isUsual)) {
        return type.dtype == DType::Unknown ? QString() : QString::fromStdString(dtypeName(type.dtype));
    }
    return shortened(isUsual ? shapeText(*type.shape) : dtypeName(type.dtype) + "[" + shapeText(*type.shape) + "]", 48);
}

Box BoxMaker::node(NodeId id) const {
    const Node& node = model_[id];
    const std::string* callee = unresolvedCallee(node);
    Box box{.operatorKind = operatorKind(model_, node), .unresolved = callee != nullptr, .node = id};
    box.title = shortened(callee != nullptr ? node.op + " " + *callee : node.op, 44);
    if (scene_.options.names) {
        box.caption = shortened(nodeLabel(model_, id), 44);
    } else if (box.unresolved) {
        box.caption = QStringLiteral("unresolved");
    } else {
        box.caption = shortened(scene_.tree->captionOf(id), 24);
    }
    if (scene_.options.weights) {
        addOperandRows(box);
    }
    if (box.operatorKind == OperatorKind::Constant && node.outputs.size() == 1 && node.inputs.empty() &&
        !scene_.options.attributes) {
        box.rows.push_back({QStringLiteral("value"), shortened(inlineText(model_, node.outputs.front()), 36)});
    }
    if (box.rows.size() > mostRows) {
        box.rows[mostRows - 1] = {QStringLiteral("%1 more").arg(box.rows.size() - mostRows + 1), QStringLiteral("…")};
        box.rows.resize(mostRows);
    }
    addAttributeRows(box);
    fit(box, 64);
    return box;
}

QString BoxMaker::operandName(NodeId node, std::uint32_t slot) const {
    const OperatorSchema* schema = schemaOf(model_, node);
    if (const PortSchema* port = schema != nullptr ? schema->input(slot) : nullptr) {
        return port->arity == PortSchema::Arity::Variadic ? QString::number(slot) : shortened(port->name, 24);
    }
    const ValueId weight = weightBehind(model_, model_[node].inputs[slot]);
    if (weight && model_[weight].name.find('.') != std::string::npos) {
        return shortened(lastPart(model_[weight].name, "./"), 24);
    }
    return QString::number(slot);
}

void BoxMaker::addOperandRows(Box& box) const {
    const std::vector<ValueId>& inputs = model_[box.node].inputs;
    std::span<const GroupTree::Operand> edges = scene_.tree->operandsOf(box.node);
    for (std::uint32_t slot = 0; slot < inputs.size(); ++slot) {
        if (!edges.empty() && edges.front().slot == slot) {
            edges = edges.subspan(1);
            continue;
        }
        const std::string text = inputs[slot] ? inlineText(model_, inputs[slot]) : "";
        if (text.empty() || text == "None" ||
            (!scene_.options.attributes && model_.dialect().isRoutineArgument(model_, box.node, slot))) {
            continue;
        }
        const Datum* constant = constantOf(model_, inputs[slot]);
        const bool isGraph =
            constant != nullptr && constant->is(Datum::Kind::Graph) && model_.contains(constant->graph());
        box.rows.push_back({operandName(box.node, slot), shortened(text, 36), inputs[slot], slot,
                            isGraph ? constant->graph() : GraphId{}});
    }
}

void BoxMaker::addAttributeRows(Box& box) const {
    const Node& node = model_[box.node];
    const auto addGraph = [&](std::string_view name, GraphId graph) {
        const auto count = static_cast<std::uint32_t>(model_[graph].nodes.size());
        box.rows.push_back({shortened(name, 32), plural(count, "node"), {}, 0, graph});
    };
    for (const Attribute& attribute : node.attributes) {
        if (attribute.value.is(Datum::Kind::Graph) && model_.contains(attribute.value.graph())) {
            const std::string_view branch = branchName(model_, attribute.value.graph());
            addGraph(branch.empty() ? attribute.name : branch, attribute.value.graph());
            if (branch == "then" && box.rows.size() > 1 && box.rows.end()[-2].graph) {
                std::swap(box.rows.back(), box.rows.end()[-2]);
            }
        } else if (scene_.options.attributes && box.rows.size() < 2 * mostRows) {
            const std::string text =
                attribute.reference.empty() ? datumText(attribute.value, 60) : "@" + attribute.reference;
            box.rows.push_back({shortened(attribute.name, 24), shortened(text, 36)});
        }
    }
    if (model_.contains(node.callee)) {
        addGraph(model_[node.callee].name == node.op ? "body" : graphLabel(model_, node.callee), node.callee);
    }
}

Box::Row BoxMaker::borderRow(const QString& name, const std::vector<ValueId>& values) const {
    // Activations tell more than the sizes and masks that come with them.
    const ValueId main = std::ranges::max(values, {}, [&](ValueId value) {
        const Type& type = scene_.typeOf(value);
        return std::pair(isFloat(type.dtype), type.shape && type.shape->size() > 1);
    });
    QString text = edgeText(scene_.typeOf(main));
    if (text.isEmpty()) {
        text = plural(static_cast<std::uint32_t>(values.size()), "value");
    } else if (values.size() > 1) {
        text += QStringLiteral("  +%1").arg(values.size() - 1);
    }
    return {name, text};
}

Box BoxMaker::folded(GroupId id) const {
    const Group& group = (*scene_.tree)[id];
    const Cost& cost = (*scene_.summaries)[id.index].cost;
    Box box = open(id);
    box.kind = Box::Kind::Folded;
    if (group.kind == Group::Kind::Shapes) {
        box.operatorKind = OperatorKind::Movement;
        box.caption = plural(group.nodeCount, "node");
        fit(box, 0);
        return box;
    }
    box.rows.push_back({plural(group.nodeCount, "node")});
    if (cost.parameters > 0) {
        box.rows.back().text =
            QString::fromStdString(roundedCountText(static_cast<double>(cost.parameters)) + " parameters");
    }
    if (scene_.options.shapes && !group.inputs.empty()) {
        box.rows.push_back(borderRow(QStringLiteral("in"), group.inputs));
    }
    if (scene_.options.shapes && !group.outputs.empty()) {
        box.rows.push_back(borderRow(QStringLiteral("out"), group.outputs));
    }
    fit(box, 176);
    // For the bar that shows what it is made of.
    box.rect.adjust(0, 0, 0, 11);
    return box;
}

Box BoxMaker::open(GroupId id) const {
    const Group& group = (*scene_.tree)[id];
    Box box{.kind = Box::Kind::Open, .group = id, .title = shortened(group.label, 48)};
    if (group.repeats > 1) {
        box.caption = QStringLiteral("×%1").arg(group.repeats);
    }
    fit(box, 0);
    return box;
}

Box BoxMaker::terminal(Box::Kind kind, ValueId id) const {
    const Value& value = model_[id];
    Box box{.kind = kind, .unresolved = value.role == Value::Role::Undefined, .value = id};
    box.title = value.name.empty() ? QStringLiteral("unnamed") : shortened(value.name, 44);
    if (box.unresolved) {
        box.caption = QStringLiteral("undefined");
    }
    return box;
}

Box BoxMaker::input(ValueId id) const {
    Box box = terminal(Box::Kind::Input, id);
    if (!box.unresolved && model_[id].graph != scene_.tree->graph()) {
        box.caption = QStringLiteral("outer");
    }
    fit(box, 56);
    return box;
}

Box BoxMaker::output(ValueId id, std::uint32_t slot) const {
    Box box = terminal(Box::Kind::Output, id);
    box.slot = slot;
    if (model_[id].constant) {
        box.caption = shortened(inlineText(model_, id), 36);
    }
    fit(box, 56);
    return box;
}

Box BoxMaker::stub(ValueId id, const QString& caption) const {
    std::string_view name = lastPart(model_[id].name, "/");
    if (constexpr std::string_view usual = "_output_0"; name.ends_with(usual) && name != usual) {
        name.remove_suffix(usual.size());
    }
    Box box{
        .kind = Box::Kind::Stub, .value = id, .title = name.empty() ? QStringLiteral("unnamed") : shortened(name, 24)};
    box.title += caption;
    box.rect.setSize({std::ceil(metrics_.width(box.title, TextStyle::Label) / 8) * 8 + 16, 17});
    return box;
}

double BoxMaker::headerWidth(const Box& box) const {
    const double caption = box.caption.isEmpty() ? 0 : Box::spacing + metrics_.width(box.caption, TextStyle::Caption);
    const double extras = box.group ? Box::chevronWidth + (box.caption.isEmpty() ? 0 : 14) : box.node ? 0 : 6;
    return metrics_.width(box.title, TextStyle::Title) + caption + extras;
}

void BoxMaker::fit(Box& box, double smallestWidth) const {
    double width = headerWidth(box);
    for (const Box::Row& row : box.rows) {
        width = std::max(width, metrics_.width(row.name, TextStyle::Row) + 2 * Box::spacing +
                                    metrics_.width(row.text, TextStyle::Row) + (row.graph ? 10 : 0));
    }
    // In steps, so that groups which differ only in a digit of a name still have equal layouts.
    width = std::max(smallestWidth, std::ceil((width + 2 * Box::padding) / 8) * 8);
    box.rect.setSize({width, box.rows.empty() ? Box::headerHeight : box.rowRect(box.rows.size()).top() + 3});
}

} // namespace graphloupe
