#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_names.h"

namespace graphloupe::aten {
namespace {

using lower::Entries;

std::string textOf(const Operand& operand) {
    return operand.isNumber() ? std::to_string(operand.asInt()) : operand.constant().text();
}

Operand format(Builder&, const Call& call) {
    std::string text = textOf(call["self"]);
    for (std::size_t next = 1, at = text.find("{}"); next < call.operands.size() && at != text.npos; ++next) {
        const std::string part = textOf(call.operands[next]);
        at = text.replace(at, 2, part).find("{}", at + part.size());
    }
    return Datum::ofString(std::move(text));
}

Entries::iterator findEntry(Entries& entries, const Operand& key) {
    return std::ranges::find(entries, key.constant(), &Entries::value_type::first);
}

/// The list of what `pick` makes of each key and value.
RuleFunction entriesRule(Operand (*pick)(const Operand&, const Operand&)) {
    return [pick](Builder&, const Call& call) {
        Operands items;
        for (const auto& [key, value] : entriesOf(call["self"])) {
            items.push_back(pick(key, value));
        }
        return Operand::list(std::move(items));
    };
}

Operand makeDictionary(Builder&, const Call& call) {
    // MLIR lists the keys and then the values; TorchScript alternates them.
    const bool alternates = !spellsAsMlir(call.model);
    const std::size_t count = call.operands.size() / 2;
    Operand dictionary = lower::dictionaryOf({});
    for (std::size_t i = 0; i < count; ++i) {
        dictionary = withEntry(dictionary, call.operands[alternates ? 2 * i : i],
                               call.operands[alternates ? 2 * i + 1 : count + i]);
    }
    return dictionary;
}

std::size_t checkedIndex(const Operand& index, std::size_t count) {
    const std::int64_t position = index.asInt() < 0 ? index.asInt() + static_cast<std::int64_t>(count) : index.asInt();
    if (position < 0 || static_cast<std::size_t>(position) >= count) {
        fail("a list of {} items has no item {}", count, index.asInt());
    }
    return position;
}

bool holdsTensors(const Operand& list) {
    return isSequence(list) || (list.hasItems() && !std::ranges::all_of(list.items(), &Operand::isNumber));
}

/// A list of numbers as a tensor in which floats keep their 64 bits.
Operand numbersOf(Builder& builder, const Operand& list) {
    const auto isReal = [](const Operand& item) { return isFloat(item.dtype()); };
    const bool hasFloats = list.hasItems() && std::ranges::any_of(list.items(), isReal);
    return builder.tensor(list, hasFloats ? DType::Float64 : DType::Unknown);
}

/// For a sequence of this dtype.
Operand checkedItem(const Operand& item, DType dtype) {
    const bool fits = item.dtype() == dtype || item.dtype() == DType::Unknown || dtype == DType::Unknown;
    if (!fits || item.isNumber() || (!item.isRuntime() && !item.type().isTensor()) || isSequence(item)) {
        fail("where only the run knows a list's length or an index, the list must hold numbers, or tensors of one "
             "dtype");
    }
    return item;
}

Operand insertedInto(Builder& builder, const Operand& sequence, const Operand& item, const Operand& index = {}) {
    const std::vector<Type> held = sequence.type().items;
    Operands inputs{sequence, checkedItem(item, held.empty() ? DType::Unknown : held[0].dtype), index};
    inputs.resize(index.isNone() ? 2 : 3);
    return builder.op("SequenceInsert", inputs);
}

Operand unpack(Builder& builder, const Call& call) {
    Operands items;
    for (std::int64_t index = 0; index < std::ssize(call.node.outputs); ++index) {
        items.push_back(itemOf(builder, call["self"], integer(index)));
    }
    if (call["self"].hasItems() && call["self"].items().size() != items.size()) {
        fail("it unpacks {} items, but there are {}", items.size(), call["self"].items().size());
    }
    return items.size() == 1 ? items[0] : Operand::tuple(std::move(items));
}

Operand setItem(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    if (isDictionary(self)) {
        return withEntry(self, call["index"], call["item"]);
    }
    if (self.hasItems() && call["index"].isConstant()) {
        Operands items = self.items();
        items[checkedIndex(call["index"], items.size())] = call["item"];
        return Operand::list(std::move(items));
    }
    const Operand index = wrapped(builder, call["index"], lengthOf(builder, self));
    if (holdsTensors(self)) {
        const Operand shorter = builder.op("SequenceErase", {sequenceOf(builder, self), index});
        return insertedInto(builder, shorter, call["item"], index);
    }
    return where(builder, equal(builder, range(builder, lengthOf(builder, self)), index), call["item"],
                 numbersOf(builder, self));
}

Operand contains(Builder& builder, const Call& call) {
    if (isDictionary(call["self"])) {
        Entries entries = entriesOf(call["self"]);
        return boolean(findEntry(entries, call["item"]) != entries.end());
    }
    const Operand wanted = call["item"];
    if (!wanted.isNumber() || holdsTensors(call["self"])) {
        const Operands items = call["self"].items();
        const auto isText = [](const Operand& item) { return isConstantOf(item, Datum::Kind::String); };
        if (!isText(wanted) || !std::ranges::all_of(items, isText)) {
            fail("only numbers and constant strings can be looked for in a list");
        }
        return boolean(std::ranges::find(items, wanted) != items.end());
    }
    if (call["self"].isConstant() && wanted.isConstant()) {
        return boolean(std::ranges::any_of(call["self"].items(),
                                           [&](const Operand& item) { return equal(builder, item, wanted).asBool(); }));
    }
    const Operand matches = cast(builder, equal(builder, numbersOf(builder, call["self"]), wanted), DType::Int64);
    return less(builder, integer(0), reduce(builder, "ReduceSum", matches, {}, boolean(false)).markedAsNumber());
}

Operand field(Builder&, const Call& call) {
    const Datum name = call["name"].constant();
    if (!isConstantOf(call["self"], Datum::Kind::Object)) {
        fail("the dump does not hold the module's '{}': export the archive, or the frozen graph",
             printable(name.text()));
    }
    const Datum object = call["self"].constant();
    const auto key = std::ranges::find(object.keys(), name);
    if (key == object.keys().end()) {
        fail("the module has no '{}'", printable(name.text()));
    }
    return object.items()[key - object.keys().begin()];
}

RuleFunction always(Operand result) {
    return [result = std::move(result)](Builder&, const Call&) { return result; };
}

void addLanguageRules(RuleTable& rules) {
    rules.add("prim::GetAttr", "self ; name", field);
    rules.add("__derive_index", "index start step",
              [](Builder& b, const Call& c) { return add(b, c["start"], multiply(b, c["index"], c["step"])); });
    rules.add("__range_length", "low high step", [](Builder& b, const Call& c) {
        const Operand negated = floorDivide(b, subtract(b, c["low"], c["high"]), c["step"]);
        return maximum(b, subtract(b, integer(0), negated), integer(0));
    });

    rules.add("torch.sym_ite", "condition first second",
              [](Builder& b, const Call& c) { return where(b, c["condition"], c["first"], c["second"]); });
    rules.add("torch.sym_sum", "numbers", [](Builder& b, const Call& c) {
        Operand total = integer(0);
        for (const Operand& number : c["numbers"].items()) {
            total = add(b, total, number);
        }
        return total;
    });
    rules.add("operator.pos", "self", [](Builder&, const Call& c) { return c["self"]; });
    rules.add("format", "self items...", format);
    rules.add("str", "self", [](Builder&, const Call& c) { return Operand(Datum::ofString(textOf(c["self"]))); });
    rules.add("torch.bind_symbolic_shape torch.symbolic_int", "", always({}));
    rules.add("prim::device prim::type", "", always(Datum::ofString("cpu")));
    rules.add("prim::layout", "", always(integer(0)));
    rules.add("prim::is_cuda prim::is_nested prim::requires_grad is_grad_enabled is_autocast_enabled", "",
              always(boolean(false)));
}

} // namespace

Operand withEntry(const Operand& dictionary, const Operand& key, const Operand& value) {
    Entries entries = entriesOf(dictionary);
    const auto entry = findEntry(entries, key);
    (entry == entries.end() ? entries.emplace_back() : *entry) = {key.constant(), value};
    return lower::dictionaryOf(entries);
}

bool isSequence(const Operand& operand) {
    return operand.isRuntime() && operand.type().kind == Type::Kind::List;
}

bool hasOutputPerItem(const Model& model, const Node& node) {
    const Type::Kind kind =
        node.outputs.size() == 1 && node.outputs[0] ? model[node.outputs[0]].type.kind : Type::Kind::Tensor;
    return spellsAsFx(model) && !node.outputs.empty() && !node.op.starts_with("prim::") && kind != Type::Kind::List &&
           kind != Type::Kind::Tuple;
}

bool isList(const Call& call, std::size_t input) {
    return input < call.operands.size() &&
           (call.operands[input].hasItems() || isSequence(call.operands[input]) ||
            (call.node.inputs[input] && call.model[call.node.inputs[input]].type.kind == Type::Kind::List));
}

Operand sequenceOf(Builder& builder, const Operand& list, DType itemDType) {
    if (!list.hasItems()) {
        return list;
    }
    const Operands items = list.items();
    for (const Operand& item : items) {
        checkedItem(item, items[0].dtype());
    }
    return items.empty() ? builder.op("SequenceEmpty", {}, {{"dtype", itemDType}})
                         : builder.op("SequenceConstruct", items);
}

Operand itemOf(Builder& builder, const Operand& container, const Operand& index) {
    if (isDictionary(container)) {
        Entries entries = entriesOf(container);
        const auto entry = findEntry(entries, index);
        if (entry == entries.end()) {
            fail("the dictionary has no key {}", datumText(index.constant()));
        }
        return entry->second;
    }
    if (container.hasItems() && index.isConstant()) {
        const Operands items = container.items();
        return items[checkedIndex(index, items.size())];
    }
    return holdsTensors(container) ? builder.op("SequenceAt", {sequenceOf(builder, container), index})
                                   : builder.op("Gather", {numbersOf(builder, container), index}).markedAsNumber();
}

Operand lengthOf(Builder& builder, const Operand& container) {
    if (isConstantOf(container, Datum::Kind::String)) {
        return integer(std::ssize(container.constant().text()));
    }
    if (isDictionary(container)) {
        return integer(std::ssize(entriesOf(container)));
    }
    if (container.hasItems()) {
        return integer(std::ssize(container.items()));
    }
    return isSequence(container) ? builder.op("SequenceLength", {container}).markedAsNumber()
                                 : builder.size(container, integer(0));
}

Operand joinLists(Builder& builder, const Operand& first, const Operand& second) {
    if (first.hasItems() && second.hasItems()) {
        Operands items = first.items();
        std::ranges::copy(second.items(), std::back_inserter(items));
        return Operand::list(std::move(items));
    }
    if (first.hasItems() && first.items().empty()) {
        return second;
    }
    if (!holdsTensors(first) && !holdsTensors(second)) {
        const DType dtype = (first.hasItems() ? second : first).dtype();
        return builder.op("Concat", {builder.tensor(first, dtype), builder.tensor(second, dtype)}, {{"axis", 0}});
    }
    Operand sequence = sequenceOf(builder, first);
    for (const Operand& item : second.items()) {
        sequence = insertedInto(builder, sequence, item);
    }
    return sequence;
}

Operand listsAreEqual(Builder& builder, const Operand& first, const Operand& second) {
    const auto isComparable = [](const Operand& item) {
        return item.isNumber() || isConstantOf(item, Datum::Kind::String);
    };
    for (const Operand& list : {first, second}) {
        if (isSequence(list) || (list.hasItems() && !std::ranges::all_of(list.items(), isComparable))) {
            fail("only lists of numbers or strings can be compared");
        }
    }
    return choose(
        builder, equal(builder, lengthOf(builder, first), lengthOf(builder, second)),
        [&] {
            if (first.isConstant() && second.isConstant()) {
                return boolean(
                    std::ranges::equal(first.items(), second.items(), [&](const Operand& a, const Operand& b) {
                        return a.isNumber() ? equal(builder, a, b).asBool() : a == b;
                    }));
            }
            const Operand same =
                cast(builder, equal(builder, numbersOf(builder, first), numbersOf(builder, second)), DType::Int64);
            return equal(builder, reduce(builder, "ReduceSum", same, {}, boolean(false)).markedAsNumber(),
                         lengthOf(builder, first));
        },
        [] { return boolean(false); });
}

Operand sliceList(Builder& builder, const Operand& list, const Operand& start, const Operand& end,
                  const Operand& step) {
    const bool goesBack = step.isConstant() && step.asInt() < 0;
    const Operand first = orElse(start, integer(goesBack ? -1 : 0));
    const Operand last = orElse(end, integer(goesBack ? INT64_MIN + 1 : INT64_MAX));
    if (!holdsTensors(list) && !(list.hasItems() && first.isConstant() && last.isConstant() && step.isConstant())) {
        return slice(builder, numbersOf(builder, list), integer(0), first, last, step);
    }
    const Operands items = list.items();
    const std::int64_t count = std::ssize(items);
    const auto bounded = [&](std::int64_t index) {
        return std::clamp<std::int64_t>(index < 0 ? index + count : index, goesBack ? -1 : 0,
                                        goesBack ? count - 1 : count);
    };
    const std::int64_t stride = std::clamp(step.asInt(), -count - 1, count + 1);
    Operands sliced;
    for (std::int64_t i = bounded(first.asInt()); (bounded(last.asInt()) - i) * stride > 0; i += stride) {
        sliced.push_back(items[i]);
    }
    return Operand::list(std::move(sliced));
}

void addContainerRules(RuleTable& rules) {
    rules.add("prim::ListConstruct", "", [](Builder&, const Call& c) { return Operand::list(c.operands); });
    rules.add("prim::TupleConstruct", "", [](Builder&, const Call& c) { return Operand::tuple(c.operands); });
    rules.add("prim::DictConstruct", "", makeDictionary);
    rules.add("prim::ListUnpack prim::TupleUnpack", "self", unpack);
    rules.add("__getitem__ prim::TupleIndex", "self index", [](Builder& b, const Call& c) {
        if (spellsAsFx(c.model) && !isList(c, 0)) {
            fail("Python's indexing of a tensor has no rule; torch.export turns it into ATen operators");
        }
        return itemOf(b, c["self"], c["index"]);
    });
    rules.add("dict", "", [](Builder&, const Call& c) {
        return c.operands.empty() ? lower::dictionaryOf({}) : lower::dictionaryOf(entriesOf(c.operands[0]));
    });
    rules.add("keys", "self", entriesRule([](const Operand& key, const Operand&) { return key; }));
    rules.add("values", "self", entriesRule([](const Operand&, const Operand& value) { return value; }));
    rules.add("items", "self",
              entriesRule([](const Operand& key, const Operand& value) { return Operand::tuple({key, value}); }));
    rules.add("_set_item", "self index item", setItem);
    rules.add("__contains__", "self item", contains);
    rules.add("len", "self", [](Builder& b, const Call& c) { return lengthOf(b, c["self"]); });
    rules.add("append", "self item",
              [](Builder& b, const Call& c) { return joinLists(b, c["self"], Operand::list({c["item"]})); });
    rules.add("extend", "self other", [](Builder& b, const Call& c) { return joinLists(b, c["self"], c["other"]); });
    addLanguageRules(rules);
}

} // namespace graphloupe::aten
