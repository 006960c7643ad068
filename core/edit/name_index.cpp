#include "core/edit/name_index.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

std::size_t hashOfName(const std::string& name) {
    return std::hash<std::string>()(name);
}

} // namespace

template <typename Element>
void NameTable<Element>::addNewElements(const Model& model) {
    const std::uint32_t limit = std::is_same_v<Element, Node> ? model.nodeLimit() : model.valueLimit();
    if (knownIds_ == 0) {
        elements_.reserve(limit);
    }
    for (; knownIds_ < limit; ++knownIds_) {
        if (const Id<Element> element{knownIds_}; model.contains(element) && !model[element].name.empty()) {
            elements_.emplace(hashOfName(model[element].name), element);
        }
    }
}

template <typename Element>
std::vector<Id<Element>> NameTable<Element>::named(const Model& model, const std::string& name) {
    addNewElements(model);
    const std::size_t hash = hashOfName(name);
    std::vector<Id<Element>> found;
    for (auto [entry, end] = elements_.equal_range(hash); entry != end;) {
        const Id<Element> element = entry->second;
        const bool isMatch = model.contains(element) && model[element].name == name;
        if (isMatch) {
            found.push_back(element);
        }
        const bool isOutdated = !isMatch && (!model.contains(element) || hashOfName(model[element].name) != hash);
        entry = isOutdated ? elements_.erase(entry) : std::next(entry);
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
}

template <typename Element>
bool NameTable<Element>::isTaken(const Model& model, const std::string& name) {
    return !named(model, name).empty() ||
           (std::is_same_v<Element, Value> && std::ranges::count(model.annex.names, name) > 0);
}

template <typename Element>
std::string NameTable<Element>::freeName(const Model& model, const std::string& wanted) {
    if (wanted.empty() || !isTaken(model, wanted)) {
        return wanted;
    }
    auto& [next, released] = suffixes_[wanted];
    for (;;) {
        std::string name = fmt::format("{}_{}", wanted, released.empty() ? next : *released.begin());
        if (!isTaken(model, name)) {
            return name;
        }
        if (released.empty()) {
            ++next;
        } else {
            released.erase(released.begin());
        }
    }
}

template <typename Element>
void NameTable<Element>::rename(Model& model, Id<Element> element, std::string name) {
    addNewElements(model);
    // Its old entry goes when that name is next looked up.
    release(model[element].name);
    if (!name.empty()) {
        elements_.emplace(hashOfName(name), element);
    }
    model.edit(element).name = std::move(name);
}

template <typename Element>
void NameTable<Element>::release(const std::string& name) {
    const std::size_t mark = name.rfind('_');
    const auto stem = mark == std::string::npos ? suffixes_.end() : suffixes_.find(name.substr(0, mark));
    if (stem != suffixes_.end()) {
        const std::int64_t suffix = parseInt(std::string_view(name).substr(mark + 1)).value_or(0);
        if (suffix > 0 && suffix < stem->second.next) {
            stem->second.released.insert(suffix);
        }
    }
}

template class NameTable<Value>;
template class NameTable<Node>;

void NameIndex::requireFree(GraphId graph, const std::string& name, ValueId except) {
    const Model& model = *model_;
    if (name.empty()) {
        fail("a value needs a name");
    }
    if (std::ranges::count(model.annex.names, name) > 0) {
        fail("the name '{}' is taken by a value in the model's {}", printable(name), model.annex.name);
    }
    for (const ValueId other : valuesNamed(name)) {
        const GraphId home = model[other].graph;
        if (other != except && (isWithin(model, graph, home) || isWithin(model, home, graph))) {
            fail("the name '{}' is taken by a value in graph '{}'", printable(name),
                 printable(graphLabel(model, home)));
        }
    }
}

} // namespace graphloupe::edits
