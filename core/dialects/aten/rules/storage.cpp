#include "core/dialects/aten/rules/storage.h"

#include "core/dialects/aten/rules/rule_support.h"

#include <ranges>

namespace graphloupe::aten {
namespace {

using Sharing = Operator::Sharing;

/// Reading recurses along a chain of views.
constexpr std::size_t longestChain = 100;

/// Of an index that a rule has found to be in range.
std::size_t placeOf(const Operand& index, std::size_t count) {
    return index.asInt() < 0 ? index.asInt() + count : index.asInt();
}

/// In every overload of `to`, the last flag is `copy`.
bool asksForCopy(const Operator& op, const Operands& inputs) {
    const auto backwards = inputs | std::views::reverse;
    const auto flag =
        std::ranges::find_if(backwards, [](const Operand& input) { return isConstantOf(input, Datum::Kind::Bool); });
    return op.name == "to" && flag != backwards.end() && flag->asBool();
}

} // namespace

Storage::Region::Region(Storage& storage, Cells changing) : storage_(storage) {
    storage.regions_.emplace_back(storage.cells_.size(), std::move(changing));
}

Storage::Cell Storage::add(Operand operand) {
    cells_.push_back({std::move(operand)});
    return cells_.size() - 1;
}

Storage::Cell Storage::addResult(Operand operand, NodeId node, const Operator& op, const Cells& inputs,
                                 std::size_t output) {
    if (op.sharing == Sharing::None || inputs.empty() || operand.isNumber()) {
        return add(std::move(operand));
    }
    const Content& base = cells_[inputs[0]];
    const Operands seen = read(inputs);
    const bool copies =
        !base.isContiguous && (op.name == "contiguous" || op.name.starts_with("reshape") || op.name == "flatten");
    if (op.sharing == Sharing::Same) {
        return operand == seen[0] && !copies && !asksForCopy(op, seen) ? inputs[0] : add(std::move(operand));
    }
    if (op.sharing == Sharing::Item && base.sharing == Sharing::Container) {
        if (op.name.ends_with("Unpack")) {
            return base.inputs.at(output);
        }
        if (seen.size() > 1 && seen[1].isConstant()) {
            return base.inputs.at(placeOf(seen[1], base.inputs.size()));
        }
    }
    std::size_t depth = 0;
    for (const Cell input : inputs) {
        depth = std::max(depth, cells_[input].depth + 1);
    }
    const bool isNumbers = operand.hasItems() && std::ranges::all_of(operand.items(), &Operand::isNumber);
    // A slice of a list is a new list.
    if (copies || isNumbers || depth > longestChain || (op.sharing == Sharing::View && seen[0].hasItems())) {
        return add(std::move(operand));
    }
    const bool isOfFirstAxis =
        seen.size() > 1 && isExactly(seen[1], 0) &&
        (op.name == "select" || op.name == "narrow" || (op.name == "slice" && isExactly(seen.back(), 1)));
    const bool keepsOrder = op.sharing != Sharing::View || isOfFirstAxis || operand == seen[0];
    cells_.push_back({std::move(operand), node, op.rule, op.sharing, output, inputs, seen, writes_, depth,
                      op.sharing == Sharing::Container || (base.isContiguous && keepsOrder)});
    return cells_.size() - 1;
}

Operand Storage::derive(const Content& content, Operands inputs) {
    if (!content.rule) {
        return Operand::list(std::move(inputs));
    }
    const Operand result = content.rule->apply(builder_, model_, content.node, std::move(inputs));
    return model_[content.node].outputs.size() > 1 ? result.items()[content.output] : result;
}

// The result is not kept: it may be made inside a branch, where later nodes cannot see it.
Operand Storage::read(Cell cell) {
    const Content& content = cells_[cell];
    if (!content.node || content.writes == writes_) {
        return content.operand;
    }
    Operands inputs = read(content.inputs);
    return inputs == content.seen ? content.operand : derive(content, std::move(inputs));
}

Operands Storage::read(const Cells& cells) {
    Operands operands;
    std::ranges::transform(cells, std::back_inserter(operands), [&](Cell cell) { return read(cell); });
    return operands;
}

void Storage::replace(Cell cell, const Operand& operand) {
    if (!regions_.empty() && cell < regions_.back().first && std::ranges::count(regions_.back().second, cell) == 0) {
        fail("it changes a value from outside its branch or loop in a way that cannot be followed");
    }
    cells_[cell] = {operand};
    ++writes_;
}

void Storage::redefine(Cell cell, const Operand& operand) {
    const Cell former = cells_.size();
    bool isNeeded = false;
    for (Content& later : cells_ | std::views::drop(cell + 1)) {
        if (later.sharing != Sharing::Container && std::ranges::count(later.inputs, cell) > 0) {
            std::ranges::replace(later.inputs, cell, former);
            isNeeded = true;
        }
    }
    if (isNeeded) {
        cells_.push_back(cells_[cell]);
    }
    replace(cell, operand);
}

Storage::Cells Storage::itemsOf(Cell list) {
    if (cells_[list].sharing == Sharing::Container) {
        return cells_[list].inputs;
    }
    Cells items;
    for (const Operand& item : read(list).items()) {
        items.push_back(add(item));
    }
    return items;
}

// What comes from a container goes in as a copy, or the list could come to depend on itself.
Storage::Cell Storage::asItemOf(Cell list, Cell item) {
    Cell base = item;
    while (cells_[base].node && cells_[base].sharing != Sharing::Container) {
        base = cells_[base].inputs[0];
    }
    return base == list || cells_[base].node ? add(read(item)) : item;
}

void Storage::changeList(NodeId node, const Operator& op, const Cells& inputs, const Operand& result) {
    const Cell list = inputs[0];
    if (!result.hasItems() || lower::isDictionary(result) || std::ranges::all_of(result.items(), &Operand::isNumber)) {
        return redefine(list, result);
    }
    Cells items = itemsOf(list);
    if (op.name == "_set_item") {
        items.at(placeOf(read(inputs.at(1)), items.size())) = asItemOf(list, inputs.back());
    } else {
        for (const Cell item : op.name == "append" ? Cells{inputs.back()} : itemsOf(inputs.back())) {
            items.push_back(asItemOf(list, item));
        }
    }
    redefine(list, result);
    cells_[list] = {result, node, nullptr, Sharing::Container, 0, std::move(items), result.items(), writes_};
}

void Storage::write(Cell cell, const Operand& operand) {
    if (cells_[cell].node) {
        writeThrough(cells_[cell], operand);
    } else {
        replace(cell, operand);
    }
}

// To learn which part of its base a view is, the same view is taken of the base's positions.
void Storage::writeThrough(const Content& content, const Operand& operand) {
    Operands inputs = read(content.inputs);
    if (content.sharing == Sharing::Container) {
        const Operands items = operand.items();
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            if (items[index] != inputs[index]) {
                write(content.inputs[index], items[index]);
            }
        }
        return;
    }
    const Operand base = inputs[0];
    if (content.sharing == Sharing::Item) {
        Operands items = base.items();
        inputs[0] = integers(intRange(0, std::ssize(items)));
        items[derive(content, inputs).asInt()] = operand;
        return write(content.inputs[0],
                     base.type().kind == Type::Kind::List ? Operand::list(items) : Operand::tuple(items));
    }
    if (content.sharing == Sharing::Reshaped || content.operand == content.seen[0]) {
        return write(content.inputs[0],
                     content.sharing == Sharing::View ? operand : reshape(builder_, operand, builder_.shape(base)));
    }
    inputs[0] = positionsOf(builder_, base);
    const Operand positions = derive(content, inputs);
    const Operands places = positions.hasItems() ? positions.items() : Operands{positions};
    const Operands parts = positions.hasItems() ? operand.items() : Operands{operand};
    Operand changed = base;
    for (std::size_t index = 0; index < places.size(); ++index) {
        changed = putAt(builder_, changed, places[index], parts[index]);
    }
    write(content.inputs[0], changed);
}

void Storage::collectRoots(Cell cell, Cells& roots) const {
    const Content& content = cells_[cell];
    if (!content.node && std::ranges::count(roots, cell) == 0) {
        roots.push_back(cell);
    }
    const std::size_t bases = content.sharing == Sharing::Container ? content.inputs.size() : content.node ? 1 : 0;
    for (const Cell input : std::span(content.inputs).first(bases)) {
        collectRoots(input, roots);
    }
}

} // namespace graphloupe::aten
