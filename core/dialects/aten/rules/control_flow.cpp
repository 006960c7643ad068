#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/rules/walk.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"

namespace graphloupe::aten {
namespace {

using Cell = Storage::Cell;
using Cells = Storage::Cells;

constexpr std::int64_t mostUnrolledIterations = 1024;

/// In the node's blocks, at any depth.
std::vector<NodeId> nodesInside(const Model& model, NodeId owner) {
    std::vector<NodeId> nodes;
    for (const GraphId block : subgraphs(model, owner)) {
        for (const GraphId graph : graphTree(model, block)) {
            std::ranges::copy(model[graph].nodes, std::back_inserter(nodes));
        }
    }
    return nodes;
}

bool isInside(const Model& model, ValueId value, NodeId owner) {
    return std::ranges::any_of(subgraphs(model, owner),
                               [&](GraphId block) { return isWithin(model, model[value].graph, block); });
}

ValueId continuedValue(Walk& walk, ValueId value);

/// What the block's output was before the block changed it in place: a parameter, an outer value or a new one.
ValueId originOf(Walk& walk, GraphId block, std::size_t output) {
    const std::vector<ValueId>& outputs = walk.model[block].outputs;
    ValueId value = output < outputs.size() ? outputs[output] : ValueId();
    // No chain is longer than the block, unless it is a cycle.
    for (std::size_t steps = walk.model[block].nodes.size();
         steps > 0 && value && walk.model[value].graph == block && walk.model[value].producer; --steps) {
        const ValueId earlier = continuedValue(walk, value);
        if (!earlier) {
            break;
        }
        value = earlier;
    }
    return value;
}

/// The earlier value that this one is the very memory of: the target of an in-place operator, what both branches
/// give, or what a loop carries and never replaces. None for any other.
ValueId continuedValue(Walk& walk, ValueId value) {
    const Model& model = walk.model;
    const NodeId id = model[value].producer ? model[value].producer : model[model[value].graph].owner;
    if (!id) {
        return {};
    }
    const Node& node = model[id];
    const Operator& op = walk.operatorAt(id);
    if (op.target) {
        return *op.target < node.inputs.size() ? node.inputs[*op.target] : ValueId();
    }
    const std::vector<GraphId> blocks = subgraphs(model, id);
    const std::vector<ValueId>& siblings = model[value].producer ? node.outputs : model[model[value].graph].inputs;
    const std::size_t place = std::ranges::find(siblings, value) - siblings.begin();
    if (op.name == "prim::If" && blocks.size() == 2) {
        const ValueId origin = originOf(walk, blocks[0], place);
        return origin == originOf(walk, blocks[1], place) ? origin : ValueId();
    }
    // Among the body's parameters and outputs, the counter and the condition come first.
    const std::size_t slot = model[value].producer ? place + 1 : place;
    const bool isCarried = op.name == "prim::Loop" && blocks.size() == 1 && slot > 0 && slot + 1 < node.inputs.size() &&
                           slot < model[blocks[0]].inputs.size();
    return isCarried && originOf(walk, blocks[0], slot) == model[blocks[0]].inputs[slot] ? node.inputs[slot + 1]
                                                                                         : ValueId();
}

/// For each result of a branch or a loop that is an earlier value, that value's cell.
std::vector<std::optional<Cell>> continuedCells(Walk& walk, NodeId node) {
    std::vector<std::optional<Cell>> cells;
    for (const ValueId output : walk.model[node].outputs) {
        cells.push_back(output ? walk.findCell(continuedValue(walk, output)) : std::nullopt);
    }
    return cells;
}

/// The cells from outside that the node's blocks change in place, found by following views back from each write.
Cells changedCells(Walk& walk, NodeId owner) {
    const Model& model = walk.model;
    Cells changed;
    for (const NodeId node : nodesInside(model, owner)) {
        const std::optional<std::size_t> target = walk.operatorAt(node).target;
        ValueId value = target && *target < model[node].inputs.size() ? model[node].inputs[*target] : ValueId();
        bool isDirect = true;
        for (std::uint32_t steps = model.valueLimit(); steps > 0 && value && isInside(model, value, owner); --steps) {
            const NodeId producer = model[value].producer;
            const bool isView = producer && !walk.operatorAt(producer).target &&
                                walk.operatorAt(producer).sharing != Operator::Sharing::None &&
                                !model[producer].inputs.empty();
            value = isView ? model[producer].inputs[0] : continuedValue(walk, value);
            isDirect = isDirect && !isView;
        }
        const std::optional<Cell> cell = value ? walk.findCell(value) : std::nullopt;
        if (cell && isDirect &&
            (model[value].type.kind == Type::Kind::List || model[value].type.kind == Type::Kind::Dict)) {
            // A container that changes is no longer the one that its items made, or that items were taken from.
            walk.storage.redefine(*cell, walk.storage.read(*cell));
        }
        if (cell) {
            walk.storage.collectRoots(*cell, changed);
        }
    }
    return changed;
}

/// A list whose length may change, as one value of the ONNX graph. An empty one takes its items' dtype from `hint`.
Operand asOneValue(Builder& builder, const Operand& operand, const Type& hint) {
    if (!operand.hasItems() || operand.type().kind != Type::Kind::List) {
        return operand;
    }
    const Operands items = operand.items();
    const Type item =
        items.empty() ? (hint.items.empty() ? Type::tensor(DType::Float32) : hint.items[0]) : items[0].type();
    if (items.empty() ? item.isTensor() : !items[0].isNumber()) {
        return sequenceOf(builder, operand, item.dtype == DType::Unknown ? DType::Float32 : item.dtype);
    }
    return builder.tensor(operand, items.empty() && item.kind == Type::Kind::Float ? DType::Float32 : DType::Unknown);
}

/// The declared type of the outer list that the cell holds.
Type listTypeOf(Walk& walk, NodeId owner, Cell cell) {
    for (const ValueId value : dependencies(walk.model, owner)) {
        if (walk.findCell(value) == cell) {
            return walk.model[value].type;
        }
    }
    return {};
}

Operands readChanged(Walk& walk, NodeId owner, const Cells& changed) {
    Operands operands;
    for (const Cell cell : changed) {
        const Operand operand = walk.storage.read(cell);
        operands.push_back(operand.hasItems() ? asOneValue(walk.builder, operand, listTypeOf(walk, owner, cell))
                                              : operand);
    }
    return operands;
}

/// Takes the last operands away, and gives them to the cells.
void restore(Walk& walk, const Cells& changed, Operands& operands) {
    for (std::size_t index = changed.size(); index-- > 0; operands.pop_back()) {
        walk.storage.replace(changed[index], operands.back());
    }
}

Operands joined(Operands first, const Operands& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Cells resultCells(Walk& walk, NodeId node, Operands results) {
    const std::vector<ValueId>& outputs = walk.model[node].outputs;
    for (std::size_t index = 0; index < std::min(results.size(), outputs.size()); ++index) {
        results[index] = walk.asDeclared(results[index], outputs[index]);
    }
    Cells cells = walk.cellsFor(results);
    const std::vector<std::optional<Cell>> continued = continuedCells(walk, node);
    for (std::size_t index = 0; index < std::min(cells.size(), continued.size()); ++index) {
        cells[index] = continued[index].value_or(cells[index]);
    }
    return cells;
}

bool raises(Walk& walk, GraphId block) {
    return std::ranges::any_of(walk.model[block].nodes,
                               [&](NodeId node) { return walk.operatorAt(node).name == "prim::RaiseException"; });
}

/// One side of a branch that only the run decides.
class Side {
public:
    Side(Walk& walk, NodeId node, const Cells& changed) : walk_(walk), node_(node), changed_(changed) {}

    Operands lower(GraphId block, Operands before) {
        const Storage::Region region(walk_.storage, changed_);
        restore(walk_, changed_, before);
        const std::vector<ValueId>& outputs = walk_.model[node_].outputs;
        try {
            results_ = walk_.storage.read(walk_.lowerGraph(block, {}));
        } catch (const Raised& exception) {
            raised = exception;
            return Operands(outputs.size() + changed_.size());
        }
        if (results_.size() != outputs.size()) {
            fail("it has {} results, but a branch gives {}", outputs.size(), results_.size());
        }
        walk_.builder.setSource(walk_.model, node_);
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const Type type = outputs[index] ? walk_.model[outputs[index]].type : Type();
            if (type.kind == Type::Kind::List && !type.items.empty() && type.items[0].isTensor()) {
                results_[index] = asOneValue(walk_.builder, results_[index], type);
            }
        }
        return joined(results_, readChanged(walk_, node_, changed_));
    }

    bool givesNone(std::size_t index) const { return results_[index].isNone(); }

    std::optional<Raised> raised;

private:
    Walk& walk_;
    NodeId node_;
    const Cells& changed_;
    Operands results_;
};

/// A loop that walks or builds lists, or computes only numbers, is done at export time as far as constants decide it.
bool prefersUnrolling(Walk& walk, NodeId node, const Operands& carried, const Cells& changed) {
    const auto isTensor = [](const Operand& operand) { return !operand.isNumber() && operand.type().isTensor(); };
    const auto usesList = [&](NodeId inner) {
        const std::string& name = walk.operatorAt(inner).name;
        return name == "__getitem__" || name == "append" || name == "_set_item";
    };
    return std::ranges::none_of(joined(carried, walk.storage.read(changed)), isTensor) ||
           std::ranges::any_of(nodesInside(walk.model, node), usesList);
}

/// What a loop starts with in place of a value that is not initialised.
Operand placeholder(Builder& builder, const Type& type) {
    if (!type.isTensor()) {
        return type.kind == Type::Kind::Bool ? boolean(false) : type.kind == Type::Kind::Float ? real(0) : integer(0);
    }
    const DType dtype = type.dtype == DType::Unknown ? DType::Float32 : type.dtype;
    // Of no known rank, since the body decides that.
    const Operand sizes = builder.op("Compress", {integers({1}), Operand::list({boolean(true)})});
    return reshape(builder, cast(builder, integer(0), dtype), sizes);
}

Operand carriedOperand(Builder& builder, const Operand& operand, const Type& type) {
    if (type.kind == Type::Kind::Tuple || type.kind == Type::Kind::Optional || type.kind == Type::Kind::Dict) {
        fail("a loop that only the run decides cannot carry a {}", typeText(type));
    }
    return operand.isNone() ? placeholder(builder, type) : asOneValue(builder, operand, type);
}

/// A tensor with no rows where their shape is known, which is also the result of a loop that never runs.
Operand emptyStack(Builder& builder, const Type& row) {
    std::optional<Sizes> sizes = row.fixedSizes();
    if (!sizes || row.dtype == DType::Unknown) {
        return asOneValue(builder, Operand::list({}), Type::of(Type::Kind::List, {row}));
    }
    sizes->insert(sizes->begin(), 0);
    return filledTensor(row.dtype, *sizes, 0);
}

/// Its body gets the condition too, and what it gives beyond the carried values is stacked over the iterations.
Cells lowerOnnxLoop(Walk& walk, NodeId node, GraphId body, const Operands& inputs) {
    Builder& builder = walk.builder;
    const std::vector<ValueId>& outputs = walk.model[body].outputs;
    Operands carried(inputs.begin() + 2, inputs.end());
    const std::size_t count = carried.size();
    for (std::size_t index = count + 1; index < outputs.size(); ++index) {
        carried.push_back(emptyStack(builder, walk.model[outputs[index]].type));
    }
    const auto iteration = [&](const Operand& counter, const Operands& values) {
        const Operands arguments =
            joined({builder.tensor(counter), builder.tensor(boolean(true))}, {values.begin(), values.begin() + count});
        Operands next = walk.storage.read(walk.lowerGraph(body, walk.cellsFor(arguments)));
        for (std::size_t index = count + 1; index < next.size(); ++index) {
            const Operand& stack = values[index - 1];
            next[index] = isSequence(stack) ? builder.op("SequenceInsert", {stack, next[index]})
                                            : builder.op("Concat", {stack, unsqueeze(builder, next[index], integer(0))},
                                                         {{"axis", 0}});
        }
        return next;
    };
    Operands results = builder.loop(inputs[0], orElse(inputs[1], boolean(true)), carried, iteration);
    for (Operand& result : std::span(results).subspan(count)) {
        result =
            isSequence(result) ? builder.op("ConcatFromSequence", {result}, {{"axis", 0}, {"new_axis", 1}}) : result;
    }
    return resultCells(walk, node, results);
}

} // namespace

bool isBranch(const Operator& op) {
    return op.name == "prim::If" || op.name == "onnx::If" || op.name == "onnx.If";
}

bool isLoop(const Operator& op) {
    return op.name == "prim::Loop" || op.name == "onnx::Loop" || op.name == "onnx.Loop";
}

Cells lowerBranch(Walk& walk, NodeId node, const Cells& inputs) {
    std::vector<GraphId> blocks = subgraphs(walk.model, node);
    if (blocks.size() != 2 || inputs.size() != 1) {
        fail("a branch needs one condition and two blocks");
    }
    if (walk.model[node].op == "onnx.If") {
        // MLIR's importer orders regions by their attributes' names: else_branch, then_branch.
        std::swap(blocks[0], blocks[1]);
    }
    const Operand condition = walk.storage.read(inputs[0]);
    if (condition.isConstant()) {
        return walk.lowerGraph(blocks[condition.asBool() ? 0 : 1], {});
    }
    // ONNX has no exceptions, so a check of the inputs is taken to pass.
    if (const bool firstRaises = raises(walk, blocks[0]); firstRaises || raises(walk, blocks[1])) {
        return walk.lowerGraph(blocks[firstRaises ? 1 : 0], {});
    }
    const Cells changed = changedCells(walk, node);
    const Operands before = walk.storage.read(changed);
    Side first(walk, node, changed);
    Side second(walk, node, changed);
    Operands results = walk.builder.branch(
        condition, [&] { return first.lower(blocks[0], before); }, [&] { return second.lower(blocks[1], before); });
    if (first.raised && second.raised) {
        throw Raised(*first.raised);
    }
    restore(walk, changed, results);
    for (std::size_t index = 0; index < results.size() && !first.raised && !second.raised; ++index) {
        const ValueId output = walk.model[node].outputs[index];
        if (output && walk.model[output].type.kind == Type::Kind::Optional &&
            first.givesNone(index) != second.givesNone(index) && !walk.model[output].uses.empty()) {
            fail("whether '{}' is None is known only at run time", walk.model[output].name);
        }
    }
    return resultCells(walk, node, results);
}

Cells lowerLoop(Walk& walk, NodeId node, const Cells& inputs) {
    Builder& builder = walk.builder;
    const std::vector<GraphId> blocks = subgraphs(walk.model, node);
    if (blocks.size() != 1 || inputs.size() < 2 || walk.model[blocks[0]].outputs.size() < inputs.size() - 1) {
        fail("a loop needs a trip count, a condition, and a block that gives the next condition and carried values");
    }
    const GraphId body = blocks[0];
    if (walk.operatorAt(node).name != "prim::Loop") {
        return lowerOnnxLoop(walk, node, body, walk.storage.read(inputs));
    }
    const Operand trips = walk.storage.read(inputs[0]);
    Operand condition = walk.storage.read(inputs[1]);
    // What the body only changes in place is not carried: it stays the cell that it was, which its aliases see too.
    std::vector<std::optional<Cell>> kept = continuedCells(walk, node);
    kept.resize(inputs.size() - 2);
    const auto carriedOf = [&](std::span<const Cell> all) {
        Cells cells;
        for (std::size_t index = 0; index < kept.size(); ++index) {
            if (!kept[index]) {
                cells.push_back(all[index]);
            }
        }
        return cells;
    };
    const auto withKept = [&](const Cells& cells) {
        Cells all;
        auto next = cells.begin();
        std::ranges::transform(kept, std::back_inserter(all),
                               [&](std::optional<Cell> cell) { return cell ? *cell : *next++; });
        return all;
    };
    Cells carried = carriedOf(std::span(inputs).subspan(2));
    const auto iterate = [&](const Operand& counter, Cells values) {
        values = withKept(values);
        values.insert(values.begin(), walk.storage.add(counter));
        values = walk.lowerGraph(body, values);
        condition = walk.storage.read(values[0]);
        builder.setSource(walk.model, node);
        return carriedOf(std::span(values).subspan(1));
    };
    const auto asCarried = [&](const Cells& cells) {
        const std::vector<ValueId>& parameters = walk.model[body].inputs;
        Operands operands;
        for (std::size_t index = 0; index < kept.size(); ++index) {
            if (!kept[index]) {
                const Type type = index + 1 < parameters.size() ? walk.model[parameters[index + 1]].type : Type();
                operands.push_back(carriedOperand(builder, walk.storage.read(cells[operands.size()]), type));
            }
        }
        return operands;
    };

    const Cells changed = changedCells(walk, node);
    const bool unrolls = trips.isConstant() && prefersUnrolling(walk, node, walk.storage.read(carried), changed);
    std::int64_t done = 0;
    const auto hasEnded = [&] {
        return (trips.isConstant() && done >= trips.asInt()) || (condition.isConstant() && !condition.asBool());
    };
    for (; !hasEnded() && unrolls && condition.isConstant() && done < mostUnrolledIterations; ++done) {
        carried = iterate(integer(done), carried);
    }
    if (hasEnded()) {
        return withKept(carried);
    }

    const auto iteration = [&](const Operand& counter, Operands values) {
        const Storage::Region region(walk.storage, changed);
        restore(walk, changed, values);
        const Cells next = iterate(done == 0 ? counter : add(builder, counter, integer(done)), walk.cellsFor(values));
        return joined(joined({condition}, asCarried(next)), readChanged(walk, node, changed));
    };
    const Operands initial = joined(asCarried(carried), readChanged(walk, node, changed));
    Operands results = builder.loop(done == 0 ? trips : subtract(builder, trips, integer(done)), Operand(condition),
                                    initial, iteration);
    restore(walk, changed, results);
    return resultCells(walk, node, walk.storage.read(withKept(walk.cellsFor(results))));
}

} // namespace graphloupe::aten
