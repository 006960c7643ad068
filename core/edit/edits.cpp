#include "core/edit/edits.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/entry.h"
#include "core/edit/fragment.h"
#include "core/edit/selectors.h"
#include "core/formats/literal.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

#include <unordered_set>

namespace graphloupe::edits {
namespace {

using nlohmann::json;

/// Writes an entry with its keys in the order given, `op` first, for those who read the script.
class EntryText {
public:
    explicit EntryText(std::string_view op) : text_(fmt::format(R"({{"op": "{}")", op)) {}

    EntryText& add(std::string_view key, const json& value) {
        text_ += fmt::format(", \"{}\": {}", key, jsonText(value, -1));
        return *this;
    }
    EntryText& addUnlessEmpty(std::string_view key, std::string_view text) {
        return text.empty() ? *this : add(key, textToJson(text));
    }
    template <typename... Arguments>
    Edit describe(fmt::format_string<Arguments...> description, Arguments&&... arguments) {
        return {printable(fmt::format(description, std::forward<Arguments>(arguments)...)),
                std::make_shared<const std::string>(std::move(text_) + "}")};
    }

private:
    std::string text_;
};

/// An entry about the elements of one graph.
class Scoped {
public:
    Scoped(std::string_view op, const Model& model, GraphId graph) : text(op), selectors(model, graph) {
        if (graph != model.entry) {
            text.add("graph", Selectors::of(model, graph));
        }
    }

    template <typename Element>
    json listOf(std::span<const Id<Element>> ids) {
        json list = json::array();
        for (const Id<Element> id : ids) {
            list.push_back(selectors.of(id));
        }
        return list;
    }
    EntryText& addUse(Use use) {
        return use.node ? text.add("node", selectors.of(use.node)).add("input", use.slot)
                        : text.add("output", use.slot);
    }

    EntryText text;
    Selectors selectors;
};

EntryText about(std::string_view op, const Model& model, ValueId value) {
    Scoped entry(op, model, model[value].graph);
    return entry.text.add("value", entry.selectors.of(value));
}

EntryText about(std::string_view op, const Model& model, NodeId node) {
    Scoped entry(op, model, model[node].graph);
    return entry.text.add("node", entry.selectors.of(node));
}

std::string label(const Model& model, ValueId value) {
    return model[value].name.empty() ? "a value" : model[value].name;
}

std::string label(const Model& model, std::span<const NodeId> nodes) {
    if (nodes.empty()) {
        fail("no node is selected");
    }
    return nodes.size() == 1 ? nodeLabel(model, nodes[0]) : fmt::format("{} nodes", nodes.size());
}

Edit reorder(std::string_view what, const Model& model, GraphId graph, std::span<const ValueId> order) {
    Scoped entry(fmt::format("reorder-{}", what), model, graph);
    return entry.text.add("to", entry.listOf(order)).describe("Reorder the {}", what);
}

} // namespace

Edit renameValue(const Model& model, ValueId value, std::string_view name) {
    return about("rename", model, value)
        .add("to", textToJson(name))
        .describe("Rename {} to {}", label(model, value), name);
}

Edit renameNode(const Model& model, NodeId node, std::string_view name) {
    return about("rename", model, node)
        .add("to", textToJson(name))
        .describe("Rename {} to {}", nodeLabel(model, node), name);
}

Edit setAttribute(const Model& model, NodeId node, std::string_view name, const Datum& value) {
    return about("set-attribute", model, node)
        .add("name", textToJson(name))
        .add("to", datumToJson(value))
        .describe("Set {} of {} to {}", name, nodeLabel(model, node), datumText(value, 40));
}

Edit removeAttribute(const Model& model, NodeId node, std::string_view name) {
    return about("remove-attribute", model, node)
        .add("name", textToJson(name))
        .describe("Remove {} from {}", name, nodeLabel(model, node));
}

Edit setArgument(const Model& model, NodeId node, std::size_t slot, const Datum& value) {
    return about("set-argument", model, node)
        .add("input", slot)
        .add("to", datumToJson(value))
        .describe("Set input {} of {} to {}", slot, nodeLabel(model, node), datumText(value, 40));
}

Edit setOperator(const Model& model, NodeId node, std::string_view op, std::string_view domain) {
    return about("set-operator", model, node)
        .add("to", textToJson(op))
        .addUnlessEmpty("domain", domain)
        .describe("Change {} to {}", nodeLabel(model, node), op);
}

Edit addNode(const Model& model, GraphId graph, const NewNode& node) {
    Scoped entry("add-node", model, graph);
    return entry.text.add("operator", textToJson(node.op))
        .addUnlessEmpty("domain", node.domain)
        .add("inputs", entry.listOf(std::span(node.inputs)))
        .add("outputs", node.outputCount)
        .describe("Add {}", node.op);
}

Edit insertNode(const Model& model, ValueId value, std::optional<Use> onlyUse, std::string_view op,
                std::string_view domain) {
    Scoped entry("insert-node", model, onlyUse ? onlyUse->graph : model[value].graph);
    entry.text.add("operator", textToJson(op)).addUnlessEmpty("domain", domain);
    return (onlyUse ? entry.addUse(*onlyUse) : entry.text.add("value", entry.selectors.of(value)))
        .describe("Insert {} after {}", op, label(model, value));
}

Edit rewire(const Model& model, Use use, ValueId value) {
    Scoped entry("rewire", model, use.node ? model[use.node].graph : use.graph);
    const std::string slot = use.node ? fmt::format("input {} of {}", use.slot, nodeLabel(model, use.node))
                                      : fmt::format("output {}", use.slot);
    entry.addUse(use).add("to", entry.selectors.of(value));
    return value ? entry.text.describe("Connect {} to {}", label(model, value), slot)
                 : entry.text.describe("Disconnect {}", slot);
}

Edit bypass(const Model& model, NodeId node) {
    return about("bypass", model, node).describe("Bypass {}", nodeLabel(model, node));
}

Edit deleteNodes(const Model& model, std::span<const NodeId> nodes, bool withDependents) {
    const std::string what = label(model, nodes);
    Scoped entry("delete", model, model[nodes[0]].graph);
    entry.text.add("nodes", entry.listOf(nodes)).add("constants", true);
    return withDependents ? entry.text.add("dependents", true).describe("Delete {} with dependents", what)
                          : entry.text.describe("Delete {}", what);
}

std::vector<Edit> paste(const Model& model, GraphId graph, const Model& source, std::span<const NodeId> nodes) {
    const std::string what = label(source, nodes);
    Scoped entry("paste", model, graph);
    const json fragment = writeFragment(source, nodes, model, graph);
    for (const auto& field : fragment.items()) {
        entry.text.add(field.key(), field.value());
    }
    return {entry.text.describe("Paste {}", what)};
}

Edit addInput(const Model& model, GraphId graph, std::string_view name, const Type& type) {
    EntryText text = Scoped("add-input", model, graph).text.add("name", textToJson(name));
    if (type.isTensor()) {
        text.add("dtype", dtypeName(type.dtype)).add("shape", shapeToJson(type.shape));
    } else {
        text.add("type", typeToJson(type));
    }
    return text.describe("Add the input {}", name);
}

Edit removeInput(const Model& model, ValueId value) {
    return about("remove-input", model, value).describe("Remove the input {}", label(model, value));
}

Edit reorderInputs(const Model& model, GraphId graph, std::span<const ValueId> order) {
    return reorder("inputs", model, graph, order);
}

Edit addOutput(const Model& model, ValueId value) {
    return about("add-output", model, value).describe("Make {} an output", label(model, value));
}

Edit removeOutput(const Model& model, GraphId graph, ValueId value) {
    Scoped entry("remove-output", model, graph);
    return entry.text.add("value", entry.selectors.of(value)).describe("Remove the output {}", label(model, value));
}

Edit reorderOutputs(const Model& model, GraphId graph, std::span<const ValueId> order) {
    return reorder("outputs", model, graph, order);
}

Edit setShape(const Model& model, ValueId value, const std::optional<Shape>& shape) {
    return about("set-shape", model, value)
        .add("to", shapeToJson(shape))
        .describe("Set the shape of {} to {}", label(model, value), shape ? shapeText(*shape) : "unknown");
}

Edit setDType(const Model& model, ValueId value, DType dtype) {
    return about("set-dtype", model, value)
        .add("to", dtypeName(dtype))
        .describe("Make {} {}", label(model, value), dtypeName(dtype));
}

Edit updateShapes() {
    return EntryText("update-shapes").describe("Update the declared shapes");
}

Edit setWeight(const Model& model, ValueId value, const Datum& data) {
    return about("set-weight", model, value)
        .add("to", datumToJson(data))
        .describe("Set {} to {}", label(model, value), datumText(data, 40));
}

Edit setWeightFromFile(const Model& model, ValueId value, const std::filesystem::path& file) {
    return about("set-weight", model, value)
        .add("to", {{"file", textToJson(std::filesystem::absolute(file).string())}})
        .describe("Replace {} from {}", label(model, value), file.filename().string());
}

Edit freeze(const Model& model, ValueId value, const Datum& data) {
    return about("freeze", model, value)
        .add("to", datumToJson(data))
        .describe("Make {} a constant", label(model, value));
}

Edit makeInput(const Model& model, ValueId value) {
    return about("make-input", model, value).describe("Make {} an input", label(model, value));
}

Edit setMetadata(std::string_view key, std::optional<std::string_view> value) {
    return EntryText("set-metadata")
        .add("key", textToJson(key))
        .add("to", value ? textToJson(*value) : json())
        .describe("{} the metadata {}", value ? "Set" : "Remove", key);
}

Edit setProperty(std::string_view key, std::string_view value) {
    return EntryText("set-property").add("key", textToJson(key)).add("to", textToJson(value)).describe("Set {}", key);
}

Edit extract(const Model& model, std::span<const ValueId> inputs, std::span<const ValueId> outputs) {
    if (outputs.empty()) {
        fail("an extracted model needs an output");
    }
    Scoped entry("extract", model, model[outputs[0]].graph);
    return entry.text.add("inputs", entry.listOf(inputs))
        .add("outputs", entry.listOf(outputs))
        .describe("Extract up to {}", label(model, outputs[0]));
}

Edit extractNodes(const Model& model, std::span<const NodeId> nodes) {
    const std::string what = label(model, nodes);
    const GraphId graph = model[nodes[0]].graph;
    const std::unordered_set<NodeId> chosen(nodes.begin(), nodes.end());
    const auto isOutside = [&](Use use) { return !chosen.contains(ancestorIn(model, use.node, graph)); };
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::unordered_set<ValueId> seen;
    for (const NodeId node : model[graph].nodes) {
        if (!chosen.contains(node)) {
            continue;
        }
        for (const ValueId value : dependencies(model, node)) {
            if (!chosen.contains(model[value].producer) && !isFixed(model, value) && seen.insert(value).second) {
                inputs.push_back(value);
            }
        }
        std::ranges::copy_if(model[node].outputs, std::back_inserter(outputs), [&](ValueId value) {
            return value && !constantOf(model, value) &&
                   (model[value].uses.empty() || std::ranges::any_of(model[value].uses, isOutside));
        });
    }
    return {printable("Extract " + what), extract(model, inputs, outputs).json};
}

Edit runPass(std::string_view name, const PassArguments& arguments) {
    EntryText entry(name);
    std::string description(passNamed(name).title);
    for (const auto& [key, value] : arguments) {
        entry.add(key, datumToJson(value));
        description += fmt::format(", {} {}", key, datumText(value));
    }
    return entry.describe("{}", description);
}

Edit removeDeadNodes() {
    return runPass("remove-dead-nodes");
}

Edit foldConstants() {
    return runPass("fold-constants");
}

Edit inlineFunctions() {
    return runPass("inline-functions");
}

Edit convertOpset(std::int64_t version) {
    return runPass("convert-opset", {{"to", Datum::ofInt(version)}});
}

} // namespace graphloupe::edits
