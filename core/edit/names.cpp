#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/ir/dialect.h"

#include <algorithm>

namespace graphloupe::edits {
namespace {

void renameNode(Entry& entry, NodeId node, const std::string& name) {
    const auto isRival = [&](NodeId other) {
        return other != node && entry.model[other].graph == entry.model[node].graph;
    };
    if (std::ranges::any_of(entry.editor.names.nodesNamed(name), isRival)) {
        fail("the name '{}' is taken by another node", printable(name));
    }
    entry.editor.rename(node, name);
}

void assign(Metadata& metadata, const std::string& key, std::string value) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    (found == metadata.end() ? metadata.emplace_back(key, "") : *found).second = std::move(value);
}

} // namespace

void applyRename(Entry& entry) {
    const std::string name = entry.text("to");
    entry.editor.types.keep(InferredTypes::Detail::Whole);
    if (entry.has("node")) {
        return renameNode(entry, entry.node(), name);
    }
    const ValueId value = entry.value();
    if (name != entry.model[value].name) {
        entry.editor.names.requireFree(entry.model[value].graph, name, value);
        entry.editor.rename(value, name);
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
