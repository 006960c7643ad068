#include "core/dialects/aten/rules/storage.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/lower/graph_writer.h"

#include <algorithm>

namespace graphloupe::aten {
namespace {

/// Reading and writing recurse along views and choices.
constexpr std::size_t mostSteps = 100;

Storage::Ids united(Storage::Ids ids, const Storage::Ids& others) {
    ids.insert(others.begin(), others.end());
    return ids;
}

} // namespace

void checkContainerDepth(int depth) {
    if (depth > 200) {
        fail("a list, tuple or dictionary holds itself, or is nested too deeply");
    }
}

Operand withItems(const Operand& like, Operands items) {
    return like.type().kind == Type::Kind::List ? Operand::list(std::move(items)) : Operand::tuple(std::move(items));
}

Operand retyped(const Operand& operand, const Type& type) {
    return operand.isRuntime() ? Operand::runtime(operand.value(), type) : operand;
}

Storage::Region::Region(Storage& storage, const States& changes) : storage_(storage), start_(storage.journal_.size()) {
    ++storage.openRegions_;
    for (const auto& [id, state] : changes) {
        storage.assign(id, state);
    }
}

Storage::Region::~Region() {
    for (auto& journal = storage_.journal_; journal.size() > start_; journal.pop_back()) {
        storage_.entries_[journal.back().first].state = std::move(journal.back().second);
    }
    --storage_.openRegions_;
}

Storage::States Storage::Region::changes() const {
    States states;
    for (const auto& [id, former] : std::span(storage_.journal_).subspan(start_)) {
        states.try_emplace(id, storage_[id].state);
    }
    return states;
}

void Storage::assign(Id entry, State state) {
    if (openRegions_ > 0) {
        journal_.emplace_back(entry, std::move(entries_[entry].state));
    }
    entries_[entry].state = std::move(state);
}

Storage::Id Storage::addEntry(Entry entry) {
    if (entry.origins.size() > limits::possibleAliases) {
        fail("its result may share memory with over {} earlier tensors; clone() it on the way",
             limits::possibleAliases);
    }
    const Id id = size();
    if (entry.bases.empty()) {
        for (const Id origin : entry.origins) {
            entries_[origin].sharers.push_back(id);
        }
        entry.origins.insert(id);
    }
    entry.state.version = version_;
    entries_.push_back(std::move(entry));
    return id;
}

Operand Storage::addObject(Kind kind, State state, Ids origins) {
    return Operand::reference(addEntry({kind, std::move(state), std::move(origins)}));
}

Operand Storage::addTensor(Id elements, Ids origins) {
    return addObject(Kind::Tensor, {Operand::reference(elements)}, std::move(origins));
}

Storage::Id Storage::addMemory(const Operand& operand, Layout layout, Ids origins) {
    return addEntry({.kind = Kind::Memory,
                     .state = {operand},
                     .origins = std::move(origins),
                     .original = operand,
                     .layout = layout,
                     .memories = {size()}});
}

Storage::Id Storage::addView(const Operand& operand, Layout layout, Id base, bool keepsAll, ViewStep step) {
    const Entry& source = entries_[base];
    if (source.steps >= mostSteps) {
        return addMemory(operand, layout, source.origins);
    }
    return addEntry({.kind = Kind::View,
                     .state = {operand},
                     .origins = source.origins,
                     .original = operand,
                     .layout = layout,
                     .bases = {base},
                     .memories = source.memories,
                     .steps = source.steps + 1,
                     .step = std::move(step),
                     .isWhole = keepsAll && source.isWhole});
}

Storage::Id Storage::addChoice(const Operand& operand, Layout layout, std::array<Id, 2> bases,
                               std::function<Operand()> condition) {
    const Entry& first = entries_[bases[0]];
    const Entry& second = entries_[bases[1]];
    Ids origins = united(first.origins, second.origins);
    if (first.steps + second.steps >= mostSteps || mayBeSame(bases[0], bases[1])) {
        return addMemory(operand, layout, std::move(origins));
    }
    return addEntry({.kind = Kind::Choice,
                     .state = {operand},
                     .origins = std::move(origins),
                     .original = operand,
                     .layout = layout,
                     .bases = {bases[0], bases[1]},
                     .memories = united(first.memories, second.memories),
                     .steps = first.steps + second.steps + 1,
                     .condition = std::move(condition)});
}

Operand Storage::add(const Operand& operand, const Type& declared, const Provenance& provenance) {
    const auto owned = [&](Id id) {
        entries_[id].owner = provenance.owner;
        entries_[id].name = provenance.name;
        return Operand::reference(id);
    };
    const auto object = [&](Kind kind, const Operand& content, Ids origins = {}) {
        return owned(addEntry({kind, {content}, std::move(origins)}));
    };
    if (declared.kind == Type::Kind::Optional && !declared.items.empty()) {
        return add(operand, declared.items[0], provenance);
    }
    const auto itemType = [&](std::size_t index) {
        return declared.items.empty() ? Type() : declared.items[std::min(index, declared.items.size() - 1)];
    };
    if (isDictionary(operand)) {
        lower::Entries entries = entriesOf(operand);
        for (auto& [key, value] : entries) {
            value = add(value, itemType(1), provenance);
        }
        return object(Kind::Container, lower::dictionaryOf(entries));
    }
    if (operand.hasItems()) {
        Operands items = operand.items();
        for (std::size_t index = 0; index < items.size(); ++index) {
            items[index] = add(items[index], itemType(index), provenance);
        }
        const Operand content = withItems(operand, std::move(items));
        return operand.type().kind == Type::Kind::List ? object(Kind::Container, content) : content;
    }
    if (operand.isNumber() || (operand.isConstant() && !operand.constant().isTensor())) {
        return operand;
    }
    if (isSequence(operand) || declared.kind == Type::Kind::List) {
        const Layout layout{.overlap = provenance.layout.overlap};
        return object(Kind::Container,
                      owned(addMemory(operand, layout, united(provenance.objects, provenance.memories))));
    }
    return object(Kind::Tensor, owned(addMemory(operand, provenance.layout, provenance.memories)), provenance.objects);
}

const Operand& Storage::contentOf(Id object) const {
    const State& state = entries_[object].state;
    if (!state.doubt.empty()) {
        fail("{}", state.doubt);
    }
    return state.content;
}

Storage::Id Storage::elementsOf(const Operand& tensor) const {
    const std::optional<Id> elements = tensor.object() ? contentOf(*tensor.object()).object() : std::nullopt;
    if (!elements) {
        fail("it needs a tensor to work on");
    }
    return *elements;
}

std::string Storage::doubtOf(Id elements) const {
    for (const Id memory : entries_[elements].memories) {
        if (!entries_[memory].state.doubt.empty()) {
            return entries_[memory].state.doubt;
        }
    }
    return {};
}

bool Storage::haveChanged(Id elements) const {
    return !doubtOf(elements).empty() || entries_[elements].state.content != entries_[elements].original;
}

Operand Storage::resolve(const Operand& held, bool needsElements, int depth) {
    checkContainerDepth(depth);
    if (held.hasItems() && !held.isConstant()) {
        Operands items = held.items();
        for (Operand& item : items) {
            item = resolve(item, needsElements, depth + 1);
        }
        return withItems(held, std::move(items));
    }
    const std::optional<Id> id = held.object();
    if (!id) {
        return held;
    }
    const Entry& entry = entries_[*id];
    if (entry.memories.empty()) {
        return resolve(contentOf(*id), needsElements, depth + 1);
    }
    return needsElements ? currentElements(*id) : entry.state.content;
}

Operand Storage::currentElements(Id elements) {
    if (const std::string doubt = doubtOf(elements); !doubt.empty()) {
        fail("{}", doubt);
    }
    const Entry& entry = entries_[elements];
    const auto isNewer = [&](Id memory) { return entries_[memory].state.version > entry.state.version; };
    if (std::ranges::none_of(entry.memories, isNewer)) {
        return entry.state.content;
    }
    Operand current = currentElements(entry.bases[0]);
    if (entry.kind == Kind::View) {
        current = entry.step.derive(current);
    } else {
        Operand other = currentElements(entry.bases[1]);
        current = choose(builder_, entry.condition(), [&] { return current; }, [&] { return other; });
    }
    assign(elements, {retyped(current, entry.original.type()), {}, version_});
    return entry.state.content;
}

Storage::Id Storage::anchorOf(Id elements) const {
    return entries_[elements].kind == Kind::View ? anchorOf(entries_[elements].bases[0]) : elements;
}

// The same views are taken of the anchor's positions.
Operand Storage::positionsInAnchor(Id elements) {
    const Entry& entry = entries_[elements];
    const Operand positions = entry.kind == Kind::View ? entry.step.derive(positionsInAnchor(entry.bases[0]))
                                                       : positionsOf(builder_, entry.state.content);
    return retyped(positions, Type::tensor(DType::Int64, entry.original.type().shape));
}

void Storage::collectProvenance(const Operand& held, Provenance& provenance, int depth) const {
    checkContainerDepth(depth);
    for (const Operand& item : held.hasItems() && !held.isConstant() ? held.items() : Operands()) {
        collectProvenance(item, provenance, depth + 1);
    }
    const std::optional<Id> id = held.object();
    if (!id) {
        return;
    }
    const Entry& entry = entries_[*id];
    const std::optional<Id> elements = entry.state.content.object();
    if (!elements) {
        return collectProvenance(entry.state.content, provenance, depth + 1);
    }
    const Entry& memory = entries_[*elements];
    // The memory of a list of unknown length has the tensors in it among its origins.
    const Ids& objects = entry.kind == Kind::Tensor ? entry.origins : memory.origins;
    provenance.objects.insert(objects.begin(), objects.end());
    provenance.memories.insert(memory.origins.begin(), memory.origins.end());
    provenance.layout.overlap = std::max(provenance.layout.overlap, memory.layout.overlap);
}

Storage::Provenance Storage::provenanceOf(const Operands& held) const {
    Provenance provenance;
    for (const Operand& operand : held) {
        collectProvenance(operand, provenance, 0);
    }
    return provenance;
}

bool Storage::mayBeSame(Id first, Id second) const {
    return std::ranges::any_of(entries_[first].origins, [&](Id id) { return entries_[second].origins.contains(id); });
}

bool Storage::mayBelongTo(Id entry, Owner owner) const {
    return std::ranges::any_of(entries_[entry].origins, [&](Id origin) { return entries_[origin].owner == owner; });
}

void Storage::write(Id elements, const Operand& operand, const std::string& writer) {
    const Entry& entry = entries_[elements];
    if (entry.kind == Kind::Memory) {
        return change(elements, retyped(operand, entry.original.type()), writer);
    }
    if (entry.kind == Kind::View) {
        const Id anchor = anchorOf(elements);
        const Operand before = currentElements(anchor);
        write(anchor,
              entry.isWhole ? reshape(builder_, operand, builder_.shape(before))
                            : putAt(builder_, before, positionsInAnchor(elements), operand),
              writer);
    } else {
        // The base that is not chosen gets what it had.
        const Operand condition = entry.condition();
        for (const std::size_t side : {0, 1}) {
            std::array<Operand, 2> outcomes;
            outcomes[side] = operand;
            outcomes[1 - side] = currentElements(entry.bases[side]);
            write(entry.bases[side],
                  choose(builder_, condition, [&] { return outcomes[0]; }, [&] { return outcomes[1]; }), writer);
        }
    }
    assign(elements, {retyped(operand, entry.original.type()), {}, version_});
}

void Storage::change(Id entry, const Operand& content, const std::string& writer) {
    for (const Id origin : entries_[entry].origins) {
        const Entry& source = entries_[origin];
        if (source.owner == Owner::Model) {
            fail("it {} the model's {} for later runs, but an export keeps no state: make that an input and an output, "
                 "or call eval() if only training changes it",
                 origin == entry ? "changes" : "may change",
                 source.name.empty() ? "constant" : "'" + printable(source.name) + "'");
        }
        if (source.owner == Owner::Caller && changedInputs_.insert(source.name).second) {
            builder_.writer().note(Severity::Warning,
                                   fmt::format("{} may change the input '{}' in place; the export gives the same "
                                               "outputs, but leaves the caller's input as it was",
                                               writer, printable(source.name)));
        }
    }
    doubtSharers(entry, fmt::format("it needs a value that {} may or may not have changed, since only a run shows "
                                    "whether they share memory; change a copy instead",
                                    writer));
    restore(entry, content);
}

void Storage::doubtSharers(Id entry, const std::string& doubt) {
    for (const Id origin : entries_[entry].origins) {
        for (const Id sharer : entries_[origin].sharers) {
            if (sharer != entry) {
                restoreInDoubt(sharer, doubt);
            }
        }
        if (origin != entry) {
            restoreInDoubt(origin, doubt);
        }
    }
}

void Storage::putInDoubt(Id elements, const std::string& doubt) {
    for (const Id memory : entries_[elements].memories) {
        doubtSharers(memory, doubt);
        restoreInDoubt(memory, doubt);
    }
}

void Storage::restore(Id entry, const Operand& content) {
    assign(entry, {content, {}, ++version_});
}

void Storage::restoreInDoubt(Id entry, const std::string& doubt) {
    if (const State& state = entries_[entry].state; state.doubt.empty()) {
        assign(entry, {state.content, doubt, state.version});
    }
}

} // namespace graphloupe::aten
