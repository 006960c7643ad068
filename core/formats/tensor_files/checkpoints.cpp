#include "core/formats/tensor_files/checkpoints.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace graphloupe {
namespace {

std::string dottedPath(std::string_view outer, std::string_view name) {
    // A long key above many items would otherwise be copied for each.
    constexpr std::size_t longestPath = 4096;
    if (outer.size() > longestPath) {
        fail("a name is longer than {} bytes, which is the limit", longestPath);
    }
    return outer.empty() ? std::string(name) : fmt::format("{}.{}", outer, name);
}

std::string nameOfKey(const Datum& key) {
    return key.is(Datum::Kind::String) ? key.text() : datumText(key);
}

/// Null unless the object has such a field, and it is a dict.
const Datum* dictField(const Datum& object, const char* name) {
    if (!object.is(Datum::Kind::Object)) {
        return nullptr;
    }
    const auto key = std::ranges::find(object.keys(), Datum::ofString(name));
    const Datum* field = key == object.keys().end() ? nullptr : &object.items()[key - object.keys().begin()];
    return field && field->is(Datum::Kind::Dict) ? field : nullptr;
}

bool isPickledModule(const Datum& saved) {
    return dictField(saved, "_parameters") && dictField(saved, "_modules");
}

void addModuleState(const Datum& module, const std::string& path, std::vector<NamedDatum>& state) {
    for (const char* name : {"_parameters", "_buffers", "_modules"}) {
        const Datum* members = dictField(module, name);
        for (std::size_t i = 0; members && i < members->items().size(); ++i) {
            const Datum& member = members->items()[i];
            if (isPickledModule(member)) {
                addModuleState(member, dottedPath(path, nameOfKey(members->keys()[i])), state);
            } else if (!member.isNone()) {
                state.push_back({dottedPath(path, nameOfKey(members->keys()[i])), member});
            }
        }
    }
}

bool holdsTensor(const Datum& value) {
    return value.isTensor() || (value.hasItems() && std::ranges::any_of(value.items(), holdsTensor));
}

void addLeaves(const Datum& value, const std::string& path, std::vector<NamedDatum>& leaves) {
    const auto named = namedItemsOf(value);
    if (named && !named->empty()) {
        for (const NamedDatum& item : *named) {
            addLeaves(item.value, dottedPath(path, item.name), leaves);
        }
    } else if (!named && value.hasItems() && holdsTensor(value)) {
        for (std::size_t i = 0; i < value.items().size(); ++i) {
            addLeaves(value.items()[i], dottedPath(path, std::to_string(i)), leaves);
        }
    } else {
        const bool isScalar = value.isTensor() && value.tensor().sizes.empty() && !value.tensor().isMissing();
        leaves.push_back({path, isScalar ? Datum::ofTensor(value.tensor().loaded()) : value});
    }
}

struct WeightSet {
    std::string key;
    std::vector<NamedDatum> weights;
};

bool isTensorEntry(const NamedDatum& entry) {
    return entry.value.isTensor();
}

/// Two levels reach `{'state': {'model': ...}}`, and not the moments of an optimiser or the scores of a callback.
std::vector<WeightSet> nestedWeightSets(const std::vector<NamedDatum>& entries, bool mayDescend) {
    std::vector<WeightSet> sets;
    std::vector<WeightSet> others;
    for (const NamedDatum& entry : entries) {
        // Any other object may be a weight itself, such as a quantized one.
        const bool mayBeSet = entry.value.is(Datum::Kind::Dict) || isPickledModule(entry.value);
        if (auto items = mayBeSet ? namedItemsOf(entry.value) : std::nullopt; items && !items->empty()) {
            const bool isWeights = std::ranges::count_if(*items, isTensorEntry) * 2 > std::ssize(*items);
            (isWeights ? sets : others).push_back({entry.name, std::move(*items)});
        }
    }
    if (sets.empty() && mayDescend) {
        for (const WeightSet& outer : others) {
            for (WeightSet& inner : nestedWeightSets(outer.weights, false)) {
                sets.push_back({dottedPath(outer.key, inner.key), std::move(inner.weights)});
            }
        }
    }
    return sets;
}

/// One under a usual key, unless another has a weight of the same name, as an averaged copy does.
const WeightSet* evidentWeightSet(const std::vector<WeightSet>& sets) {
    if (sets.size() == 1) {
        return sets.data();
    }
    const auto hasUsualKey = [](const WeightSet& set) { return isAmong(set.key, "state_dict model model_state_dict"); };
    if (std::ranges::count_if(sets, hasUsualKey) != 1) {
        return nullptr;
    }
    const WeightSet& usual = *std::ranges::find_if(sets, hasUsualKey);
    const auto bareName = [](std::string_view name) { return name.substr(name.starts_with("module.") ? 7 : 0); };
    std::set<std::string_view> names;
    for (const NamedDatum& weight : usual.weights) {
        names.insert(bareName(weight.name));
    }
    const auto isRival = [&](const WeightSet& set) {
        return &set != &usual && std::ranges::any_of(set.weights, [&](const NamedDatum& weight) {
            return names.contains(bareName(weight.name));
        });
    };
    return std::ranges::any_of(sets, isRival) ? nullptr : &usual;
}

std::string keysOf(const std::vector<WeightSet>& sets) {
    constexpr std::size_t mostShown = 8;
    std::vector<std::string> keys;
    for (const WeightSet& set : std::span(sets).first(std::min(sets.size(), mostShown))) {
        keys.push_back(fmt::format("'{}'", printable(set.key)));
    }
    return keys.empty() ? "none" : fmt::format("{}{}", fmt::join(keys, ", "), sets.size() > mostShown ? ", ..." : "");
}

} // namespace

std::optional<std::vector<NamedDatum>> namedItemsOf(const Datum& saved) {
    std::vector<NamedDatum> items;
    if (isPickledModule(saved)) {
        addModuleState(saved, {}, items);
        return items;
    }
    // A UserDict, such as what a tokenizer returns.
    if (const Datum* data = dictField(saved, "data"); data && saved.items().size() <= 3 && holdsTensor(*data)) {
        return namedItemsOf(*data);
    }
    if (!saved.is(Datum::Kind::Dict) && !saved.is(Datum::Kind::Object)) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < saved.items().size(); ++i) {
        items.push_back({nameOfKey(saved.keys()[i]), saved.items()[i]});
    }
    return items;
}

std::vector<NamedDatum> stateDictOf(const Datum& saved, std::string_view key) {
    const std::optional<std::vector<NamedDatum>> entries = namedItemsOf(saved);
    if (!entries) {
        fail("it holds {}, and no weights by name", saved.isTensor() ? "one tensor" : datumText(saved, 60));
    }
    const auto isDottedTensor = [](const NamedDatum& entry) {
        return isTensorEntry(entry) && entry.name.find('.') != std::string::npos;
    };
    const std::vector<WeightSet> sets =
        std::ranges::any_of(*entries, isDottedTensor) ? std::vector<WeightSet>() : nestedWeightSets(*entries, true);
    if (!key.empty()) {
        const auto chosen = std::ranges::find(sets, key, &WeightSet::key);
        if (chosen == sets.end()) {
            fail("it has no weights under '{}'; its sets of weights are {}", printable(key), keysOf(sets));
        }
        return chosen->weights;
    }
    if (sets.empty()) {
        if (!std::ranges::any_of(*entries, isTensorEntry)) {
            fail("it holds no state dict");
        }
        return *entries;
    }
    if (const WeightSet* evident = evidentWeightSet(sets)) {
        return evident->weights;
    }
    fail("it holds several sets of weights: {}; choose one by adding its key to the file's name, as in FILE:{}",
         keysOf(sets), printable(sets[0].key));
}

std::vector<NamedDatum> leavesOf(const Datum& saved) {
    std::vector<NamedDatum> leaves;
    addLeaves(saved, {}, leaves);
    return leaves;
}

} // namespace graphloupe
