#include "core/formats/torch_export/graph_builder.h"

#include "core/formats/python_expression.h"
#include "core/formats/size_expression.h"
#include "core/ir/dialect.h"
#include "core/ir/operator_schema.h"

#include <numeric>

namespace graphloupe::fx {
namespace {

const Datum* graphIn(const Argument& argument) {
    const Datum* literal = std::get_if<Datum>(&argument.operand);
    return literal && literal->is(Datum::Kind::Graph) ? literal : nullptr;
}

Datum literalOf(std::string_view op, std::vector<Datum> items) {
    if (op == sliceOperator) {
        return Datum::ofSymbol("slice" + pythonRepr(Datum::ofTuple(std::move(items))));
    }
    if (op == tupleOperator) {
        return Datum::ofTuple(std::move(items));
    }
    const bool isUniform = !items.empty() && std::ranges::all_of(items, [&](const Datum& item) {
        return item.isNumber() && item.is(items[0].kind());
    });
    Type itemType = isUniform ? items[0].type() : Type();
    return Datum::ofList(std::move(items), std::move(itemType));
}

/// Unknown where the items have nothing in common that an operator cares about.
Type itemTypeOf(const Model& model, const std::vector<ValueId>& items) {
    const auto count = [&](Type::Kind kind) {
        return std::ranges::count(items, kind, [&](ValueId item) { return model[item].type.kind; });
    };
    const Type tensor = Type::of(Type::Kind::Tensor);
    if (const auto tensors = count(Type::Kind::Tensor); tensors + count(Type::Kind::None) == std::ssize(items)) {
        return tensors == std::ssize(items) ? tensor : Type::of(Type::Kind::Optional, {tensor});
    }
    return count(Type::Kind::Int) == std::ssize(items) ? Type::of(Type::Kind::Int) : Type();
}

/// Empty for row-major strides, and where an axis is only expanded.
Sizes axisOrderOf(const std::vector<std::string>& strides) {
    constexpr std::int64_t anySize = 8;
    Sizes steps;
    for (const std::string& stride : strides) {
        SymbolSizes sizes;
        for (const std::string& symbol : symbolsIn(stride)) {
            sizes[symbol] = anySize;
        }
        steps.push_back(evaluateSize(stride, sizes).value_or(0));
    }
    Sizes order(steps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t axis) { return steps[axis]; });
    return std::ranges::is_sorted(order) || std::ranges::count(steps, 0) > 0 ? Sizes() : order;
}

/// To an operator they are the same, and an archive has only lists.
void takeTupleAsList(Model& model, Operand& operand) {
    if (const Datum* literal = std::get_if<Datum>(&operand)) {
        operand = literal->is(Datum::Kind::Tuple) ? literalOf(listOperator, literal->items()) : Datum(*literal);
        return;
    }
    const ValueId value = std::get<ValueId>(operand);
    if (const NodeId tuple = model[value].producer; tuple && model[tuple].op == tupleOperator) {
        model.edit(tuple).op = listOperator;
        model.edit(value).type = Type::of(Type::Kind::List, {itemTypeOf(model, model[tuple].inputs)});
    }
}

} // namespace

GraphBuilder::GraphBuilder(Model& model, std::string name)
    : model_(model), graph_(model.addGraph({.name = std::move(name)})) {}

ValueId GraphBuilder::find(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? ValueId() : found->second;
}

ValueId GraphBuilder::use(const std::string& name) {
    ValueId& value = values_[name];
    if (!value) {
        value = model_.addUndefined(graph_, name);
    }
    return value;
}

ValueId GraphBuilder::addInput(const std::string& name, Type type, const std::vector<std::string>& strides) {
    const ValueId input = values_[name] = model_.addInput(graph_, name, std::move(type));
    setValueNote(model_.edit(input),
                 {.name = name, .axisOrder = graph_ == model_.entry ? axisOrderOf(strides) : Sizes()});
    return input;
}

ValueId GraphBuilder::valueOf(const Operand& operand) {
    const ValueId* value = std::get_if<ValueId>(&operand);
    return value ? *value : model_.addConstant(graph_, "", std::get<Datum>(operand));
}

Operand GraphBuilder::collect(std::string_view op, const std::vector<Operand>& items, const Node& place) {
    std::vector<Datum> literals;
    for (const Operand& item : items) {
        if (const Datum* literal = std::get_if<Datum>(&item)) {
            literals.push_back(*literal);
        }
    }
    if (literals.size() == items.size() && op != dictOperator) {
        return literalOf(op, std::move(literals));
    }
    Node node{.op = std::string(op), .scope = place.scope, .span = place.span, .origin = place.origin};
    for (const Operand& item : items) {
        node.inputs.push_back(valueOf(item));
    }
    Type type;
    if (op == listOperator) {
        type = Type::of(Type::Kind::List, {itemTypeOf(model_, node.inputs)});
    }
    return model_.addResult(model_.addNode(graph_, std::move(node)), "", std::move(type));
}

NodeId GraphBuilder::addCall(Call call) {
    call.place.op = operatorOfTarget(call.note.target);
    if (call.note.target.starts_with("torch.ops.")) {
        for (Argument& argument : call.arguments) {
            takeTupleAsList(model_, argument.operand);
        }
    }
    const NodeId node = model_.addNode(graph_, std::move(call.place));
    if (!placeBySchema(node, call.arguments, call.note)) {
        // Under its full name no schema claims it, so nothing takes a named argument for the next in order.
        const auto isNamed = [](const Argument& argument) { return !argument.name.empty(); };
        if (model_.dialect().schemaOf(model_, node) && std::ranges::any_of(call.arguments, isNamed)) {
            model_.edit(node).op = call.note.target;
        }
        placeAsGiven(node, call.arguments, call.note);
    }
    setNote(model_.edit(node), call.note);
    return node;
}

ValueId GraphBuilder::addResult(NodeId node, const std::string& name, Type type) {
    const ValueId result = values_[name] = model_.addResult(node, name, std::move(type));
    setValueNote(model_.edit(result), {name});
    return result;
}

/// False where the operator has no one schema, or its arguments do not fit that.
bool GraphBuilder::placeBySchema(NodeId node, const std::vector<Argument>& arguments, CallNote& note) {
    const OperatorSchema* schema = model_.dialect().schemaOf(model_, node);
    if (!schema || schema->op != model_[node].op || std::ranges::any_of(arguments, graphIn)) {
        return false;
    }
    const std::vector<PortSchema>& ports = schema->inputs;
    std::vector<const Argument*> bySlot(ports.size());
    for (std::size_t position = 0; const Argument& argument : arguments) {
        const std::size_t slot = argument.name.empty()
                                     ? position++
                                     : std::ranges::find(ports, argument.name, &PortSchema::name) - ports.begin();
        if (slot >= ports.size() || std::exchange(bySlot[slot], &argument)) {
            return false;
        }
    }
    std::vector<ValueId> operands;
    for (std::size_t slot = 0; slot < ports.size(); ++slot) {
        const Argument* given = bySlot[slot];
        if (!given) {
            operands.push_back(ports[slot].defaultValue ? valueOf(*ports[slot].defaultValue) : ValueId());
            continue;
        }
        note.arguments.push_back({ports[slot].name, given->isKeyword});
        operands.push_back(valueOf(given->operand));
    }
    model_.setInputs(node, std::move(operands));
    return true;
}

void GraphBuilder::placeAsGiven(NodeId node, const std::vector<Argument>& arguments, CallNote& note) {
    std::vector<ValueId> operands;
    for (const Argument& argument : arguments) {
        const Datum* literal = std::get_if<Datum>(&argument.operand);
        if (const Datum* graph = graphIn(argument)) {
            if (!argument.isKeyword) {
                note.graphPositions.push_back(operands.size() + note.graphPositions.size());
            }
            Graph& body = model_.edit(graph->graph());
            body.owner = node;
            body.parent = graph_;
            model_.edit(node).attributes.push_back({argument.isKeyword ? argument.name : body.name, *graph});
        } else if (literal && argument.isKeyword) {
            model_.edit(node).attributes.push_back({argument.name, *literal});
        } else {
            note.arguments.push_back(argument);
            operands.push_back(valueOf(argument.operand));
        }
    }
    model_.setInputs(node, std::move(operands));
}

bool givesSeveral(const Model& model, NodeId node) {
    const OperatorSchema* schema = model.dialect().schemaOf(model, node);
    return schema &&
           (schema->outputs.size() > 1 || (schema->outputs.size() == 1 && schema->outputs[0].typeName.ends_with("[]")));
}

} // namespace graphloupe::fx
