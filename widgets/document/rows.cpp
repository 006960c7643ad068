#include "widgets/document/rows.h"

#include "core/analysis/graph_titles.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

namespace graphloupe {
namespace {

QIcon mutedIcon(const char* name) {
    return theme::icon(name, theme::Color::MutedText);
}

} // namespace

Row nodeRow(const Model& model, NodeId node) {
    const std::string label = nodeLabel(model, node);
    return {.icon = mutedIcon("node"),
            .text = displayText(label),
            .detail = label.ends_with(model[node].op) ? QString() : displayText(model[node].op),
            .isName = true};
}

Row valueRow(const Model& model, ValueId value, const Type& type) {
    const Value::Role role = model[value].role;
    return {.icon = role == Value::Role::Undefined ? severityIcon(Severity::Warning)
                                                   : mutedIcon(role == Value::Role::Input      ? "input"
                                                               : role == Value::Role::Constant ? "weight"
                                                                                               : "value"),
            .text = valueLabel(model, value),
            .detail = type.shape ? displayText(shapeText(*type.shape)) : typeLabel(type),
            .isName = true};
}

Row graphRow(const Model& model, GraphId graph) {
    return {.icon = mutedIcon("graph"),
            .text = displayText(graphTitle(model, graph)),
            .detail = counted(model[graph].nodes.size(), "node"),
            .isName = true};
}

std::vector<Row> dumpRows(const Model& model) {
    std::vector<Row> rows;
    for (const std::string& title : model.dumps) {
        rows.push_back({.text = displayText(title), .detail = QString::number(rows.size() + 1)});
    }
    return rows;
}

QString typeLabel(const Type& type) {
    if (type.isTensor() && type.shape && type.dtype != DType::Unknown) {
        return displayText(dtypeName(type.dtype) + " " + shapeText(*type.shape));
    }
    return type.isKnown() ? displayText(typeText(type)) : QString();
}

QString valueLabel(const Model& model, ValueId id) {
    const Value& value = model[id];
    if (!value.name.empty()) {
        return displayText(value.name);
    }
    if (value.constant) {
        return displayText(datumText(*value.constant, 60));
    }
    return value.producer ? displayText("result of " + nodeLabel(model, value.producer)) : QStringLiteral("unnamed");
}

} // namespace graphloupe
