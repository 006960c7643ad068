// Tries sizes against shape inference: where the usual ones conflict, the conflicting node's operands suggest others.

#include "core/analysis/shapes.h"
#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/run/input_guesses.h"
#include "core/run/open_sizes.h"

#include <ranges>
#include <set>

namespace graphloupe {
namespace {

/// Of nodes inferred in all, which bounds the time for a model that no sizes fit.
constexpr std::int64_t mostInferredNodes = 100'000;
constexpr std::int64_t mostTrials = 300;
constexpr std::int64_t largestTriedSize = 1 << 16;

/// With one name for the batch and at most one each for the other common axes, there is nothing to bring in line.
bool hasOnlyCommonSizes(const Model& model, const OpenSizes& open, const SymbolSizes& given) {
    std::set<std::string> leading;
    for (const ValueId input : model[model.entry].inputs) {
        if (const std::optional<Shape>& shape = model[input].type.shape;
            shape && shape->size() > 1 && !(*shape)[0].isFixed()) {
            leading.insert(dimensionKey(model[input], 0, (*shape)[0]));
        }
    }
    if (std::ranges::all_of(open.free(), [&](const std::string& key) { return given.contains(key); })) {
        return true;
    }
    std::set<std::string_view> kinds;
    return std::ranges::all_of(open.free(), [&](const std::string& key) {
        for (const std::string_view kind : {"batch", "past", "seq", "height", "width"}) {
            if (mentions(key, {kind}) || (kind == "batch" && leading.contains(key))) {
                return kinds.insert(kind).second;
            }
        }
        return false;
    });
}

class SizeSearch {
public:
    SizeSearch(const Model& model, const OpenSizes& open, SymbolSizes given)
        : model_(model), open_(open), given_(std::move(given)),
          trialsLeft_(std::clamp<std::int64_t>(mostInferredNodes / (model.nodeLimit() + 1), 4, mostTrials)) {
        // A declared type with other names for the sizes would only hide the inferred one.
        for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
            if (model.contains(id) && model[id].producer && model[id].type.shape && !model[id].type.fixedSizes()) {
                sized_.edit(id).type.shape.reset();
            }
        }
    }

    /// Nothing unless all conflicts can be removed.
    SymbolSizes find() && {
        SymbolSizes chosen;
        for (Trial current = attempt(chosen); current.conflict;) {
            std::optional<Trial> better = improve(chosen, current);
            if (!better) {
                return {};
            }
            current = *std::move(better);
        }
        return chosen;
    }

private:
    struct Trial {
        SymbolSizes sizes;
        /// The first node whose operands do not fit, and their sizes.
        NodeId conflict;
        std::set<std::int64_t> operandSizes;
    };

    Trial attempt(const SymbolSizes& chosen) {
        --trialsLeft_;
        SymbolSizes settled = given_;
        settled.insert(chosen.begin(), chosen.end());
        Trial trial{open_.completed(std::move(settled))};
        for (const ValueId input : model_[model_.entry].inputs) {
            const Value& declared = model_[input];
            for (std::size_t axis = 0; declared.type.shape && axis < declared.type.shape->size(); ++axis) {
                if (const Dim& dim = (*declared.type.shape)[axis]; !dim.isFixed()) {
                    (*sized_.edit(input).type.shape)[axis] = {trial.sizes.at(dimensionKey(declared, axis, dim))};
                }
            }
        }
        const InferredShapes shapes = inferShapes(sized_);
        for (const Diagnostic& conflict : shapes.conflicts) {
            // One in a branch may be there for other sizes.
            if (conflict.node && !conflict.value && model_[conflict.node].graph == model_.entry &&
                (!trial.conflict || conflict.node.index < trial.conflict.index)) {
                trial.conflict = conflict.node;
            }
        }
        for (const ValueId operand : trial.conflict ? model_[trial.conflict].inputs : std::vector<ValueId>()) {
            for (const Dim& dim : shapes.typeOf(operand).shape.value_or(Shape())) {
                if (dim.size > 0 && dim.size <= largestTriedSize) {
                    trial.operandSizes.insert(dim.size);
                }
            }
        }
        return trial;
    }

    /// Changes one size, so that the first conflict comes later or is gone. The last inputs give way first.
    std::optional<Trial> improve(SymbolSizes& chosen, const Trial& current) {
        for (const bool isInConflict : {true, false}) {
            for (const std::string& key : open_.free() | std::views::reverse) {
                const std::int64_t size = current.sizes.at(key);
                if (given_.contains(key) || current.operandSizes.contains(size) != isInConflict) {
                    continue;
                }
                for (const std::int64_t candidate : candidatesFor(size, current.operandSizes)) {
                    if (trialsLeft_ <= 0) {
                        return std::nullopt;
                    }
                    SymbolSizes changed = chosen;
                    changed[key] = candidate;
                    if (Trial trial = attempt(changed);
                        !trial.conflict || trial.conflict.index > current.conflict.index) {
                        chosen = std::move(changed);
                        return trial;
                    }
                }
            }
        }
        return std::nullopt;
    }

    /// A size of an operand, or the size that would make up for a difference between two of them.
    static std::vector<std::int64_t> candidatesFor(std::int64_t size, const std::set<std::int64_t>& operandSizes) {
        std::vector<std::int64_t> candidates(operandSizes.rbegin(), operandSizes.rend());
        for (const std::int64_t wanted : operandSizes) {
            for (const std::int64_t found : operandSizes) {
                for (const std::int64_t candidate :
                     {size + wanted - found, size * wanted % found == 0 ? size * wanted / found : 0}) {
                    if (candidate > 0 && candidate <= largestTriedSize &&
                        std::ranges::count(candidates, candidate) == 0) {
                        candidates.push_back(candidate);
                    }
                }
            }
        }
        std::erase(candidates, size);
        return candidates;
    }

    const Model& model_;
    const OpenSizes& open_;
    SymbolSizes given_;
    std::int64_t trialsLeft_;
    Model sized_ = model_;
};

} // namespace

void addForcedSizes(const Model& model, RunSetup& setup) {
    if (!model.inputRules.ranges.empty() || !conventionsOf(model).infersTypes) {
        return;
    }
    const OpenSizes open(model);
    SymbolSizes given = open.givenSizes(setup);
    if (!hasOnlyCommonSizes(model, open, given)) {
        setup.dims.merge(SizeSearch(model, open, std::move(given)).find());
    }
}

} // namespace graphloupe
