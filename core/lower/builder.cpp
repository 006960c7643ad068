#include "core/lower/builder.h"

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/lower/graph_writer.h"
#include "core/lower/target.h"

namespace graphloupe::lower {
namespace {

/// Of the first tensor among the items, or else the widest that a number among them needs.
DType commonDType(const Operand& operand) {
    if (!operand.hasItems()) {
        return operand.dtype();
    }
    const Operands items = operand.items();
    DType common = items.empty() ? DType::Int64 : DType::Bool;
    for (const Operand& item : items) {
        const DType dtype = commonDType(item);
        if (!item.isNumber() && !item.hasItems()) {
            return dtype;
        }
        common = common == DType::Bool || isFloat(dtype) ? dtype : common;
    }
    return common;
}

/// Appends the numbers of a nested tuple. False where it holds anything else, or rows of unequal length.
bool collectNumbers(const Datum& datum, std::size_t depth, Sizes& sizes, std::vector<Datum>& numbers) {
    if (datum.isNumber()) {
        numbers.push_back(datum);
        return depth == sizes.size();
    }
    if (!Operand(datum).hasItems()) {
        return false;
    }
    if (depth == sizes.size() && numbers.empty()) {
        sizes.push_back(std::ssize(datum.items()));
    }
    return depth < sizes.size() && sizes[depth] == std::ssize(datum.items()) &&
           std::ranges::all_of(
               datum.items(), [&](const Datum& item) { return collectNumbers(item, depth + 1, sizes, numbers); });
}

Tensor tensorOfNumbers(DType dtype, Sizes sizes, const std::vector<Datum>& numbers) {
    const bool areIntegers = std::ranges::none_of(numbers, [](const Datum& n) { return n.is(Datum::Kind::Float); });
    if (isInteger(dtype) && areIntegers) {
        return tensorFromInts(dtype, std::move(sizes), Datum::ofList(numbers).asInts());
    }
    std::vector<double> reals = Datum::ofList(numbers).asFloats();
    for (double& number : reals) {
        number = dtype == DType::Bool ? double(number != 0) : isInteger(dtype) ? std::trunc(number) : number;
    }
    return tensorFromDoubles(dtype, std::move(sizes), reals);
}

} // namespace

Setting::Setting(std::string name, double number) : Setting(std::move(name), Datum::ofFloat(number)) {}
Setting::Setting(std::string name, const char* text) : Setting(std::move(name), Datum::ofString(text)) {}
Setting::Setting(std::string name, DType dtype) : Setting(std::move(name), static_cast<std::int64_t>(dtype)) {}
Setting::Setting(std::string name, const std::vector<std::int64_t>& numbers)
    : Setting(std::move(name), Datum::ofInts(numbers)) {}
Setting::Setting(std::string name, Datum value) : attribute{std::move(name), std::move(value)} {}

Builder::Builder(Evaluator evaluator) : evaluator_(std::move(evaluator)), writer_(std::make_unique<GraphWriter>()) {}

Builder::~Builder() = default;

void Builder::setSource(const Model& source, NodeId node) {
    writer_->setSource(source, node);
}

Operand Builder::addInput(const std::string& name, Type type) {
    return writer_->addInput(name, std::move(type));
}

Operand Builder::addWeight(const std::string& name, const Datum& tensor) {
    if (state.contains(name)) {
        const Inside inside(*writer_, writer_->model.entry);
        Operand input = addInput(name, tensor.type());
        const Tensor& initial = tensor.tensor();
        writer_->model.defineAsConstant(input.value(), writer_->current,
                                        Datum::ofTensor({initial.dtype, initial.sizes, initial.storage}));
        return input;
    }
    writer_->constant(tensor, name);
    return tensor;
}

void Builder::name(const Operand& result, const std::string& name) {
    if (result.isRuntime()) {
        writer_->suggestName(result.value(), name);
    }
}

void Builder::addOutput(const Operand& result, const std::string& name) {
    for (const auto& [itemName, item] : namedItems(result, name)) {
        addOutput(item, itemName);
    }
    if (result.isRuntime() || result.isNumber() || result.type().isTensor()) {
        const Operand output = tensor(result);
        writer_->addOutput(valueOf(output), output.type(), name);
    }
}

Model Builder::finish() {
    writer_->removeUnused();
    return writer_->model;
}

ValueId Builder::valueOf(const Operand& tensor) {
    return tensor.isNone() || tensor.isRuntime() ? tensor.value() : writer_->constant(tensor.constant());
}

Operand Builder::op(std::string_view op, const Operands& inputs, const Settings& settings) {
    return ops(op, inputs, settings, 1)[0];
}

Operands Builder::ops(std::string_view op, const Operands& inputs, const Settings& settings, std::size_t resultCount) {
    Operands tensors;
    for (const Operand& input : inputs) {
        tensors.push_back(input.isNone() ? input : tensor(input));
    }
    // Stepping has its own ways around the runtime's gaps.
    return evaluator_ ? plainNode(op, tensors, settings, resultCount)
                      : exportTarget().portableNodes(*this, op, tensors, settings, resultCount);
}

Operands Builder::plainNode(std::string_view op, const Operands& tensors, const Settings& settings,
                            std::size_t resultCount) {
    std::vector<ValueId> values;
    for (const Operand& input : tensors) {
        values.push_back(valueOf(input));
    }
    const NodeId node = writer_->addNode(op, std::move(values), settings);
    Operands results;
    std::generate_n(std::back_inserter(results), resultCount, [&] { return writer_->addResult(node, {}); });
    if (evaluator_) {
        std::vector<Datum> data;
        std::ranges::transform(tensors, std::back_inserter(data), &Operand::constant);
        data = evaluator_(writer_->model, node, data);
        return {data.begin(), data.end()};
    }
    std::vector<Type> types = inferResults(writer_->model, node, tensors);
    for (std::size_t index = 0; index < resultCount; ++index) {
        results[index] = Operand::runtime(results[index].value(), std::move(types[index]));
    }
    return results;
}

Operand Builder::tensor(const Operand& operand, DType dtype) {
    if (operand.isRuntime() || (operand.isConstant() && operand.constant().isTensor())) {
        const Operand held = operand.isNumber() ? Operand::runtime(operand.value(), operand.type()) : operand;
        dtype = dtype == DType::Unknown ? operand.dtype() : dtype;
        return dtype == held.dtype() ? held : op("Cast", {held}, {{"to", dtype}});
    }
    dtype = dtype == DType::Unknown ? commonDType(operand) : dtype;
    Sizes sizes;
    if (std::vector<Datum> numbers; operand.isConstant() && collectNumbers(operand.constant(), 0, sizes, numbers)) {
        return tensorOfNumbers(dtype, std::move(sizes), numbers);
    }
    if (!operand.hasItems()) {
        fail("expected a tensor, but found {}", datumText(operand.constant(), 40));
    }
    return stack(operand.items(), dtype);
}

Operand Builder::stack(const Operands& items, DType dtype) {
    Operands rows;
    for (const Operand& item : items) {
        const bool isLiteral = item.isConstant() && item.isNumber();
        rows.push_back(isLiteral ? tensor(Operand::list({item}), dtype)
                                 : op("Unsqueeze", {tensor(item, dtype), integers({0})}));
    }
    return rows.size() == 1 ? rows[0] : op("Concat", rows, {{"axis", 0}});
}

Operand Builder::like(const Operand& operand, const Operand& other) {
    if (other.dtype() != DType::Unknown) {
        return tensor(operand, other.dtype());
    }
    const bool isReal = operand.isConstant() && operand.constant().is(Datum::Kind::Float);
    return op("CastLike", {tensor(operand, isReal ? DType::Float64 : DType::Unknown), other});
}

Operand Builder::like(double number, const Operand& other) {
    return like(real(number), other);
}

Operand Builder::indices(const Operand& operand) {
    if (operand.isConstant()) {
        return tensor(integers(operand.asInts()));
    }
    const Operand numbers = tensor(operand, DType::Int64);
    return numbers.rank() == 1 ? numbers : op("Reshape", {numbers, integers({-1})});
}

Operand Builder::shape(const Operand& tensor) {
    if (!tensor.rank()) {
        return op("Shape", {tensor});
    }
    Operands sizes;
    for (std::int64_t axis = 0; axis < *tensor.rank(); ++axis) {
        sizes.push_back(size(tensor, integer(axis)));
    }
    return Operand::list(std::move(sizes));
}

Operand Builder::size(const Operand& tensor, const Operand& axis) {
    if (const std::optional<std::int64_t> known = axis.isConstant() ? tensor.size(axis.asInt()) : std::nullopt) {
        return integer(*known);
    }
    return op("Gather", {op("Shape", {tensor}), axis}).markedAsNumber();
}

Operand Builder::rank(const Operand& tensor) {
    return tensor.rank() ? integer(*tensor.rank()) : op("Size", {op("Shape", {tensor})}).markedAsNumber();
}

Operands Builder::branch(const Operand& condition, const std::function<Operands()>& whenTrue,
                         const std::function<Operands()>& whenFalse) {
    if (condition.isConstant()) {
        return condition.asBool() ? whenTrue() : whenFalse();
    }
    const NodeId node = writer_->addNode("If", {valueOf(tensor(condition, DType::Bool))});
    const std::array graphs{writer_->addBody(node, "then_branch"), writer_->addBody(node, "else_branch")};
    std::array<Operand, 2> results;
    for (const std::size_t side : {0, 1}) {
        const Inside inside(*writer_, graphs[side]);
        results[side] = Operand::tuple(side == 0 ? whenTrue() : whenFalse());
    }
    return joinBranches(node, graphs, results).items();
}

Operand Builder::joinBranches(NodeId node, const std::array<GraphId, 2>& graphs, std::array<Operand, 2> results) {
    if (results[0] == results[1]) {
        return results[0];
    }
    const std::size_t lead = results[0].isNone() || (results[0].isConstant() && results[1].isRuntime()) ? 1 : 0;
    const Operand model = results[lead];
    Operand& other = results[1 - lead];
    if (model.hasItems() && (other.isNone() || (other.hasItems() && other.items().size() == model.items().size()))) {
        Operands items = model.items();
        const Operands others = other.isNone() ? Operands(items.size()) : other.items();
        for (std::size_t index = 0; index < items.size(); ++index) {
            items[index] = joinBranches(node, graphs,
                                        lead == 0 ? std::array{items[index], others[index]}
                                                  : std::array{others[index], items[index]});
        }
        return model.type().kind == Type::Kind::List ? Operand::list(std::move(items))
                                                     : Operand::tuple(std::move(items));
    }
    const bool isNumber = model.isNumber() && (other.isNumber() || other.isNone());
    if (other.isNone()) {
        const DType dtype = model.dtype() == DType::Unknown ? DType::Float32 : model.dtype();
        other = filledTensor(dtype, Sizes(model.rank().value_or(0), 1), 0);
    }
    for (const std::size_t side : {0, 1}) {
        const Inside inside(*writer_, graphs[side]);
        results[side] = tensor(results[side], model.dtype());
        writer_->addOutput(valueOf(results[side]), results[side].type());
    }
    const Operand joined = writer_->addResult(node, eitherType(results[0].type(), results[1].type()));
    return isNumber ? joined.markedAsNumber() : joined;
}

Operands Builder::loop(const Operand& tripCount, const Operand& condition, const Operands& carried,
                       const std::function<Operands(const Operand&, const Operands&)>& body) {
    std::vector<ValueId> inputs{tripCount.isNone() ? ValueId() : valueOf(tensor(tripCount, DType::Int64)),
                                valueOf(tensor(condition, DType::Bool))};
    std::vector<Type> types;
    for (const Operand& initial : carried) {
        const Operand start = tensor(initial);
        inputs.push_back(valueOf(start));
        Type& type = types.emplace_back(start.type());
        type.shape = type.shape ? std::optional(Shape(type.shape->size())) : std::nullopt;
    }
    const auto marked = [&](const Operand& value, std::size_t index) {
        return carried[index].isNumber() ? value.markedAsNumber() : value;
    };
    const NodeId node = writer_->addNode("Loop", std::move(inputs));
    const Inside inside(*writer_, writer_->addBody(node, "body"));
    const Operand counter = addInput("iteration", Type::tensor(DType::Int64, Shape())).markedAsNumber();
    addInput("condition", Type::tensor(DType::Bool, Shape()));
    Operands values;
    for (std::size_t index = 0; index < carried.size(); ++index) {
        values.push_back(marked(addInput("carried", types[index]), index));
    }
    const Operands next = body(counter, values);
    if (next.size() <= carried.size()) {
        fail("the loop carries {} values, but its body gives {} results", carried.size(), next.size());
    }
    Operand goesOn = tensor(next[0], DType::Bool);
    goesOn = goesOn.rank() == 0 ? goesOn : op("Reshape", {goesOn, integers({})});
    writer_->addOutput(valueOf(goesOn), goesOn.type());
    for (std::size_t index = 0; index < carried.size(); ++index) {
        const Operand value = tensor(next[index + 1], types[index].dtype);
        if (value.rank() && values[index].rank() && value.rank() != values[index].rank()) {
            fail("a value that the loop carries changes its rank from {} to {}", *values[index].rank(), *value.rank());
        }
        writer_->addOutput(valueOf(value), types[index]);
        values[index] = marked(writer_->addResult(node, types[index]), index);
    }
    for (const Operand& each : std::span(next).subspan(carried.size() + 1)) {
        const Operand row = tensor(each);
        Type type = row.type();
        writer_->addOutput(valueOf(row), type);
        if (type.shape) {
            type.shape->insert(type.shape->begin(), Dim());
        }
        values.push_back(writer_->addResult(node, std::move(type)));
    }
    return values;
}

} // namespace graphloupe::lower
