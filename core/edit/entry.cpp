#include "core/edit/entry.h"

#include "core/analysis/schema.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/editor.h"
#include "core/formats/literal.h"
#include "core/formats/tensor_files/tensor_files.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace graphloupe::edits {

using nlohmann::json;

namespace {

// No operator has this many operands; the limit keeps a typing error from taking all memory.
constexpr std::size_t maxCount = 1'000'000;

} // namespace

Entry::Entry(Model& target, const json& fields, ScriptState& state)
    : model(target), script(state), editor(state.editor), context(state.context), progress(state.progress),
      fields_(fields), scope_(fields.contains("graph") ? Selectors::graph(target, fields["graph"]) : GraphId()),
      selectors_(editor.names, scope_) {}

bool Entry::usesIds() const {
    return selectors_.hasSeenId() || (has("graph") && !at("graph").is_string());
}

bool Entry::has(const char* key) const {
    return fields_.contains(key);
}

bool Entry::lacks(const char* key) const {
    return !has(key) || at(key).is_null();
}

const json& Entry::at(const char* key) const {
    if (!has(key)) {
        fail("\"{}\" is missing", key);
    }
    return fields_[key];
}

const json& Entry::list(const char* key) const {
    if (!at(key).is_array()) {
        fail("\"{}\" must be a list", key);
    }
    return at(key);
}

std::string Entry::text(const char* key) const {
    return textFromJson(at(key));
}

std::string Entry::textOr(const char* key, std::string fallback) const {
    return lacks(key) ? std::move(fallback) : text(key);
}

std::size_t Entry::count(const char* key) const {
    if (!at(key).is_number_unsigned() || at(key).get<std::size_t>() > maxCount) {
        fail("\"{}\" must be a whole number from 0 to {}", key, maxCount);
    }
    return at(key);
}

bool Entry::flag(const char* key) const {
    return has(key) && datumFromJson(at(key), Type::of(Type::Kind::Bool)) == Datum::ofBool(true);
}

Datum Entry::datum(const char* key, const Type& wanted) const {
    const json& given = at(key);
    if (given.is_object() && given.contains("file")) {
        requireKnownKeys(given, {"file", "name"});
        return readTensorValue(context.folder / textFromJson(given["file"]),
                               textFromJson(given.value("name", json(""))), wanted);
    }
    return datumFromJson(given, wanted);
}

ValueId Entry::value(const char* key) {
    return selectors_.value(at(key));
}

std::vector<ValueId> Entry::values(const char* key) {
    std::vector<ValueId> found;
    for (const json& selector : list(key)) {
        found.push_back(selectors_.value(selector));
    }
    return found;
}

NodeId Entry::node(const char* key) {
    return selectors_.node(at(key));
}

std::vector<NodeId> Entry::nodes() {
    if (!has("nodes")) {
        return {node()};
    }
    std::vector<NodeId> found;
    for (const json& selector : list("nodes")) {
        found.push_back(selectors_.node(selector));
    }
    return found;
}

std::size_t Entry::inputSlot(NodeId node) const {
    if (!at("input").is_string()) {
        return count("input");
    }
    if (const OperatorSchema* schema = schemaOf(model, node)) {
        const auto port = std::ranges::find(schema->inputs, text("input"), &PortSchema::name);
        if (port != schema->inputs.end()) {
            return port - schema->inputs.begin();
        }
    }
    fail("{} has no input named '{}'", printable(model[node].op), printable(text("input")));
}

void requireKnownKeys(const json& fields, const std::vector<std::string_view>& keys) {
    if (!fields.is_object()) {
        fail("expected an object, but found {}", printable(jsonText(fields, -1).substr(0, 60)));
    }

    for (const auto& field : fields.items()) {
        if (std::ranges::count(keys, field.key()) == 0) {
            fail("\"{}\" is not one of its keys ({})", printable(field.key()), fmt::join(keys, " "));
        }
    }
}

nlohmann::json textToJson(std::string_view text) {
    return datumToJson(Datum::ofString(std::string(text)));
}

std::string textFromJson(const json& text) {
    return datumFromJson(text, Type::of(Type::Kind::String)).text();
}

} // namespace graphloupe::edits
