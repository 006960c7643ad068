#include "core/dialects/aten/rules/junction.h"

#include "core/dialects/aten/rules/rule_support.h"
#include "core/ir/elements.h"
#include "core/lower/frontend.h"
#include "core/lower/graph_writer.h"

#include <algorithm>

namespace graphloupe::aten {
namespace {

using Form = Outline::Kind;
using Passing = std::vector<std::pair<Operand, Type>>;

Outline inDoubt(std::string doubt) {
    return {.kind = Form::Unknown, .doubt = std::move(doubt)};
}

Type numberType(DType dtype) {
    return Type::tensor(isFloat(dtype) ? DType::Float64 : dtype, Shape());
}

DType elementDType(const Type& type) {
    return type.kind == Type::Kind::List && !type.items.empty() ? type.items[0].dtype : type.dtype;
}

/// For a value that meets an uninitialised one. A number that a block has computed is not visible outside it.
Outline withoutInnerNumbers(Outline outline) {
    if (outline.same && outline.same->isRuntime()) {
        outline.same.reset();
    }
    if (!outline.same) {
        std::ranges::transform(outline.parts, outline.parts.begin(), withoutInnerNumbers);
    }
    return outline;
}

/// What a path sends where it has no value, which no run then reads.
Operand placeholder(Builder& builder, const Type& type) {
    const DType dtype = elementDType(type) == DType::Unknown ? DType::Float32 : elementDType(type);
    if (type.kind == Type::Kind::List) {
        return sequenceOf(builder, Operand::list({}), dtype);
    }
    return filledTensor(dtype, Sizes(type.shape ? type.shape->size() : 0, 1), 0);
}

void collectPassing(Walk& walk, const Outline& outline, const Operand& held, Passing& passing) {
    if (outline.same) {
        return;
    }
    const bool isUndefined = walk.storage.holds(held, Storage::Kind::Undefined);
    if (outline.kind == Form::Number || outline.kind == Form::Elements) {
        const Operand value = isUndefined ? placeholder(walk.builder, outline.type) : walk.storage.read(held);
        const DType dtype = elementDType(outline.type);
        passing.emplace_back(outline.type.kind == Type::Kind::List  ? sequenceOf(walk.builder, value, dtype)
                             : value.isNumber() || value.hasItems() ? walk.builder.tensor(value, dtype)
                                                                    : value,
                             outline.type);
    } else if (!outline.parts.empty()) {
        const Operands parts = isUndefined     ? Operands(outline.parts.size(), held)
                               : held.object() ? Operands{walk.storage[*held.object()].state.content}
                                               : held.items();
        for (std::size_t index = 0; index < parts.size(); ++index) {
            collectPassing(walk, outline.parts[index], parts[index], passing);
        }
    }
}

/// Makes values from their outlines, and from the ONNX values that have passed a junction.
class Receiver {
public:
    /// The outlines of the same value on the two sides of a branch, where there are such.
    using Sides = std::array<const Outline*, 2>;

    Receiver(Storage& storage, const Operands& passed, Operand condition)
        : storage_(storage), next_(passed.begin()), condition_(std::move(condition)) {}

    Operands receive(const Arrival& merged, const std::array<Arrival, 2>* sides) {
        for (const auto& [id, outline] : merged.changed) {
            if (outline.kind == Form::Unknown && !outline.same) {
                storage_.restoreInDoubt(id, outline.doubt);
            } else if (storage_[id].kind == Storage::Kind::Memory) {
                storage_.restore(id, retyped(*next_++, storage_[id].original.type()));
            } else {
                storage_.restore(id, make(outline, {}));
            }
        }
        Operands values;
        for (const Outline& outline : merged.values) {
            const std::size_t index = values.size();
            values.push_back(
                make(outline, sides ? Sides{&(*sides)[0].values[index], &(*sides)[1].values[index]} : Sides()));
        }
        return values;
    }

private:
    Operand make(const Outline& outline, Sides sides) {
        if (outline.same) {
            return *outline.same;
        }
        const auto isAlike = [&](const Outline* side) {
            return side && side->kind == outline.kind && side->parts.size() == outline.parts.size();
        };
        const bool hasSides = std::ranges::all_of(sides, isAlike);
        const auto part = [&](std::size_t index) {
            return make(outline.parts[index],
                        hasSides ? Sides{&sides[0]->parts[index], &sides[1]->parts[index]} : Sides());
        };
        switch (outline.kind) {
        case Form::Number: return retyped(*next_++, outline.type).markedAsNumber();
        case Form::Elements: return Operand::reference(makeElements(outline, hasSides ? sides : Sides()));
        case Form::Object: {
            const Outline& content = outline.parts[0];
            const bool isKnown = content.kind != Form::Unknown || content.same;
            return storage_.addObject(outline.isContainer ? Storage::Kind::Container : Storage::Kind::Tensor,
                                      isKnown ? Storage::State{part(0)} : Storage::State{{}, content.doubt},
                                      outline.origins);
        }
        case Form::List:
        case Form::Tuple: {
            Operands items;
            while (items.size() < outline.parts.size()) {
                items.push_back(part(items.size()));
            }
            return outline.kind == Form::List ? Operand::list(std::move(items)) : Operand::tuple(std::move(items));
        }
        case Form::Undefined: return storage_.addObject(Storage::Kind::Undefined, {});
        default: return storage_.addObject(Storage::Kind::Unknown, {{}, outline.doubt});
        }
    }

    Storage::Id makeElements(const Outline& outline, Sides sides) {
        const Operand value = retyped(*next_++, outline.type);
        if (!sides[0] || outline.isContainer || (!sides[0]->same && !sides[1]->same)) {
            return storage_.addMemory(value, outline.layout, outline.origins);
        }
        const auto base = [&](const Outline& side) {
            return side.same ? side.same->object().value() : storage_.addMemory(value, side.layout, side.origins);
        };
        return storage_.addChoice(value, outline.layout, {base(*sides[0]), base(*sides[1])},
                                  [condition = condition_] { return condition; });
    }

    Storage& storage_;
    Operands::const_iterator next_;
    Operand condition_;
};

} // namespace

Junction::Junction(Walk& walk, NodeId node) : walk_(walk), node_(node), firstInner_(walk.storage.size()) {}

Storage::Ids Junction::olderAmong(const Storage::States& changes) const {
    Storage::Ids older;
    for (const auto& [id, state] : changes) {
        if (isOlder(id) && walk_.storage[id].bases.empty()) {
            older.insert(id);
        }
    }
    return older;
}

Arrival Junction::describe(const Operands& values, const Storage::Ids& changed) const {
    Arrival arrival;
    std::ranges::transform(values, std::back_inserter(arrival.values),
                           [&](const Operand& held) { return outlineOf(held, 0); });
    for (const Storage::Id id : changed) {
        const Storage::Entry& entry = walk_.storage[id];
        const bool isMemory = entry.kind == Storage::Kind::Memory && entry.state.doubt.empty();
        arrival.changed[id] =
            isMemory ? Outline{.kind = Form::Elements, .type = entry.original.type()} : contentOutline(id, 0);
    }
    return arrival;
}

Outline Junction::contentOutline(Storage::Id entry, int depth) const {
    const Storage& storage = walk_.storage;
    const Storage::State& state = storage[entry].state;
    if (!state.doubt.empty()) {
        return inDoubt(state.doubt);
    }
    const std::optional<Storage::Id> id = state.content.object();
    if (!id) {
        return outlineOf(state.content, depth + 1);
    }
    const std::string doubt = storage.doubtOf(*id);
    Outline outline = !doubt.empty() ? inDoubt(doubt)
                                     : Outline{.kind = Form::Elements,
                                               .type = storage[*id].original.type(),
                                               .isContainer = storage[entry].kind == Storage::Kind::Container,
                                               .origins = storage[*id].origins,
                                               .layout = storage[*id].layout};
    outline.same = isOlder(*id) ? std::optional(state.content) : std::nullopt;
    return outline;
}

Outline Junction::outlineOf(const Operand& held, int depth) const {
    checkContainerDepth(depth);
    if (const std::optional<Storage::Id> id = held.object()) {
        const Storage::Entry& entry = walk_.storage[*id];
        if (entry.kind == Storage::Kind::Undefined) {
            return {};
        }
        Outline outline = entry.kind == Storage::Kind::Unknown
                              ? inDoubt(entry.state.doubt)
                              : Outline{.kind = Form::Object,
                                        .parts = {contentOutline(*id, depth)},
                                        .isContainer = entry.kind == Storage::Kind::Container,
                                        .origins = entry.origins};
        outline.same = isOlder(*id) ? std::optional(held) : std::nullopt;
        return outline;
    }
    if (!held.hasItems()) {
        return held.isNumber() ? Outline{.kind = Form::Number, .same = held, .type = numberType(held.dtype())}
                               : Outline{.kind = Form::Plain, .same = held};
    }
    Outline outline{.kind = held.type().kind == Type::Kind::List ? Form::List : Form::Tuple};
    std::ranges::transform(held.items(), std::back_inserter(outline.parts),
                           [&](const Operand& item) { return outlineOf(item, depth + 1); });
    for (const auto& [key, value] : isDictionary(held) ? entriesOf(held) : lower::Entries()) {
        outline.keys.push_back(key);
    }
    return outline;
}

Outline Junction::dependingOnRun(std::string_view what) const {
    return inDoubt(fmt::format("it needs a value from {}, but {}", lower::nodeText(walk_.model, node_), what));
}

Outline Junction::asElements(const Outline& content) const {
    if (content.kind != Form::List) {
        return content;
    }
    Outline list{.kind = Form::Elements, .isContainer = true};
    for (const Outline& item : content.parts) {
        const bool isTensor = item.kind == Form::Object && !item.isContainer;
        Outline single = isTensor ? item.parts[0] : item;
        if (single.kind != Form::Elements && single.kind != Form::Number) {
            return single.kind == Form::Unknown
                       ? inDoubt(single.doubt)
                       : dependingOnRun("a list whose length only the run knows can hold only tensors or numbers");
        }
        single.type = isTensor ? Type::of(Type::Kind::List, {single.type}) : Type::tensor(single.type.dtype, Shape(1));
        single.origins.insert(item.origins.begin(), item.origins.end());
        list = mergeElements(list, single);
        if (list.kind == Form::Unknown) {
            break;
        }
    }
    return list;
}

Outline Junction::withOpenLength(const Outline& content, const Type& declared) const {
    Outline list = asElements(content);
    if (list.kind == Form::Elements && !list.type.isKnown()) {
        const Type::Kind item = declared.items.empty() ? Type::Kind::Tensor : declared.items[0].kind;
        list.type = item == Type::Kind::Int     ? Type::tensor(DType::Int64, Shape(1))
                    : item == Type::Kind::Float ? Type::tensor(DType::Float64, Shape(1))
                    : item == Type::Kind::Bool  ? Type::tensor(DType::Bool, Shape(1))
                                                : Type::of(Type::Kind::List, {Type::tensor(DType::Float32)});
    }
    return list;
}

Outline Junction::mergeElements(const Outline& first, const Outline& second) const {
    if (first.kind == Form::Unknown || second.kind == Form::Unknown) {
        return inDoubt((first.kind == Form::Unknown ? first : second).doubt);
    }
    const DType one = elementDType(first.type);
    const DType other = elementDType(second.type);
    if (one != other && one != DType::Unknown && other != DType::Unknown) {
        return dependingOnRun(fmt::format("its dtype is {} or {}, as the run decides, and a value in ONNX has one",
                                          dtypeName(one), dtypeName(other)));
    }
    Outline merged = first;
    merged.same.reset();
    if (first.isContainer && (!first.type.isKnown() || !second.type.isKnown())) {
        merged.type = first.type.isKnown() ? first.type : second.type;
    } else {
        merged.type = lower::eitherType(first.type, second.type);
    }
    merged.origins.insert(second.origins.begin(), second.origins.end());
    merged.layout = {first.layout.isContiguous && second.layout.isContiguous,
                     std::max(first.layout.overlap, second.layout.overlap)};
    return merged;
}

Outline Junction::mergeOutlines(const Outline& first, const Outline& second) const {
    if (first.same && first.same == second.same) {
        return first;
    }
    if (first.kind == Form::Undefined || second.kind == Form::Undefined) {
        return withoutInnerNumbers(first.kind == Form::Undefined ? second : first);
    }
    const auto eitherIs = [&](Form kind) { return first.kind == kind || second.kind == kind; };
    const bool isSameForm = first.kind == second.kind && first.parts.size() == second.parts.size() &&
                            first.keys == second.keys && first.isContainer == second.isContainer;
    const auto isOfList = [](const Outline& outline) {
        return outline.kind == Form::List || (outline.kind == Form::Elements && outline.isContainer);
    };
    if (isOfList(first) && isOfList(second) && !isSameForm) {
        return mergeElements(asElements(first), asElements(second));
    }
    if (eitherIs(Form::Unknown) || (isSameForm && (first.kind == Form::Elements || first.kind == Form::Number))) {
        return mergeElements(first, second);
    }
    if (!isSameForm || first.kind == Form::Plain) {
        const bool mayBeNone = first.same == Operand() || second.same == Operand();
        return dependingOnRun(mayBeNone               ? "whether it is None is known only at run time"
                              : eitherIs(Form::Plain) ? "strings and objects must be constant"
                                                      : "its type or its keys are known only at run time");
    }
    Outline merged = first;
    merged.same.reset();
    merged.origins.insert(second.origins.begin(), second.origins.end());
    for (std::size_t index = 0; index < merged.parts.size(); ++index) {
        merged.parts[index] = mergeOutlines(first.parts[index], second.parts[index]);
    }
    return merged;
}

Arrival Junction::merge(const Arrival& first, const Arrival& second) const {
    if (first.values.size() != second.values.size()) {
        fail("{} values come to it on one path, but {} on the other", first.values.size(), second.values.size());
    }
    Arrival merged;
    for (std::size_t index = 0; index < first.values.size(); ++index) {
        merged.values.push_back(mergeOutlines(first.values[index], second.values[index]));
    }
    for (const auto& [id, outline] : first.changed) {
        merged.changed[id] = mergeOutlines(outline, second.changed.at(id));
    }
    return merged;
}

Passing Junction::send(const Arrival& merged, const Operands& values) const {
    Passing passing;
    for (const auto& [id, outline] : merged.changed) {
        const Storage::Entry& entry = walk_.storage[id];
        collectPassing(walk_, outline,
                       entry.kind == Storage::Kind::Memory ? Operand::reference(id) : entry.state.content, passing);
    }
    for (std::size_t index = 0; index < values.size(); ++index) {
        collectPassing(walk_, merged.values[index], values[index], passing);
    }
    return passing;
}

Operands Junction::receive(const Arrival& merged, const Operands& passed) const {
    return Receiver(walk_.storage, passed, {}).receive(merged, nullptr);
}

Operands Junction::receive(const Arrival& merged, const Operands& passed, const Operand& condition,
                           const std::array<Arrival, 2>& sides) const {
    return Receiver(walk_.storage, passed, condition).receive(merged, &sides);
}

void Junction::declare(Arrival& merged) const {
    const std::vector<ValueId>& outputs = walk_.model[node_].outputs;
    for (std::size_t index = 0; index < std::min(outputs.size(), merged.values.size()); ++index) {
        if (Outline& outline = merged.values[index]; outline.kind == Form::Object && !outline.isContainer) {
            Type& type = outline.parts[0].type;
            type = Operand::runtime(outputs[index], type).refined(walk_.declaredType(outputs[index])).type();
        }
    }
}

void Junction::name(const Operands& results) const {
    const std::vector<ValueId>& outputs = walk_.model[node_].outputs;
    for (std::size_t index = 0; index < std::min(outputs.size(), results.size()); ++index) {
        Operand value = results[index];
        while (value.object()) {
            value = walk_.storage[*value.object()].state.content;
        }
        if (outputs[index]) {
            walk_.builder.name(value, walk_.model[outputs[index]].name);
        }
    }
}

} // namespace graphloupe::aten
