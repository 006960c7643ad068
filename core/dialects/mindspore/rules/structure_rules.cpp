#include "core/base/error.h"
#include "core/dialects/mindspore/rules/primitives.h"
#include "core/dialects/mindspore/rules/rule_support.h"

namespace graphloupe::mindspore {
namespace {

Operand first(Builder& /*builder*/, const Call& call) {
    return call[call.parameters[0].name];
}

Operand tagged(std::string_view tag, Operands items) {
    items.insert(items.begin(), Datum::ofSymbol(std::string(tag)));
    return Operand::tuple(std::move(items));
}

Operand getItem(Builder& b, const Call& call) {
    const Operand index = call["index"];
    if (!call["items"].hasItems() || !index.isConstant()) {
        const Operand item = b.op("Gather", {call["items"], index});
        return item.rank() == 0 && !call.resultType().isTensor() ? item.markedAsNumber() : item;
    }
    const Operands items = call["items"].items();
    if (index.asInt() < -std::ssize(items) || index.asInt() >= std::ssize(items)) {
        fail("index {} is out of range for {} items", index.asInt(), items.size());
    }
    return items[positiveAxis(index.asInt(), std::ssize(items))];
}

Operand choose(Builder& b, const Operand& condition, const Operand& whenTrue, const Operand& whenFalse) {
    if (condition.isConstant()) {
        return condition.asBool() ? whenTrue : whenFalse;
    }
    if (handleIndex(whenTrue) || isTagged(whenTrue, partialTag) || isTagged(whenTrue, switchTag)) {
        return tagged(switchTag, {condition, whenTrue, whenFalse});
    }
    return b.branch(condition, [&] { return Operands{whenTrue}; }, [&] { return Operands{whenFalse}; })[0];
}

Operand switchRule(Builder& b, const Call& call) {
    return choose(b, call["condition"], call["when_true"], call["when_false"]);
}

Operand switchLayer(Builder& b, const Call& call) {
    const Operands functions = call["functions"].items();
    if (call["index"].isConstant() || functions.empty()) {
        return functions[positiveAxis(call["index"].asInt(), std::ssize(functions))];
    }
    const Operand index = b.op("Mod", {b.tensor(call["index"], DType::Int64), integer(std::ssize(functions))});
    Operand chosen = functions.back();
    for (std::int64_t place = std::ssize(functions) - 2; place >= 0; --place) {
        chosen = choose(b, b.op("Equal", {index, integer(place)}), functions[place], chosen);
    }
    return chosen;
}

Operand truth(Builder& b, const Call& call) {
    const Operand x = call["x"];
    if (x.hasItems() || x.isConstant()) {
        return Datum::ofBool(x.hasItems() ? !x.items().empty() : !x.isNone() && x.asBool());
    }
    return b.op("Reshape", {b.tensor(x, DType::Bool), integers({})}).markedAsNumber();
}

RuleFunction update(const char* op) {
    return [op](Builder& b, const Call& call) {
        return b.op(op, {call["weight"], b.like(call["value"], call["weight"])});
    };
}

Operand assign(Builder& b, const Call& call) {
    const Operand value = b.like(call["value"], call["weight"]);
    return value.type() == call["weight"].type() ? value : b.op("Expand", {value, b.shape(call["weight"])});
}

Operand shape(Builder& b, const Call& call) {
    const Operand sizes = b.shape(call["x"]);
    return sizes.hasItems() ? Operand::tuple(sizes.items()) : sizes;
}

Operand toTensor(Builder& b, const Call& call) {
    return b.tensor(call["x"], call["dtype"].isNone() ? call.resultType().dtype : dtypeOf(call["dtype"]));
}

} // namespace

void addStructureRules(RuleTable& rules) {
    rules.add("Constant", "; value", first);
    rules.add("MakeTuple make_tuple", "items...",
              [](Builder&, const Call& call) { return Operand::tuple(call.operands); });
    rules.add("MakeList make_list", "items...",
              [](Builder&, const Call& call) { return Operand::list(call.operands); });
    rules.add("TupleGetItem tuple_getitem ListGetItem list_getitem", "items index", getItem);
    rules.add("Depend depend", "x ~after", first);
    rules.add("Load", "weight ~state", first);
    rules.add("UpdateState", "~state after...", [](Builder&, const Call&) { return Operand(Datum::ofSymbol("U")); });
    rules.add("StopGradient stop_gradient TensorMove Identity identity", "x", first);
    rules.add("Assign", "weight value", assign);
    rules.add("AssignAdd", "weight value", update("Add"));
    rules.add("AssignSub", "weight value", update("Sub"));

    rules.add("Switch switch", "condition when_true when_false", switchRule);
    rules.add("SwitchLayer switch_layer", "index functions", switchLayer);
    rules.add("Partial partial", "~function arguments...",
              [](Builder&, const Call& call) { return tagged(partialTag, call.operands); });
    rules.add("Cond", "x ~is_while=false", truth);

    rules.add("Shape", "x", shape);
    rules.add("TensorShape DynamicShape", "x", sameAs("Shape"));
    rules.add("Rank", "x", [](Builder& b, const Call& call) { return b.rank(call["x"]); });
    rules.add("TupleToTensor ScalarToTensor", "x dtype=None", toTensor);
    rules.add("TensorToScalar", "x",
              [](Builder& b, const Call& call) { return b.op("Reshape", {call["x"], integers({})}).markedAsNumber(); });
}

} // namespace graphloupe::mindspore
