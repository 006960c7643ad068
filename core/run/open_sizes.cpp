#include "core/run/open_sizes.h"

#include "core/base/error.h"
#include "core/run/input_guesses.h"

#include <set>

namespace graphloupe {
namespace {

void forEachOpenDimension(const Model& model, const auto& visit) {
    for (const ValueId id : model[model.entry].inputs) {
        const std::optional<Shape>& shape = innermost(model[id].type).shape;
        for (std::size_t axis = 0; shape && axis < shape->size(); ++axis) {
            if (!(*shape)[axis].isFixed()) {
                visit(id, axis, dimensionKey(model[id], axis, (*shape)[axis]));
            }
        }
    }
}

/// `batch-size` and `h/w` are only names.
bool looksLikeFormula(std::string_view key) {
    return key.find_first_of("+*(") != key.npos || key.find(" - ") != key.npos || key.find("//") != key.npos;
}

bool isCache(const Value& input) {
    return input.type.isTensor() && mentions(input.name, {"past", "cache"}) &&
           !mentions(input.name, {"encoder", "position"});
}

} // namespace

std::string dimensionKey(const Value& input, std::size_t axis, const Dim& dim) {
    return dim.symbol.empty() || dim.symbol == "?" ? fmt::format("{}[{}]", input.name, axis) : dim.symbol;
}

const Type& innermost(const Type& type) {
    const bool wraps = type.kind == Type::Kind::Optional || type.kind == Type::Kind::List;
    return wraps && !type.items.empty() ? innermost(type.items[0]) : type;
}

OpenSizes::OpenSizes(const Model& model) : model_(model) {
    std::vector<std::string> keys;
    std::set<std::string> seen;
    forEachOpenDimension(model, [&](ValueId, std::size_t, const std::string& key) {
        if (seen.insert(key).second) {
            keys.push_back(key);
        }
    });
    findFormulas(keys);
    findCacheMasks();
    std::erase_if(free_, [&](const std::string& key) { return isDerived(key); });
}

void OpenSizes::findFormulas(const std::vector<std::string>& keys) {
    std::set<std::string> seen;
    for (const std::string& key : keys) {
        std::vector<std::string> symbols = looksLikeFormula(key) ? symbolsIn(key) : std::vector<std::string>();
        SymbolSizes trial;
        for (const std::string& symbol : symbols) {
            trial[symbol] = 64;
        }
        if (!symbols.empty() && symbols[0] != key && evaluateSize(key, trial)) {
            derived_[key] = {key};
        } else {
            symbols = {key};
        }
        std::ranges::copy_if(symbols, std::back_inserter(free_),
                             [&](const std::string& symbol) { return seen.insert(symbol).second; });
    }
}

// A decoder's mask covers its cache and the new tokens. Exporters give that length a name of its own.
void OpenSizes::findCacheMasks() {
    std::optional<std::string> cached;
    std::set<std::string> outsideMasks;
    forEachOpenDimension(model_, [&](ValueId input, std::size_t axis, const std::string& key) {
        const bool isCached = mentions(key, {"past"}) && !mentions(key, {"encoder"});
        const bool isAlongCache = isCache(model_[input]) && axis + 2 == model_[input].type.shape->size() && axis > 0;
        if (!cached && !isDerived(key) && !mentions(model_[input].name, {"mask"}) && (isCached || isAlongCache)) {
            cached = key;
        }
        if (!mentions(model_[input].name, {"mask"})) {
            outsideMasks.insert(key);
        }
    });
    const std::vector<ValueId>& inputs = model_[model_.entry].inputs;
    const auto tokens = std::ranges::find_if(inputs, [&](ValueId id) {
        const Value& input = model_[id];
        return input.type.shape && input.type.shape->size() > 1 && !input.constant &&
               !mentions(input.name, {"mask", "past", "cache", "encoder"});
    });
    if (!cached || tokens == inputs.end()) {
        return;
    }
    const Dim& fresh = (*model_[*tokens].type.shape)[1];
    const std::string freshKey = dimensionKey(model_[*tokens], 1, fresh);
    const Derivation sum = fresh.isFixed() ? Derivation{fmt::format("cached + {}", fresh.size), {{"cached", *cached}}}
                                           : Derivation{"fresh + cached", {{"cached", *cached}, {"fresh", freshKey}}};
    forEachOpenDimension(model_, [&](ValueId id, std::size_t axis, const std::string& key) {
        const Value& input = model_[id];
        const bool isMaskLength = mentions(input.name, {"mask"}) && !mentions(input.name, {"encoder"}) && axis > 0 &&
                                  axis + 1 == innermost(input.type).shape->size() && !outsideMasks.contains(key);
        if ((isMaskLength || mentions(key, {"total_seq"})) && key != *cached && key != freshKey &&
            !isDerived(freshKey)) {
            derived_.try_emplace(key, sum);
        }
    });
}

SymbolSizes OpenSizes::givenSizes(const RunSetup& setup) const {
    SymbolSizes sizes = setup.dims;
    forEachOpenDimension(model_, [&](ValueId input, std::size_t axis, const std::string& key) {
        const Datum* given = givenInput(model_, input, setup);
        const auto generator = setup.generators.find(model_[input].name);
        const Sizes* actual = given ? (given->isTensor() ? &given->tensor().sizes : nullptr)
                              : generator != setup.generators.end() && generator->second.sizes
                                  ? &*generator->second.sizes
                                  : nullptr;
        if (actual && actual->size() == innermost(model_[input].type).shape->size()) {
            sizes.try_emplace(key, (*actual)[axis]);
        }
    });
    return sizes;
}

/// Of several open symbols, all but the last get their usual sizes, or else 1.
void OpenSizes::solve(const Derivation& derivation, std::int64_t size, SymbolSizes& sizes) const {
    const auto keyOf = [&](const std::string& symbol) {
        return derivation.keys.empty() ? symbol : derivation.keys.at(symbol);
    };
    for (const bool takesUsual : {true, false}) {
        SymbolSizes local;
        std::vector<std::string> open;
        for (const std::string& symbol : symbolsIn(derivation.formula)) {
            const auto known = sizes.find(keyOf(symbol));
            local[symbol] = known != sizes.end() ? known->second : takesUsual ? defaultDimension(keyOf(symbol)) : 1;
            if (known == sizes.end()) {
                open.push_back(symbol);
            }
        }
        if (open.empty()) {
            return;
        }
        local.erase(open.back());
        solveForSymbol(derivation.formula, size, local);
        if (local.contains(open.back()) && (local.at(open.back()) > 0 || !takesUsual)) {
            for (const std::string& symbol : open) {
                sizes[keyOf(symbol)] = local.at(symbol);
            }
            return;
        }
    }
}

SymbolSizes OpenSizes::completed(SymbolSizes given) const {
    SymbolSizes sizes = std::move(given);
    for (const auto& [key, derivation] : derived_) {
        if (sizes.contains(key)) {
            solve(derivation, sizes.at(key), sizes);
        }
    }
    // `s0 - 2` needs more than the usual 1.
    for (const auto& [key, derivation] : derived_) {
        if (SymbolSizes usual; derivation.keys.empty() && !sizes.contains(key)) {
            for (const std::string& symbol : symbolsIn(key)) {
                usual[symbol] = sizes.contains(symbol) ? sizes.at(symbol) : defaultDimension(symbol);
            }
            if (evaluateSize(key, usual).value_or(0) < 1) {
                solve(derivation, 1, sizes);
            }
        }
    }
    for (const std::string& key : free_) {
        sizes.try_emplace(key, defaultDimension(key));
    }
    for (const auto& [key, derivation] : derived_) {
        SymbolSizes local;
        for (const auto& [symbol, itsKey] : derivation.keys) {
            local[symbol] = sizes.at(itsKey);
        }
        const std::int64_t size = evaluateSize(derivation.formula, local.empty() ? sizes : local).value_or(-1);
        sizes.try_emplace(key, size < 0 ? defaultDimension(key) : size);
    }
    return sizes;
}

} // namespace graphloupe
