#include "core/dialects/aten/rules/containers.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/lower/frontend.h"
#include "core/lower/graph_writer.h"

#include <algorithm>

namespace graphloupe::aten {
namespace {

/// The inputs of an operator on containers: first those that it looks into, then indices or keys, then items.
struct ContainerInputs {
    std::string_view operators;
    std::size_t containers = 0;
    std::size_t indices = 0;
};

constexpr ContainerInputs containerOperators[] = {
    {"prim::ListConstruct prim::TupleConstruct prim::DictConstruct", 0, 0},
    {"prim::ListUnpack prim::TupleUnpack append clear copy dict items keys len list reverse sort sorted values", 1, 0},
    {"Delete __contains__ __getitem__ _set_item get insert pop prim::TupleIndex remove select setdefault", 1, 1},
    {"slice", 1, 3},
    {"add extend mul update", 2, 0},
};

bool isContainer(const Storage& storage, const Operand& held) {
    return held.hasItems() || storage.holds(held, Storage::Kind::Container);
}

/// The inputs with references for the items, so that a rule hands on the very objects. Nothing where only the run
/// knows a length or an index.
std::optional<Operands> withReferences(Storage& storage, const ContainerInputs& kinds, const Operator& op,
                                       Operands inputs) {
    const bool onlyStores = isAmong(op.name, "prim::ListConstruct prim::TupleConstruct append");
    for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
        Operand& input = inputs[slot];
        if (slot < kinds.containers && input.object()) {
            input = storage.contentOf(*input.object());
            if (!input.hasItems()) {
                return std::nullopt;
            }
        } else if (slot >= kinds.containers && slot < kinds.containers + kinds.indices && !input.isConstant()) {
            return std::nullopt;
        } else if (!onlyStores && storage.holds(input, Storage::Kind::Unknown)) {
            // It may be a key, and reading it says why that cannot be.
            storage.read(input);
        }
    }
    return inputs;
}

Operands lowerOnContainers(Walk& walk, NodeId node, const ContainerInputs& kinds, const lower::Rule& rule,
                           const Operands& inputs) {
    Storage& storage = walk.storage;
    const Operator& op = walk.operatorAt(node);
    const std::vector<ValueId>& outputs = walk.model[node].outputs;
    const std::optional<Operands> references = withReferences(storage, kinds, op, inputs);
    const auto contents = [&] {
        const Operand all = Operand::tuple(inputs);
        return (op.name == "len" ? storage.peek(all) : storage.read(all)).items();
    };
    Operand result = rule.apply(walk.builder, walk.model, node, references ? *references : contents());
    const auto hold = [&](const Operand& operand, const Type& declared) {
        if (!references) {
            // Any of the tensors that went in may be the one that comes out.
            return storage.add(operand, declared, storage.provenanceOf(inputs));
        }
        const bool isNew = isDictionary(operand) || operand.type().kind == Type::Kind::List;
        return isNew ? storage.addObject(Storage::Kind::Container, {operand}) : operand;
    };

    const bool givesItem = isAmong(op.name, "pop setdefault");
    if (op.target || givesItem || isAmong(op.name, "Delete clear insert remove reverse sort update")) {
        if (inputs.empty() || !storage.holds(inputs[0], Storage::Kind::Container)) {
            fail("it needs a list or a dictionary to change");
        }
        const Operand changed = hold(givesItem ? result.items()[0] : result, Type::of(Type::Kind::List));
        storage.change(*inputs[0].object(), storage.contentOf(changed.object().value()),
                       lower::nodeText(walk.model, node));
        if (!givesItem) {
            return Operands(outputs.size(), inputs[0]);
        }
        result = result.items()[1];
    }
    Operands results = walk.resultsOf(node, result);
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = hold(results[index], walk.declaredType(outputs[index]));
    }
    return results;
}

bool isPrintable(const Operand& held) {
    return isConstantOf(held, Datum::Kind::String) || isConstantOf(held, Datum::Kind::Int);
}

Operand shownText(const Storage& storage, const Operand& held) {
    const Operand& text = storage.holds(held, Storage::Kind::Unknown) ? storage[*held.object()].state.content : held;
    return isPrintable(text) ? text : Datum::ofString("<?>");
}

/// A string with parts that only the run knows can still be printed or raised.
Operand lowerText(Walk& walk, NodeId node, const Operands& inputs) {
    Operands parts;
    std::ranges::transform(inputs, std::back_inserter(parts),
                           [&](const Operand& held) { return shownText(walk.storage, held); });
    Operand text = walk.operatorAt(node).rule->apply(walk.builder, walk.model, node, parts);
    if (std::ranges::all_of(inputs, isPrintable)) {
        return text;
    }
    return walk.storage.addObject(
        Storage::Kind::Unknown,
        {text, fmt::format("a string must be made of constant strings and integers, but {} makes {}",
                           lower::nodeText(walk.model, node), datumText(text.constant()))});
}

Operand isSameObject(Walk& walk, NodeId node, const Operand& first, const Operand& second) {
    Storage& storage = walk.storage;
    const auto isObject = [&](const Operand& held) {
        return storage.holds(held, Storage::Kind::Tensor) || storage.holds(held, Storage::Kind::Container);
    };
    if (isObject(first) && isObject(second)) {
        const Storage::Id one = *first.object();
        const Storage::Id other = *second.object();
        const auto bothMayBelongTo = [&](Storage::Owner owner) {
            return one != other && storage.mayBelongTo(one, owner) && storage.mayBelongTo(other, owner);
        };
        if ((one != other && storage.mayBeSame(one, other)) || bothMayBelongTo(Storage::Owner::Model)) {
            fail("whether these are the same object is known only at run time");
        }
        if (bothMayBelongTo(Storage::Owner::Caller)) {
            walk.builder.writer().note(Severity::Note,
                                       fmt::format("at {}, the export takes no two inputs to be the same object",
                                                   lower::nodeText(walk.model, node)));
        }
        return boolean(one == other);
    }
    const Operand a = isObject(first) ? first : storage.peek(first);
    const Operand b = isObject(second) ? second : storage.peek(second);
    if (a.isNumber() && b.isNumber() && !isFloat(a.dtype()) && a.dtype() == b.dtype()) {
        return equal(walk.builder, a, b);
    }
    if (!a.isNone() && !b.isNone()) {
        fail("`is` has a rule only for None, bools, ints, tensors, lists and dictionaries");
    }
    return boolean(a.isNone() && b.isNone());
}

} // namespace

std::string messageOf(const Storage& storage, const Operand& held) {
    return datumText(shownText(storage, held).constant());
}

std::optional<Operands> lowerOnObjects(Walk& walk, NodeId node, const Operands& inputs) {
    const Operator& op = walk.operatorAt(node);
    const std::vector<ValueId>& outputs = walk.model[node].outputs;
    if (isAmong(op.name, "__is__ __isnot__") && inputs.size() == 2) {
        const Operand isSame = isSameObject(walk, node, inputs[0], inputs[1]);
        return walk.resultsOf(node, op.name == "__is__" ? isSame : equal(walk.builder, isSame, boolean(false)));
    }
    if (isAmong(op.name, "format str") ||
        (op.name == "add" && outputs.size() == 1 && walk.declaredType(outputs[0]).kind == Type::Kind::String)) {
        return Operands{lowerText(walk, node, inputs)};
    }
    const auto* kinds = std::ranges::find_if(
        containerOperators, [&](const ContainerInputs& entry) { return isAmong(op.name, entry.operators); });
    if (kinds == std::end(containerOperators)) {
        return std::nullopt;
    }
    const auto lookedInto = std::span(inputs).first(std::min(kinds->containers, inputs.size()));
    const lower::Rule* rule = containerRule(op.name) ? containerRule(op.name) : op.rule;
    const auto isOpen = [&](const Operand& held) { return isContainer(walk.storage, held); };
    if (!rule || (!lookedInto.empty() && std::ranges::none_of(lookedInto, isOpen))) {
        return std::nullopt;
    }
    return lowerOnContainers(walk, node, *kinds, *rule, inputs);
}

} // namespace graphloupe::aten
