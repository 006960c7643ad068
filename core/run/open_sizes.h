#pragma once

#include "core/formats/size_expression.h"
#include "core/run/inputs.h"

/// The sizes of open dimensions in generated inputs, for a model that has no InputRules to state them.
namespace graphloupe {

/// Its symbol, or `x[0]` where it has none.
std::string dimensionKey(const Value& input, std::size_t axis, const Dim& dim);
/// The tensor type within optionals and lists.
const Type& innermost(const Type& type);

class OpenSizes {
public:
    explicit OpenSizes(const Model& model);

    /// The keys and symbols whose sizes can be chosen, in the order of the inputs.
    const std::vector<std::string>& free() const { return free_; }
    /// Whether the key's size follows from others: `past + 1`, or the length of a mask over a cache and new tokens.
    bool isDerived(const std::string& key) const { return derived_.contains(key); }

    /// Those that `setup.dims`, the given inputs and the generators' shapes settle.
    SymbolSizes givenSizes(const RunSetup& setup) const;
    /// For all keys and symbols. The rest are the usual ones, as far as the formulas allow.
    SymbolSizes completed(SymbolSizes given) const;

private:
    /// A formula of symbols, or else the sum of two dimensions.
    struct Derivation {
        std::string formula;
        /// For a sum: what the symbols in `formula` stand for.
        std::map<std::string, std::string> keys;
    };

    void findFormulas(const std::vector<std::string>& keys);
    void findCacheMasks();
    void solve(const Derivation& derivation, std::int64_t size, SymbolSizes& sizes) const;

    const Model& model_;
    std::vector<std::string> free_;
    std::map<std::string, Derivation> derived_;
};

/// Adds to `setup.dims` the sizes without which the operators of the graph would not fit together, as far as shape
/// inference finds them. Most models need none.
void addForcedSizes(const Model& model, RunSetup& setup);

} // namespace graphloupe
