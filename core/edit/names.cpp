#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/fresh_names.h"
#include "core/edit/operations.h"
#include "core/ir/dialect.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

void renameNode(Model& model, NodeId node, const std::string& name) {
    const auto hasName = [&](NodeId other) { return other != node && model[other].name == name; };
    if (!name.empty() && std::ranges::any_of(model[model[node].graph].nodes, hasName)) {
        fail("the name '{}' is taken by another node", printable(name));
    }
    model.edit(node).name = name;
}

void assign(Metadata& metadata, const std::string& key, std::string value) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    (found == metadata.end() ? metadata.emplace_back(key, "") : *found).second = std::move(value);
}

} // namespace

void applyRename(Entry& entry) {
    const std::string name = entry.text("to");
    if (entry.has("node")) {
        return renameNode(entry.model, entry.node(), name);
    }
    const ValueId value = entry.value();
    if (name != entry.model[value].name) {
        requireFreeName(entry.model, entry.model[value].graph, name, value);
        entry.model.edit(value).name = name;
    }
}

void applySetMetadata(Entry& entry) {
    const std::string key = entry.text("key");
    if (entry.has("to") && entry.lacks("to")) {
        std::erase_if(entry.model.metadata, [&](const auto& pair) { return pair.first == key; });
    } else {
        assign(entry.model.metadata, key, entry.text("to"));
    }
}

void applySetProperty(Entry& entry) {
    const std::string key = entry.text("key");
    const Datum given = entry.datum("to", {});
    const std::string value = given.is(Datum::Kind::Int) ? datumText(given) : given.text();
    entry.model.dialect().checkProperty(key, value);
    assign(entry.model.properties, key, value);
}

} // namespace graphloupe::edits
