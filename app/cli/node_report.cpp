#include "app/cli/node_report.h"

#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using nlohmann::json;

enum class TensorDetail : std::uint8_t { All, SmallOnly };

/// A nested graph goes by its label, and data by its literal.
json attributeJson(const Model& model, const Datum& value, TensorDetail detail) {
    constexpr std::int32_t mostListedElements = 64;
    if (detail == TensorDetail::SmallOnly && value.isTensor() && !value.tensor().isSmallAndWhole(mostListedElements)) {
        return {{"dtype", dtypeName(value.tensor().dtype)}, {"shape", value.tensor().sizes}};
    }
    if (value.is(Datum::Kind::Graph)) {
        return {{"graph", graphLabel(model, value.graph())}};
    }
    if (!value.is(Datum::Kind::List) || value.items().empty() || !value.items()[0].is(Datum::Kind::Graph)) {
        return datumToJson(value);
    }
    json list = json::array();
    for (const Datum& item : value.items()) {
        list.push_back(attributeJson(model, item, detail));
    }
    return list;
}

json nodeJson(const Model& model, const InferredShapes& shapes, NodeId id, TensorDetail detail) {
    const Node& node = model[id];
    json attributes = json::object();
    for (const Attribute& attribute : node.attributes) {
        attributes[attribute.name] = attributeJson(model, attribute.value, detail);
    }
    return {{"node", nodeLabel(model, id)},
            {"op", node.op},
            {"graph", graphLabel(model, node.graph)},
            {"domain", node.domain},
            {"scope", node.scope},
            {"origin", node.origin},
            {"inputs", valuesJson(model, shapes, node.inputs)},
            {"outputs", valuesJson(model, shapes, node.outputs)},
            {"attributes", attributes}};
}

/// `Conv(x, w) -> y: float32[1,8,4,4]`
std::string statementText(const Model& model, const InferredShapes& shapes, const Node& node) {
    std::vector<std::string> inputs;
    for (const ValueId input : node.inputs) {
        const Datum* literal = input && model[input].name.empty() ? constantOf(model, input) : nullptr;
        inputs.push_back(literal ? datumText(*literal, 40) : input ? model[input].name : "");
    }
    std::vector<std::string> outputs;
    for (const ValueId output : node.outputs) {
        outputs.push_back(output ? fmt::format("{}: {}", model[output].name, typeText(shapes.typeOf(output))) : "");
    }
    return fmt::format("{}({}){}{}", node.op, fmt::join(inputs, ", "), outputs.empty() ? "" : " -> ",
                       fmt::join(outputs, ", "));
}

} // namespace

void printRow(std::string_view key, std::string_view text) {
    fmt::print("{:<17} {}\n", printable(key), printable(text));
}

void printValues(const Model& model, const InferredShapes& shapes, std::string_view key,
                 const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
        printRow(key, value ? fmt::format("{}: {}", model[value].name, typeText(shapes.typeOf(value))) : "left out");
    }
}

json valuesJson(const Model& model, const InferredShapes& shapes, const std::vector<ValueId>& values) {
    json list = json::array();
    for (const ValueId value : values) {
        const Type& type = shapes.typeOf(value);
        const bool hasDType = type.isTensor() && type.dtype != DType::Unknown;
        list.push_back({{"name", value ? model[value].name : ""},
                        {"dtype", hasDType                             ? json(dtypeName(type.dtype))
                                  : type.isKnown() && !type.isTensor() ? json(typeText(type))
                                                                       : json()},
                        {"shape", shapeToJson(type.shape)}});
    }
    return list;
}

void printNode(const Model& model, const InferredShapes& shapes, NodeId id, bool asJson) {
    if (asJson) {
        return fmt::print("{}\n", jsonText(nodeJson(model, shapes, id, TensorDetail::All)));
    }
    const Node& node = model[id];
    printRow("node", nodeLabel(model, id));
    printRow("operator", node.domain.empty() ? node.op : fmt::format("{} ({})", node.op, node.domain));
    for (const auto& [key, text] : {std::pair("scope", node.scope), std::pair("written at", node.origin)}) {
        if (!text.empty()) {
            printRow(key, text);
        }
    }
    printValues(model, shapes, "input", node.inputs);
    printValues(model, shapes, "output", node.outputs);
    for (const Attribute& attribute : node.attributes) {
        const Datum& value = attribute.value;
        printRow("attribute",
                 fmt::format("{}: {}", attribute.name,
                             value.is(Datum::Kind::Graph) ? graphLabel(model, value.graph()) : datumText(value)));
    }
}

void printNodeList(const Model& model, const InferredShapes& shapes, std::span<const NodeId> nodes, bool asJson) {
    if (asJson) {
        // Node by node, since the whole list of a huge model would not fit in memory.
        fmt::print("{{\"nodes\": [");
        for (const NodeId& node : nodes) {
            fmt::print("{}\n  {}", &node == nodes.data() ? "" : ",",
                       jsonText(nodeJson(model, shapes, node, TensorDetail::SmallOnly), -1));
        }
        return fmt::print("\n]}}\n");
    }
    constexpr std::size_t widestColumn = 60;
    std::size_t width = 0;
    for (const NodeId node : nodes) {
        width = std::max(width, std::min(nodeLabel(model, node).size(), widestColumn));
    }
    for (const NodeId node : nodes) {
        const GraphId graph = model[node].graph;
        fmt::print("{:<{}}  {}{}\n", printable(nodeLabel(model, node)), width,
                   printable(statementText(model, shapes, model[node])),
                   graph == model.entry ? "" : fmt::format("  (in {})", printable(graphLabel(model, graph))));
    }
}

} // namespace graphloupe
