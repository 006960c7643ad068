#include "core/dialects/aten/rules/containers.h"
#include "core/dialects/aten/rules/rule_support.h"

#include <algorithm>
#include <cmath>

namespace graphloupe::aten {
namespace {

using lower::Entries;

/// Each swap of run-time numbers is two nodes.
constexpr std::size_t longestSortedAtRunTime = 32;

Entries::iterator entryFor(Entries& entries, const Operand& key) {
    return std::ranges::find(entries, key.constant(), &Entries::value_type::first);
}

Operand withoutItem(Builder& builder, const Operand& self, const Operand& index) {
    if (isDictionary(self)) {
        Entries entries = entriesOf(self);
        std::erase_if(entries, [&](const auto& entry) { return entry.first == index.constant(); });
        return lower::dictionaryOf(entries);
    }
    const Operand place = wrapped(builder, index, lengthOf(builder, self));
    if (isSequence(self)) {
        return builder.op("SequenceErase", {self, place});
    }
    return joinLists(builder, sliceList(builder, self, {}, place, integer(1)),
                     sliceList(builder, self, add(builder, place, integer(1)), {}, integer(1)));
}

Operand popItem(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    const Operand index = call["index"];
    const Operand fallback = call["default"];
    if (isDictionary(self) && call.operands.size() > 2) {
        if (Entries entries = entriesOf(self); entryFor(entries, index) == entries.end()) {
            return Operand::tuple({self, fallback});
        }
    }
    const Operand item = itemOf(builder, self, index);
    return Operand::tuple({withoutItem(builder, self, index), item});
}

Operand insertItem(Builder& builder, const Call& call) {
    const Operand self = call["self"];
    const Operand front =
        joinLists(builder, sliceList(builder, self, {}, call["index"], integer(1)), Operand::list({call["item"]}));
    return joinLists(builder, front, sliceList(builder, self, call["index"], {}, integer(1)));
}

Operand removeItem(Builder& builder, const Call& call) {
    const Operand list = call["self"];
    const Datum wanted = call["item"].constant();
    const std::vector<Datum>& items = list.constant().items();
    const auto found = std::ranges::find(items, wanted);
    if (found == items.end() || wanted.isTensor()) {
        fail("the list does not hold {}", datumText(wanted));
    }
    return withoutItem(builder, list, integer(found - items.begin()));
}

Operand sortedList(Builder& builder, const Call& call) {
    Operands items = call["self"].items();
    const auto isInt = [](const Operand& item) { return item.isNumber() && item.dtype() == DType::Int64; };
    const auto isOrdered = [](const Operand& item) {
        return item.isConstant() && item.isNumber() && !std::isnan(item.asFloat());
    };
    if (std::ranges::all_of(items, isOrdered)) {
        std::ranges::stable_sort(items,
                                 [&](const Operand& a, const Operand& b) { return less(builder, a, b).asBool(); });
    } else if (std::ranges::all_of(items,
                                   [](const Operand& item) { return isConstantOf(item, Datum::Kind::String); })) {
        std::ranges::stable_sort(items, {}, [](const Operand& item) { return item.constant().text(); });
    } else if (std::ranges::all_of(items, isInt) && items.size() <= longestSortedAtRunTime) {
        for (std::size_t end = 1; end < items.size(); ++end) {
            for (std::size_t index = end; index > 0; --index) {
                const Operand low = minimum(builder, items[index - 1], items[index]);
                items[index] = maximum(builder, items[index - 1], items[index]);
                items[index - 1] = low;
            }
        }
    } else {
        fail("only constants, or up to {} ints, can be sorted", longestSortedAtRunTime);
    }
    if (call["reverse"].asBool()) {
        std::ranges::reverse(items);
    }
    return Operand::list(std::move(items));
}

Operand valueOrDefault(Builder&, const Call& call) {
    Entries entries = entriesOf(call["self"]);
    const Operand fallback = call["default"];
    const auto entry = entryFor(entries, call["key"]);
    return entry == entries.end() ? fallback : entry->second;
}

Operand setDefault(Builder& builder, const Call& call) {
    const Operand value = valueOrDefault(builder, call);
    return Operand::tuple({withEntry(call["self"], call["key"], value), value});
}

Operand updated(Builder&, const Call& call) {
    Operand dictionary = call["self"];
    for (const auto& [key, value] : entriesOf(call["other"])) {
        dictionary = withEntry(dictionary, key, value);
    }
    return dictionary;
}

RuleTable containerMethods() {
    RuleTable rules;
    rules.add("pop", "self index=-1 default=None", popItem);
    rules.add("Delete", "self index", [](Builder& b, const Call& c) {
        // This throws where there is no such item.
        itemOf(b, c["self"], c["index"]);
        return withoutItem(b, c["self"], c["index"]);
    });
    rules.add("insert", "self index item", insertItem);
    rules.add("remove", "self item", removeItem);
    rules.add("clear", "self", [](Builder&, const Call& c) {
        return isDictionary(c["self"]) ? lower::dictionaryOf({}) : Operand::list({});
    });
    rules.add("reverse", "self",
              [](Builder& b, const Call& c) { return sliceList(b, c["self"], {}, {}, integer(-1)); });
    rules.add("sort sorted", "self reverse=false", sortedList);
    rules.add("copy", "self", [](Builder&, const Call& c) { return c["self"]; });
    rules.add("get", "self key default=None", valueOrDefault);
    rules.add("setdefault", "self key default", setDefault);
    rules.add("update", "self other", updated);
    return rules;
}

} // namespace

const lower::Rule* containerRule(std::string_view name) {
    static const RuleTable rules = containerMethods();
    return rules.find(name);
}

} // namespace graphloupe::aten
