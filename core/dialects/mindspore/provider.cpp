#include "core/dialects/mindspore/provider.h"

#include "core/base/error.h"
#include "core/dialects/mindspore/dialect.h"
#include "core/dialects/mindspore/rules/primitives.h"
#include "core/formats/mindspore/conventions.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

using lower::Operand;

/// What Assign writes to. A value that refers to it goes on showing what the weight was when the value was made.
struct Weight : LiveObject {
    explicit Weight(Datum initial) : contents(std::move(initial)) {}
    bool changed() const override { return wasAssigned; }

    Datum contents;
    bool wasAssigned = false;
};

/// A tuple that holds weights or closures.
struct Items : LiveObject {
    explicit Items(RunValues items) : values(std::move(items)) {}
    bool changed() const override {
        return std::ranges::any_of(values, [](const RunValue& value) { return value.live && value.live->changed(); });
    }

    RunValues values;
};

RunValues itemsOf(const RunValue& tuple) {
    if (const auto* items = dynamic_cast<const Items*>(tuple.live.get())) {
        return items->values;
    }
    RunValues values;
    for (const Datum& item : tuple.datum.items()) {
        values.push_back({item, {}, tuple.madeUp});
    }
    return values;
}

RunValue tupleOf(RunValues items, bool isList = false) {
    std::vector<Datum> data;
    std::ranges::transform(items, std::back_inserter(data), &RunValue::datum);
    const bool isLive = std::ranges::any_of(items, [](const RunValue& item) { return item.live != nullptr; });
    const bool madeUp = std::ranges::any_of(items, &RunValue::madeUp);
    return {isList ? Datum::ofList(std::move(data)) : Datum::ofTuple(std::move(data)),
            isLive ? std::make_shared<Items>(std::move(items)) : nullptr, madeUp};
}

/// Rules know only data, so within one step a handle stands for each weight and closure that they hand on.
class Handles {
public:
    Operand toOperand(const RunValue& value, bool keepsReferences) {
        if (dynamic_cast<const Items*>(value.live.get())) {
            lower::Operands items;
            for (const RunValue& item : itemsOf(value)) {
                items.push_back(toOperand(item, keepsReferences));
            }
            return Operand::tuple(std::move(items));
        }
        const auto* weight = dynamic_cast<const Weight*>(value.live.get());
        const Datum& now = weight ? weight->contents : value.datum;
        if (!value.live || !keepsReferences) {
            return now;
        }
        values_.push_back({now, value.live, value.madeUp});
        return mindspore::makeHandle(values_.size() - 1);
    }

    RunValue toValue(const Operand& operand, bool madeUp) const {
        if (const std::optional<std::size_t> index = mindspore::handleIndex(operand)) {
            return values_.at(*index);
        }
        if (values_.empty() || !operand.hasItems()) {
            return {operand.constant(), {}, madeUp};
        }
        RunValues items;
        for (const Operand& item : operand.items()) {
            items.push_back(toValue(item, madeUp));
        }
        return tupleOf(std::move(items), operand.constant().is(Datum::Kind::List));
    }

private:
    RunValues values_;
};

class PrimitiveKernel : public Kernel {
public:
    PrimitiveKernel(Host& host, const Model& model, const Node& node)
        : host_(host), op_(node.op), attributes_(node.attributes),
          declared_(node.outputs.empty() || !node.outputs[0] ? Type() : model[node.outputs[0]].type),
          resultCount_(node.outputs.size()) {
        mutates = mindspore::assignsToWeight(node);
        isRandom = mindspore::isRandom(node);
    }

    Outcome run(const KernelCall& call) override {
        // Rules read a node of a model. Even the smallest takes tens of kilobytes, so no kernel keeps one.
        Model source;
        const NodeId primitive = source.addNode(source.addGraph({}), {.op = op_, .attributes = attributes_});
        source.addResult(primitive, {}, declared_);
        Handles handles;
        lower::Operands operands;
        for (const RunValue& input : call.inputs) {
            operands.push_back(handles.toOperand(input, mindspore::handsOn(source[primitive], operands.size())));
        }
        std::vector<std::string> used;
        lower::Builder builder([&](const Model& model, NodeId node, std::span<const Datum> inputs) {
            if (std::ranges::count(used, model[node].op) == 0) {
                used.push_back(model[node].op);
            }
            return evaluate(model, node, inputs, call.seed);
        });
        const Operand result = mindspore::applyPrimitive(builder, source, primitive, std::move(operands));
        name = used.empty() ? "Graphloupe" : fmt::format("ONNX Runtime, as {}", fmt::join(used, ", "));
        if (mutates) {
            assign(call.inputs[0], result.constant());
        }
        return RunValues(resultCount_, handles.toValue(result, std::ranges::any_of(call.inputs, &RunValue::madeUp)));
    }

private:
    std::vector<Datum> evaluate(const Model& model, NodeId node, std::span<const Datum> inputs, std::uint64_t seed) {
        RunValues values;
        for (const Datum& input : inputs) {
            values.push_back(
                {input.isTensor() && !input.tensor().isLoaded() ? Datum::ofTensor(input.tensor().loaded()) : input});
        }
        const Outcome outcome = host_.loweredKernel(model, model[node], lower::opset)->run({values, seed});
        std::vector<Datum> results;
        std::ranges::transform(std::get<RunValues>(outcome), std::back_inserter(results), &RunValue::datum);
        return results;
    }

    static void assign(const RunValue& target, const Datum& value) {
        auto* weight = dynamic_cast<Weight*>(target.live.get());
        if (!weight) {
            fail("it assigns to something that is neither a weight nor an input");
        }
        weight->contents = value;
        weight->wasAssigned = true;
    }

    Host& host_;
    std::string op_;
    std::vector<Attribute> attributes_;
    Type declared_;
    std::size_t resultCount_;
};

/// A graph that an edit gave several outputs returns them as one tuple.
class GraphActivation : public Activation {
public:
    explicit GraphActivation(GraphCall call) : call_(std::move(call)) {}
    Next resume(RunValues results) override {
        Next next = call_.resume(std::move(results));
        auto* outputs = std::get_if<RunValues>(&next);
        return outputs && outputs->size() != 1 ? Next(RunValues{tupleOf(std::move(*outputs))}) : std::move(next);
    }

private:
    SingleCall call_;
};

Kernel::Outcome startCall(RunValue function, RunValues arguments) {
    while (mindspore::isTagged(function.datum, mindspore::partialTag)) {
        const RunValues parts = itemsOf(function);
        arguments.insert(arguments.begin(), parts.begin() + 2, parts.end());
        function = parts[1];
    }
    if (!function.datum.is(Datum::Kind::Graph)) {
        mindspore::failToCall(function.datum);
    }
    const auto* closure = dynamic_cast<const Closure*>(function.live.get());
    return std::make_unique<GraphActivation>(
        GraphCall{function.datum.graph(), std::move(arguments), closure ? closure->scope : nullptr});
}

class MindSporeProvider : public Provider {
public:
    explicit MindSporeProvider(Host& host) : host_(host) {}

    std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) override {
        if (node.op == mindspore::callOperator) {
            return prepareCall(model, node);
        }
        if (const Datum* constant = node.outputs.size() == 1 ? constantOf(model, node.outputs[0]) : nullptr) {
            return makeKernel("Graphloupe",
                              [&host = host_, stored = *constant, name = model[node.outputs[0]].name](
                                  const KernelCall&) { return RunValues{host.loadWeight(stored, name)}; });
        }
        return std::make_shared<PrimitiveKernel>(host_, model, node);
    }

    RunValue adopt(const Model& model, ValueId id, Datum datum) override {
        const Value& value = model[id];
        const bool isAssignable = datum.isTensor() && !value.name.empty() && value.role != Value::Role::Result;
        return {datum, isAssignable ? std::make_shared<Weight>(datum) : nullptr};
    }

    std::optional<RunValue> implicitInput(const Model& model, ValueId input) override {
        const Type& type = model[input].type;
        if (type.kind == Type::Kind::Other || type.kind == Type::Kind::None) {
            // A token, or an object of the compiler's, which has no data to give.
            const bool isToken = type.spelling.ends_with("Monad");
            return RunValue{isToken ? Datum::ofSymbol(type.spelling.starts_with("IO") ? "IO" : "U") : Datum()};
        }
        return std::nullopt;
    }

private:
    static std::shared_ptr<Kernel> prepareCall(const Model& model, const Node& node) {
        if (node.callee) {
            mindspore::checkArgumentCount(model[node.callee].name, model[node.callee].inputs.size(),
                                          node.inputs.size());
        }
        std::optional<Datum> target;
        if (const Datum* missing = node.attribute(mindspore::missingCalleeAttribute); node.callee || missing) {
            target = node.callee ? Datum::ofGraph(node.callee) : Datum::ofSymbol('@' + missing->text());
        }
        return makeKernel("Graphloupe", [target](const KernelCall& call) {
            if (target || call.inputs.empty()) {
                return startCall({target.value_or(Datum())}, {call.inputs.begin(), call.inputs.end()});
            }
            return startCall(call.inputs[0], {call.inputs.begin() + 1, call.inputs.end()});
        });
    }

    Host& host_;
};

} // namespace

std::unique_ptr<Provider> makeMindSporeProvider(Host& host) {
    return std::make_unique<MindSporeProvider>(host);
}

} // namespace graphloupe
