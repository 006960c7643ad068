#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/bulk_operations.h"
#include "core/edit/editor.h"
#include "core/edit/node_patterns.h"
#include "core/edit/wildcards.h"
#include "core/formats/flat_map.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

namespace graphloupe::edits {
namespace {

/// Of the entry's graph and those in it, or else of the whole model.
template <typename Element>
std::vector<Id<Element>> elementsInScope(const Entry& entry) {
    std::vector<Id<Element>> elements;
    for (const GraphId graph : entry.has("graph") ? graphTree(entry.model, entry.graph()) : entry.model.graphs()) {
        if constexpr (std::is_same_v<Element, Node>) {
            std::ranges::copy(entry.model[graph].nodes, std::back_inserter(elements));
        } else {
            std::ranges::copy(definedValues(entry.model, graph), std::back_inserter(elements));
        }
    }
    return elements;
}

template <typename Element>
bool isAnyCalled(const Entry& entry, const std::string& name) {
    return std::ranges::any_of(elementsInScope<Element>(entry),
                               [&](Id<Element> element) { return entry.model[element].name == name; });
}

/// All at once, so that one may take the name that another gives up.
template <typename Element>
void renameMatches(Model& model, const std::vector<Id<Element>>& elements, const std::string& from,
                   const std::string& to) {
    if (std::ranges::count(to, '*') > std::ranges::count(from, '*')) {
        fail("'{}' has more * than the pattern '{}' has", printable(to), printable(from));
    }
    bool hasMatch = false;
    for (const Id<Element> element : elements) {
        std::string name = model[element].name;
        if constexpr (std::is_same_v<Element, Node>) {
            name = nodeLabel(model, element);
        }
        if (const auto parts = name.empty() ? std::nullopt : matchWildcards(from, name)) {
            model.edit(element).name = fillWildcards(to, *parts);
            hasMatch = true;
        }
    }
    if (!hasMatch) {
        fail("no name matches '{}'", printable(from));
    }
}

void requireDistinctNodeNames(const Model& before, const Model& after) {
    for (const GraphId graph : after.graphs()) {
        std::map<std::string_view, NodeId> seen;
        for (const NodeId node : after[graph].nodes) {
            const NodeId other = seen.try_emplace(after[node].name, node).first->second;
            const bool isNewClash =
                other != node && (before[other].name != before[node].name || before[node].name.empty());
            if (isNewClash && !after[node].name.empty()) {
                fail("the nodes '{}' and '{}' would both be called '{}'", printable(nodeLabel(before, other)),
                     printable(nodeLabel(before, node)), printable(after[node].name));
            }
        }
    }
}

void requireDistinctValueNames(const Model& before, const Model& after) {
    const std::set<std::string_view> ofAnnex(after.annex.names.begin(), after.annex.names.end());
    std::vector<ValueId> named;
    // Only a name that several old ones have become can be a new clash.
    FlatMap<std::string_view, std::string_view> oldNames;
    std::set<std::string_view> merged;
    for (ValueId value{0}; value.index < after.valueLimit(); ++value.index) {
        const std::string& name = after[value].name;
        const std::string& oldName = before[value].name;
        if (!after.contains(value) || oldName.empty()) {
            continue;
        }
        if (name.empty() || (name != oldName && ofAnnex.contains(name))) {
            fail("'{}' cannot be called '{}'", printable(oldName), printable(name));
        }
        named.push_back(value);
        if (oldNames.emplace(name, oldName) != oldName) {
            merged.insert(name);
        }
    }
    std::erase_if(named, [&](ValueId value) { return !merged.contains(after[value].name); });
    std::map<std::pair<GraphId, std::string_view>, ValueId> firstValues;
    for (const ValueId value : named) {
        firstValues.try_emplace({after[value].graph, after[value].name}, value);
    }
    for (const ValueId value : named) {
        for (GraphId graph = after[value].graph; graph; graph = after[graph].parent) {
            const auto other = firstValues.find({graph, after[value].name});
            if (other != firstValues.end() && before[other->second].name != before[value].name) {
                fail("the values '{}' and '{}' would both be called '{}'", printable(before[other->second].name),
                     printable(before[value].name), printable(after[value].name));
            }
        }
    }
}

std::string patternOfSelection(const Entry& entry) {
    const nlohmann::json& selector = entry.at("select");
    const nlohmann::json name = selector.is_object() ? selector.value("name", nlohmann::json()) : selector;
    return entry.textOr("from", name.is_string() ? textFromJson(name) : "*");
}

} // namespace

bool renamesByPattern(const Entry& entry) {
    if (entry.has("select")) {
        return true;
    }
    if (entry.has("from")) {
        fail(R"("from" needs "select")");
    }
    const char* key = entry.has("node") ? "node" : "value";
    const std::string name = entry.at(key).is_string() ? entry.text(key) : "";
    return name.find('*') != std::string::npos && !isAnyCalled<Value>(entry, name) && !isAnyCalled<Node>(entry, name);
}

void applyPatternRename(Entry& entry) {
    Model& model = entry.model;
    const Model before = model;
    const std::string to = entry.text("to");
    if (entry.has("select")) {
        if (entry.has("node") || entry.has("value")) {
            fail(R"("select" rules out "node" and "value")");
        }
        renameMatches(model, selectedNodes(entry, entry.at("select")), patternOfSelection(entry), to);
    } else if (entry.has("node")) {
        renameMatches(model, elementsInScope<Node>(entry), entry.text("node"), to);
    } else {
        renameMatches(model, elementsInScope<Value>(entry), entry.text("value"), to);
    }
    entry.editor.forget();
    requireDistinctNodeNames(before, model);
    requireDistinctValueNames(before, model);
}

} // namespace graphloupe::edits
