#include "core/passes/dimension/planning.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/wiring.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/lookup.h"

#include <set>

namespace graphloupe::passes::dimension {
namespace {

constexpr std::size_t mostChoicesBlamed = 8;
/// Each takes an inference of the whole model.
constexpr int mostAttempts = 300;

const Diagnostic* firstNewConflict(const InferredShapes& before, const InferredShapes& after) {
    const auto found = std::ranges::find_if(after.conflicts, [&](const Diagnostic& conflict) {
        return !conflict.value && conflict.severity == Severity::Error &&
               std::ranges::count(before.conflicts, conflict.node, &Diagnostic::node) == 0;
    });
    return found == after.conflicts.end() ? nullptr : &*found;
}

[[noreturn]] void failAt(const Model& model, const Diagnostic& conflict) {
    fail("node '{}' ({}) prevents it: {}", printable(nodeLabel(model, conflict.node)),
         printable(model[conflict.node].op), conflict.message);
}

class Planner {
public:
    Planner(const Rewriter& rewriter, const Opening& opening, std::int64_t probe, const RunSetup& sample)
        : rewriter_(rewriter), size_(opening.size) {
        // Other open sizes are doubled where the model allows, since a 1 would make them ambiguous too.
        for (const std::int64_t factor : {2, 1}) {
            const Model concrete = withSampleSizes(sample, factor);
            const Model earlier = withSize(concrete, opening, {size_});
            AxisTracker recorder(earlier, nothing_);
            earlierShapes_ = inference::inferObserved(earlier, recorder, rewriter.progress());
            recording_ = std::move(recorder.recording);
            probed_ = withSize(concrete, opening, {probe});
            if (earlierShapes_.conflicts.empty()) {
                break;
            }
        }
    }

    /// Tries the other readings of the nodes before a conflict, and goes on with the first that gets further.
    Mending plan() {
        Attempt current = attempt({});
        while (current.conflict) {
            std::optional<Attempt> better;
            for (const Decisions& decisions : alternatives(current)) {
                if (Attempt other = attempt(decisions); other.reach > current.reach) {
                    better = std::move(other);
                    break;
                }
            }
            if (!better || attempts_ > mostAttempts) {
                failAt(probed_, *current.conflict);
            }
            current = std::move(*better);
        }
        return std::move(current.mending);
    }

private:
    struct Attempt {
        Decisions decisions;
        Mending mending;
        std::optional<Diagnostic> conflict;
        /// How many nodes came before the conflict.
        std::size_t reach = SIZE_MAX;
        /// The choices that lead to it, the nearest first.
        std::vector<Choice> blamed;
    };

    Model withSampleSizes(const RunSetup& sample, std::int64_t factor) const {
        Model model = rewriter_.model();
        for (const ValueId input : std::vector(model[model.entry].inputs)) {
            const auto given = sample.inputs.find(model[input].name);
            std::optional<Shape>& shape = model.edit(input).type.shape;
            for (std::size_t axis = 0; shape && given != sample.inputs.end() && axis < shape->size(); ++axis) {
                if (Dim& dim = (*shape)[axis]; !dim.isFixed() && given->second.isTensor()) {
                    dim = {given->second.tensor().sizes.at(axis) * factor};
                }
            }
        }
        return model;
    }

    bool repeats(ValueId value, std::int64_t axis) {
        const Model& model = rewriter_.model();
        const auto [known, isNew] = repeats_.try_emplace({value, axis}, false);
        if (const Datum* stored = constantOf(model, value); isNew && stored) {
            known->second = repeatsAlong(onnx_format::asTensor(*stored), axis);
        } else if (isNew && edits::rootOf(model, model[value].graph) == model.entry) {
            known->second = repeatsAlong(rewriter_.evaluate({value}).at(0).tensor(), axis);
        }
        return known->second;
    }

    Attempt attempt(const Decisions& decisions) {
        ++attempts_;
        NodeMender mender(probed_, recording_, size_, decisions,
                          [this](ValueId value, std::int64_t axis) { return repeats(value, axis); });
        const InferredShapes shapes = inference::inferObserved(probed_, mender, rewriter_.progress());
        Attempt result{decisions};
        if (const Diagnostic* conflict = firstNewConflict(earlierShapes_, shapes)) {
            result.conflict = *conflict;
            result.reach = mender.steps[conflict->node];
            result.blamed = choicesBefore(mender, conflict->node);
        }
        result.mending = std::move(mender.mending);
        return result;
    }

    std::vector<Choice> choicesBefore(const NodeMender& mender, NodeId node) const {
        std::vector<Choice> choices;
        std::vector<ValueId> values = probed_[node].outputs;
        std::erase(values, ValueId());
        std::set<ValueId> seen;
        for (std::size_t next = 0; next < values.size() && choices.size() < mostChoicesBlamed; ++next) {
            const auto choice = mender.mending.choices.find(probed_[values[next]].producer);
            if (choice != mender.mending.choices.end() &&
                std::ranges::count(choices, choice->second.key, &Choice::key) == 0) {
                choices.push_back(choice->second);
            }
            std::ranges::copy_if(mender.sourcesOf(values[next]), std::back_inserter(values),
                                 [&](ValueId source) { return seen.insert(source).second; });
        }
        return choices;
    }

    /// Each changes one decision, but for the last, in which all sizes follow at once.
    static std::vector<Decisions> alternatives(const Attempt& failed) {
        std::vector<Decisions> all;
        Decisions following = failed.decisions;
        for (const Choice& choice : failed.blamed) {
            const std::size_t taken = failed.decisions.contains(choice.key) ? failed.decisions.at(choice.key) : 0;
            for (std::size_t way = 0; way < choice.count; ++way) {
                if (way != taken) {
                    all.emplace_back(failed.decisions)[choice.key] = way;
                }
            }
            if (choice.isAboutFollowing) {
                following[choice.key] = choice.count - 1;
            }
        }
        all.push_back(std::move(following));
        return all;
    }

    const Rewriter& rewriter_;
    std::int64_t size_;
    const Recording nothing_;
    Recording recording_;
    InferredShapes earlierShapes_;
    Model probed_;
    std::map<std::pair<ValueId, std::int64_t>, bool> repeats_;
    int attempts_ = 0;
};

void forgetShapes(Type& type) {
    type.shape.reset();
    std::ranges::for_each(type.items, forgetShapes);
}

} // namespace

Model withSize(Model model, const Opening& opening, const Dim& size) {
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& value = model[id];
        const bool isDerived = value.producer || (value.role == Value::Role::Input && value.graph != model.entry);
        if (!value.removed && isDerived && value.type.isKnown()) {
            forgetShapes(model.edit(id).type);
        }
    }
    for (const InputAxis& place : opening.axes) {
        model.edit(place.input).type.shape->at(place.axis) = size;
    }
    return model;
}

Mending planMending(const Rewriter& rewriter, const Opening& opening, std::int64_t probe, const RunSetup& sample) {
    return Planner(rewriter, opening, probe, sample).plan();
}

void requireFit(const Model& source, const Model& changed, Progress& progress) {
    const InferredShapes shapes = inferShapes(changed, progress);
    if (const Diagnostic* conflict = firstNewConflict(inferShapes(source, progress), shapes)) {
        failAt(changed, *conflict);
    }
}

} // namespace graphloupe::passes::dimension
