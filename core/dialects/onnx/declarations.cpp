#include "core/dialects/onnx/declarations.h"

#include "core/analysis/schema.h"
#include "core/analysis/shapes.h"
#include "core/dialects/onnx/type_merging.h"
#include "core/edit/declared_types.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/traversal.h"

#include <future>

namespace graphloupe::inference {
namespace {

using ValueSet = std::unordered_set<ValueId>;

/// Whether its type follows from the graph, so that a declaration can only repeat or refine that.
bool isDerived(const Value& value, GraphId main) {
    return !value.removed && (value.producer || (value.role == Value::Role::Input && value.graph != main));
}

/// Its elements may be sizes of other values.
bool mayHoldSizes(const Type& type) {
    return (type.dtype == DType::Unknown || isInteger(type.dtype)) && (!type.shape || type.shape->size() <= 1);
}

bool hasLooseEnds(const Model& model) {
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id) && model[id].role == Value::Role::Undefined && !model[id].uses.empty()) {
            return true;
        }
    }
    return false;
}

/// What the graph alone says.
InferredShapes inferUndeclared(Model model, const ValueSet& exempt, Progress& progress) {
    const GraphId main = mainGraph(model);
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (isDerived(model[id], main) && model[id].type.isKnown() && !exempt.contains(id)) {
            model.edit(id).type = {};
        }
    }
    return inferShapes(model, progress);
}

bool isPartlyUnknown(const Type& type) {
    if (type.isTensor()) {
        return !type.shape || std::ranges::count(*type.shape, Dim()) > 0;
    }
    return !type.isKnown() || std::ranges::any_of(type.items, isPartlyUnknown);
}

/// Finds the values whose types may differ between two versions of a model.
class DoubtFinder {
public:
    DoubtFinder(const Model& before, const Model& after, const ValueSet& exempt, Progress& progress)
        : before_(before), after_(after), isInDoubt_(after.valueLimit()) {
        auto earlier = std::async(std::launch::async, [&] { return inferUndeclared(before, {}, progress); });
        now_ = inferUndeclared(after, exempt, progress);
        old_ = earlier.get();
        for (const GraphId graph : after.topLevelGraphs()) {
            visitGraph(graph, false);
        }
    }

    bool isInDoubt(ValueId value) const { return value && isInDoubt_[value.index]; }

    /// What can still be declared. Where inference knows no dtype or rank, the old ones are the best there is.
    Type remainder(ValueId value, bool needsRank) const {
        Type fallback = withoutSizes(after_[value].type);
        if (haveRanksChanged_ && !needsRank && fallback.shape != Shape()) {
            fallback.shape.reset();
        }
        Type type = now_.typeOf(value);
        complete(type, fallback);
        return type;
    }

private:
    bool anyInDoubt(const std::vector<ValueId>& values) const {
        return std::ranges::any_of(values, [&](ValueId value) { return isInDoubt(value); });
    }

    void visitValue(ValueId id, bool hasOtherCause) {
        const Type& old = old_.typeOf(id);
        const Type& now = now_.typeOf(id);
        haveRanksChanged_ |= old.shape && now.shape && old.shape->size() != now.shape->size();
        isInDoubt_[id.index] =
            (now.isKnown() && now != old) || (hasOtherCause && (isPartlyUnknown(now) || mayHoldSizes(now)));
    }

    void visitGraph(GraphId id, bool areArgumentsInDoubt) {
        const Graph& graph = after_[id];
        for (const ValueId input : graph.inputs) {
            visitValue(input, areArgumentsInDoubt);
        }
        for (const ValueId constant : graph.constants) {
            visitValue(constant, !before_.contains(constant) ||
                                     !edits::tellTheSame(before_[constant].constant, after_[constant].constant));
        }
        for (const NodeId node : executionOrder(after_, id).sorted) {
            bool hasOtherCause = anyInDoubt(after_[node].inputs) || computesOtherwise(node);
            const bool areOperandsInDoubt = hasOtherCause;
            for (const GraphId nested : subgraphs(after_, node)) {
                visitGraph(nested, areOperandsInDoubt);
                hasOtherCause |= anyInDoubt(after_[nested].outputs);
            }
            for (const ValueId output : after_[node].outputs) {
                if (output) {
                    visitValue(output, hasOtherCause);
                }
            }
        }
    }

    /// Of an operator without a schema only the file knows anything, so its word stands while the operands' types do.
    bool computesOtherwise(NodeId id) const {
        if (!before_.contains(id)) {
            return false;
        }
        const Node& old = before_[id];
        const Node& now = after_[id];
        const auto isAlike = [&](ValueId a, ValueId b) {
            return a == b || (old_.typeOf(a) == now_.typeOf(b) && !isPartlyUnknown(now_.typeOf(b)) &&
                              !mayHoldSizes(now_.typeOf(b)));
        };
        return !std::ranges::equal(old.inputs, now.inputs, isAlike) ||
               (!edits::haveSameOperator(old, now) && (now.callee || schemaOf(after_, id)));
    }

    const Model& before_;
    const Model& after_;
    InferredShapes old_;
    InferredShapes now_;
    std::vector<bool> isInDoubt_;
    bool haveRanksChanged_ = false;
};

/// Gives the values whose declarations it has cut back.
std::vector<ValueId> withdrawDoubtful(const Model& before, Model& after, const ValueSet& exempt, Progress& progress) {
    const Model edited = after;
    const DoubtFinder doubts(before, edited, exempt, progress);
    const GraphId main = mainGraph(edited);
    const ValueSet outputs(edited[main].outputs.begin(), edited[main].outputs.end());
    std::vector<ValueId> withdrawn;
    for (ValueId id{0}; id.index < edited.valueLimit(); ++id.index) {
        if (isDerived(edited[id], main) && edited[id].type.isKnown() && doubts.isInDoubt(id) && !exempt.contains(id)) {
            after.edit(id).type = doubts.remainder(id, outputs.contains(id));
            withdrawn.push_back(id);
        }
    }
    return withdrawn;
}

} // namespace

void followEdits(const Model& before, Model& after, const ValueSet& exempt, Progress& progress) {
    // While a graph is unfinished, little can be inferred, and what it declares may soon hold again.
    const bool isFinished = !hasLooseEnds(after);
    std::vector<ValueId> outdated = isFinished && !edits::typesAlike(before, after)
                                        ? withdrawDoubtful(before, after, exempt, progress)
                                        : std::vector<ValueId>();
    const InferredShapes shapes = inferShapes(after, progress);
    const GraphId main = mainGraph(after);
    for (const Diagnostic& conflict : shapes.conflicts) {
        if (conflict.value && isDerived(after[conflict.value], main) && !exempt.contains(conflict.value)) {
            outdated.push_back(conflict.value);
        }
    }
    for (const ValueId value : outdated) {
        after.edit(value).type = shapes.typeOf(value);
    }
}

void declareOutputs(Model& model, Progress& progress) {
    const InferredShapes shapes = inferShapes(model, progress);
    for (const ValueId output : std::vector(model[mainGraph(model)].outputs)) {
        if (output && !model[output].type.isKnown()) {
            model.edit(output).type = shapes.typeOf(output);
        }
    }
}

} // namespace graphloupe::inference
