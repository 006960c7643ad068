#include "tests/fuzz/script_mutator.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <map>
#include <random>

namespace graphloupe::test {
namespace {

using nlohmann::json;

/// Every part within `value`, under the key of the innermost object that holds it.
void listParts(json& value, const std::string& key, std::vector<std::pair<std::string, json*>>& parts) {
    parts.emplace_back(key, &value);
    for (auto item = value.begin(); value.is_structured() && item != value.end(); ++item) {
        listParts(*item, value.is_object() ? item.key() : key, parts);
    }
}

} // namespace

ScriptMutator scriptMutator(const std::filesystem::path& seeds) {
    std::map<std::string, json> known{{"", json::parse(R"([null, true, 0, 1, 2, 3, -1, 0.5, 1e30, 4294967296,
        9223372036854775807, "", "x", "nan", [], [[]], [0], [-1, 1], {}, {"id": 0}, {"id": 1}, {"id": 4}])")}};
    for (const auto& file : std::filesystem::directory_iterator(seeds)) {
        json script = json::parse(std::ifstream(file.path()));
        std::vector<std::pair<std::string, json*>> parts;
        listParts(script, "", parts);
        for (const auto& [key, part] : parts) {
            known[key].push_back(*part);
        }
    }
    return [known](std::string_view text, unsigned seed) {
        json script = json::parse(text, nullptr, false);
        if (script.is_discarded()) {
            return std::string();
        }
        std::mt19937 random(seed);
        const auto anyOf = [&](auto& items) { return std::next(items.begin(), random() % items.size()); };
        std::vector<std::pair<std::string, json*>> parts;
        listParts(script, "", parts);
        const auto [key, part] = *anyOf(parts);
        const auto& [otherKey, others] = *anyOf(known);
        const json& alike = known.at(known.contains(key) && random() % 4 > 0 ? key : "");
        const auto choice = random() % 4;
        if (choice == 0 && part->is_structured() && !part->empty()) {
            part->erase(anyOf(*part));
        } else if (choice == 1 && part->is_object()) {
            (*part)[otherKey] = *anyOf(others);
        } else if (choice != 3 && part->is_array()) {
            part->insert(part->empty() ? part->end() : anyOf(*part), *anyOf(alike));
        } else {
            *part = choice == 2 ? json(*anyOf(parts)->second) : *anyOf(alike);
        }
        return script.dump();
    };
}

} // namespace graphloupe::test
