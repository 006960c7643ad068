#include "core/lower/graph_writer.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/export.h"
#include "core/lower/target.h"

namespace graphloupe::lower {
namespace {

/// Shapes and axes are this small, and inference needs their elements.
constexpr std::int64_t smallElementCount = 64;

bool isSmall(const Tensor& tensor) {
    return !tensor.isMissing() && tensor.dtype != DType::String && tensor.elementCount() <= smallElementCount;
}

} // namespace

const Target& exportTarget() {
    return *exportFormat().dialect->target();
}

GraphWriter::GraphWriter() : current(model.addGraph({.name = "main"})) {
    model.opsets = {{"", opset}};
    model.properties = {{"ir_version", "9"}, {"producer_name", "Graphloupe"}};
}

void GraphWriter::setSource(const Model& source, NodeId node) {
    source_.scope = source[node].scope;
    source_.origin = source[node].origin;
    // ONNX has no field for a scope, and viewers find it in the name.
    source_.name = (source_.scope.empty() ? "" : source_.scope + '/') + nodeLabel(source, node);
}

NodeId GraphWriter::addNode(std::string_view op, std::vector<ValueId> inputs, const Settings& settings) {
    Node node = source_;
    node.op = op;
    node.name = nodeNames_.claim(node.name.empty() ? node.op : node.name);
    node.inputs = std::move(inputs);
    std::ranges::transform(settings, std::back_inserter(node.attributes), &Setting::attribute);
    return model.addNode(current, std::move(node));
}

Operand GraphWriter::addResult(NodeId node, Type type) {
    const ValueId value = model.addResult(node, valueNames_.claim(model[node].name + "_output"));
    provisionallyNamed_.insert(value);
    return Operand::runtime(value, std::move(type));
}

Operand GraphWriter::addInput(const std::string& name, Type type) {
    return Operand::runtime(model.addInput(current, valueNames_.claim(name), type), type);
}

GraphId GraphWriter::addBody(NodeId owner, const std::string& attribute) {
    const GraphId graph = model.addSubgraph(owner, attribute);
    model.edit(graph).name = fmt::format("{}_{}", model[owner].name, attribute);
    return graph;
}

ValueId GraphWriter::constant(const Datum& datum, const std::string& name) {
    const Tensor& tensor = datum.tensor();
    if (const auto known = weights_.find(&tensor); known != weights_.end()) {
        return known->second;
    }
    ValueId& value = name.empty() && isSmall(tensor)
                         ? smallConstants_[typeText(tensor.type()) + std::string(tensor.loaded().bytes().view())]
                         : weights_[&tensor];
    if (!value) {
        // What the source's format said of the tensor means nothing to ONNX.
        const Datum plain = Datum::ofTensor({tensor.dtype, tensor.sizes, tensor.storage});
        value = model.addConstant(model.entry, valueNames_.claim(name.empty() ? "constant" : name), plain);
        kept_.push_back(datum);
    }
    return value;
}

void GraphWriter::rename(ValueId value, const std::string& wanted) {
    model.edit(value).name = valueNames_.claim(wanted);
    namedResults_[model[value].name] = value;
}

void GraphWriter::suggestName(ValueId value, const std::string& name) {
    if (!name.empty() && provisionallyNamed_.erase(value) > 0) {
        rename(value, name);
    }
}

void GraphWriter::addOutput(ValueId value, const Type& type, const std::string& name) {
    const bool hasOtherName = !name.empty() && !provisionallyNamed_.contains(value) && model[value].name != name;
    if (model[value].role != Value::Role::Result || model[value].graph != current || hasOtherName ||
        std::ranges::count(model[current].outputs, value) > 0) {
        value = addResult(addNode("Identity", {value}), type).value();
    }
    if (!name.empty() && model[value].name != name) {
        // An output has the first right to its name.
        if (const auto holder = namedResults_.extract(name)) {
            rename(holder.mapped(), name);
            valueNames_.release(name);
        }
        suggestName(value, name);
    }
    namedResults_.erase(model[value].name);
    model.edit(value).type = type;
    model.addOutput(current, value);
}

void GraphWriter::abandonSince(std::uint32_t limit) {
    for (NodeId node{limit}; node.index < model.nodeLimit(); ++node.index) {
        nodeNames_.release(std::exchange(model.edit(node).name, {}));
        for (const ValueId result : std::vector(model[node].outputs)) {
            namedResults_.erase(model[result].name);
            valueNames_.release(std::exchange(model.edit(result).name, {}));
        }
    }
}

void GraphWriter::note(Severity severity, std::string message) {
    if (notes_.insert(message).second) {
        model.diagnostics.push_back({severity, std::move(message)});
    }
}

void GraphWriter::removeUnused() {
    std::vector<bool> isNeeded(model.nodeLimit());
    for (std::vector<ValueId> pending = model[model.entry].outputs; !pending.empty();) {
        const NodeId node = pending.back() ? model[pending.back()].producer : NodeId();
        pending.pop_back();
        if (node && !isNeeded[node.index]) {
            isNeeded[node.index] = true;
            std::ranges::copy(model[node].inputs, std::back_inserter(pending));
            for (const GraphId graph : subgraphs(model, node)) {
                std::ranges::copy(model[graph].outputs, std::back_inserter(pending));
            }
        }
    }
    std::vector<NodeId> unused;
    for (NodeId node{0}; node.index < model.nodeLimit(); ++node.index) {
        if (!isNeeded[node.index]) {
            unused.push_back(node);
        }
    }
    model.removeNodes(unused);
    for (const ValueId constant : std::vector(model[model.entry].constants)) {
        if (model[constant].uses.empty()) {
            model.removeValue(constant);
        }
    }
}

Type eitherType(Type type, const Type& other) {
    type.dtype = type.dtype == DType::Unknown ? other.dtype : type.dtype;
    if (type.items.size() == other.items.size()) {
        std::ranges::transform(type.items, other.items, type.items.begin(), eitherType);
    }
    if (!type.shape || !other.shape || type.shape->size() != other.shape->size()) {
        type.shape.reset();
        return type;
    }
    for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
        (*type.shape)[axis] = (*type.shape)[axis] == (*other.shape)[axis] ? (*type.shape)[axis] : Dim();
    }
    return type;
}

std::vector<Type> inferResults(const Model& model, NodeId id, const Operands& inputs) {
    const Node& node = model[id];
    std::vector<Type> types;
    std::vector<const Tensor*> constants;
    for (const Operand& input : inputs) {
        types.push_back(input.isNone() ? Type() : input.type());
        const bool isKnown = !input.isNone() && input.isConstant() && isSmall(input.constant().tensor());
        constants.push_back(isKnown ? &input.constant().tensor() : nullptr);
    }
    std::vector<Type> results = exportTarget().resultTypes(model, node, types, constants);
    if (node.op == "Reshape" && !results[0].shape && inputs[1].size(0)) {
        results[0].shape = Shape(*inputs[1].size(0));
    }
    return results;
}

} // namespace graphloupe::lower
