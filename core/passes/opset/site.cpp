#include "core/passes/opset/site.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/node_inference.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/schemas.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <numeric>

namespace graphloupe::passes::opset {

Sizes countFrom(std::int64_t first, std::int64_t end) {
    Sizes numbers(std::max<std::int64_t>(end - first, 0));
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

Site::Site(Conversion& conversion, NodeId id, std::int64_t opset)
    : version(opset), conversion_(conversion), model_(conversion.model), id_(id), results_(node().outputs),
      stem_(output(0) ? model_[output(0)].name : node().op) {}

ValueId Site::input(std::size_t slot) const {
    return slot < node().inputs.size() ? node().inputs[slot] : ValueId();
}

ValueId Site::output(std::size_t slot) const {
    return slot < node().outputs.size() ? node().outputs[slot] : ValueId();
}

void Site::setInput(std::size_t slot, ValueId value) {
    conversion_.released.push_back(input(slot));
    model_.setInput(id_, slot, value);
}

void Site::keepInputs(std::size_t count) {
    if (Values inputs = node().inputs; inputs.size() > count) {
        std::ranges::copy(inputs, std::back_inserter(conversion_.released));
        inputs.resize(count);
        model_.setInputs(id_, std::move(inputs));
    }
}

void Site::keepOutputs(std::size_t count) {
    while (node().outputs.size() > count) {
        if (const ValueId last = node().outputs.back()) {
            if (!model_[last].uses.empty() || model_.annex.needs(last)) {
                fail("its result {} has no equivalent in that opset", describe(last));
            }
            model_.removeValue(last);
        }
        model_.edit(id_).outputs.pop_back();
    }
}

Datum Site::attribute(std::string_view name) const {
    const Attribute* found = node().findAttribute(name);
    if (found && !found->reference.empty()) {
        fail("its attribute {} comes from the call of its function", name);
    }
    return found ? found->value : Datum();
}

std::int64_t Site::integer(std::string_view name, std::int64_t absent) const {
    return has(name) ? attribute(name).asInt() : absent;
}

double Site::real(std::string_view name, double absent) const {
    return has(name) ? attribute(name).asFloat() : absent;
}

std::string Site::text(std::string_view name, std::string absent) const {
    return has(name) ? std::string(attribute(name).text()) : std::move(absent);
}

void Site::set(std::string_view name, Datum value) {
    drop(name);
    model_.edit(id_).setAttribute(name, std::move(value));
}

void Site::drop(std::string_view name) {
    std::erase_if(model_.edit(id_).attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

Datum Site::take(std::string_view name) {
    Datum value = attribute(name);
    drop(name);
    return value;
}

const inference::Facts& Site::factsOf(ValueId value) const {
    const auto [entry, isNew] = conversion_.facts.try_emplace(value);
    if (isNew && value) {
        const Datum* data = constantOf(model_, value);
        entry->second = data && !data->isNone() ? inference::factsOfConstant(*data)
                                                : inference::Facts{conversion_.shapes.typeOf(value)};
    }
    return entry->second;
}

std::string Site::describe(ValueId value) const {
    return value ? fmt::format("'{}'", printable(model_[value].name)) : "an input that is left out";
}

std::optional<Tensor> Site::known(ValueId value) const {
    const inference::Facts& facts = factsOf(value);
    if (facts.constant) {
        return facts.constant->isMissing() ? std::nullopt : facts.constant;
    }
    const std::optional<Sizes> sizes = facts.type.fixedSizes();
    if (!sizes || !(isInteger(facts.type.dtype) || isFloat(facts.type.dtype))) {
        return std::nullopt;
    }
    Sizes numbers;
    for (const inference::Element& element : facts.contents.value_or(inference::Contents())) {
        if (element.numerator.number() && element.denominator == 1) {
            numbers.push_back(*element.numerator.number());
        }
    }
    if (std::ssize(numbers) != elementCount(*sizes)) {
        return std::nullopt;
    }
    return tensorFromInts(facts.type.dtype, *sizes, numbers);
}

std::optional<std::int64_t> Site::knownSize(ValueId value, std::int64_t axis) const {
    const Shape shape = typeOf(value).shape.value_or(Shape());
    const std::int64_t place = axis < 0 ? axis + std::ssize(shape) : axis;
    const bool isKnown = place >= 0 && place < std::ssize(shape) && shape[place].isFixed();
    return isKnown ? std::optional(shape[place].size) : std::nullopt;
}

DType Site::dtype(ValueId value) const {
    if (typeOf(value).dtype == DType::Unknown) {
        fail("the dtype of {} is not known", describe(value));
    }
    return typeOf(value).dtype;
}

std::int64_t Site::rank(ValueId value) const {
    const std::optional<Shape>& shape = typeOf(value).shape;
    if (!shape) {
        fail("the rank of {} is not known", describe(value));
    }
    return std::ssize(*shape);
}

Tensor Site::constantInput(std::size_t slot) const {
    std::optional<Tensor> tensor = known(input(slot));
    if (!tensor) {
        const OperatorSchema* schema = findSchema(node().op, "", version);
        const PortSchema* port = schema ? schema->input(slot) : nullptr;
        fail("its {} must be a constant there, and {} is not one", port ? port->name : "input", describe(input(slot)));
    }
    return std::move(*tensor);
}

ValueId Site::newValue(std::string_view suffix) {
    return model_.addUndefined(node().graph, conversion_.names.forValue(fmt::format("{}_{}", stem_, suffix)));
}

ValueId Site::constant(const Tensor& tensor) {
    if (!mayAddInitializers()) {
        return add("Constant", {}, {{"value", Datum::ofTensor(tensor)}}, std::max(target(), commonOpset));
    }
    const ValueId value = newValue("constant");
    defineInitializer(value, tensor);
    conversion_.released.push_back(value);
    return value;
}

bool Site::mayAddInitializers() const {
    return model_[node().graph].owner || node().graph == mainGraph(model_);
}

void Site::defineInitializer(ValueId value, const Tensor& tensor) {
    model_.dialect().allowPlainWeights(model_);
    model_.edit(value).type = tensor.type();
    model_.defineAsConstant(value, node().graph, Datum::ofTensor(tensor));
}

void Site::replaceByConstant(const Tensor& tensor) {
    if (!mayAddInitializers()) {
        return replaceBy({constant(tensor)});
    }
    const ValueId result = output(0);
    model_.undefine(result);
    defineInitializer(result, tensor);
    keepInputs(0);
    isReplaced_ = true;
}

ValueId Site::ints(const Sizes& numbers) {
    return constant(tensorFromInts(DType::Int64, {std::ssize(numbers)}, numbers));
}

ValueId Site::scalar(DType dtype, double number) {
    return constant(tensorFromDoubles(dtype, {}, {&number, 1}));
}

std::vector<inference::Facts> Site::inferResults(NodeId id, std::int64_t opset) const {
    inference::NodeView view{model_, model_[id], opset, {}, conversion_.symbols};
    for (const ValueId operand : view.node.inputs) {
        view.inputs.push_back(operand ? &factsOf(operand) : nullptr);
    }
    return inferOperator(view, registeredSchema(view.node.op, "", opset), {});
}

void Site::followElements() {
    const Type type = typeOf(output(0));
    if (!type.fixedSizes() || type.shape->size() > 1 || !subgraphs(model_, id_).empty() ||
        !std::ranges::all_of(node().attributes, &std::string::empty, &Attribute::reference)) {
        return;
    }
    try {
        if (inference::Facts first = inferResults(id_, version).at(0); first.type == type) {
            conversion_.facts[output(0)] = std::move(first);
        }
    } catch (const std::runtime_error&) {
        // The inputs need not fit in a branch that is never taken.
        return;
    }
}

Values Site::addWithResults(Node added, std::size_t count, std::int64_t opset) {
    added.name = node().name.empty() ? "" : conversion_.names.forNode(node().name + "_" + added.op);
    added.scope = node().scope;
    added.origin = node().origin;
    added.metadata = node().metadata;
    while (added.outputs.size() < count) {
        added.outputs.push_back(newValue(added.op));
    }
    const NodeId id = model_.addNode(node().graph, std::move(added));
    added_.push_back({id, opset});
    std::vector<inference::Facts> results = inferResults(id, opset);
    for (std::size_t slot = 0; slot < count; ++slot) {
        conversion_.facts[model_[id].outputs[slot]] = std::move(results[slot]);
    }
    return model_[id].outputs;
}

ValueId Site::add(std::string op, Values inputs, Attributes attributes, std::int64_t opset) {
    return addWithResults({.op = std::move(op), .attributes = std::move(attributes), .inputs = std::move(inputs)}, 1,
                          opset)[0];
}

ValueId Site::cast(ValueId value, DType to) {
    return typeOf(value).dtype == to ? value : add("Cast", {value}, {intAttribute("to", static_cast<int>(to))});
}

ValueId Site::size(ValueId value, std::int64_t axis) {
    if (const std::optional<std::int64_t> number = knownSize(value, axis)) {
        return ints({*number});
    }
    const ValueId shape = add("Shape", {value});
    const ValueId start = ints({axis});
    return add("Slice", {shape, start, ints({axis == -1 ? INT64_MAX : axis + 1})});
}

ValueId Site::withTrailingAxes(ValueId value, std::int64_t count) {
    return count > 0 ? add("Unsqueeze", {value, ints(countFrom(-count, 0))}) : value;
}

void Site::replaceBy(Values results) {
    const Values originals = node().outputs;
    std::set<ValueId> taken;
    for (std::size_t slot = 0; slot < originals.size(); ++slot) {
        ValueId& result = results.at(slot);
        const bool isOurs = result && std::ranges::count(added_, model_[result].producer, &Added::node) > 0;
        if (originals[slot] && !(isOurs && taken.insert(result).second)) {
            result = add("Identity", {result});
        }
    }
    NodeId heir;
    for (std::size_t slot = 0; slot < originals.size(); ++slot) {
        if (const ValueId original = originals[slot]) {
            heir = heir ? heir : model_[results[slot]].producer;
            model_.undefine(original);
            edits::replaceResult(model_, results[slot], original);
            for (const Use use : std::vector(model_[results[slot]].uses)) {
                model_.redirect(use, original);
            }
            model_.removeValue(results[slot]);
        }
    }
    // The node that does the same job takes the name, or else the one that gives the result.
    const auto alike =
        std::ranges::find_if(added_, [&](const Added& added) { return model_[added.node].op == node().op; });
    if (heir = alike != added_.end() ? alike->node : heir; heir) {
        model_.edit(heir).name = node().name;
        model_.edit(heir).residue = node().residue;
    }
    keepInputs(0);
    isReplaced_ = true;
}

} // namespace graphloupe::passes::opset
