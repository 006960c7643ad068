#pragma once

#include "core/ir/model.h"
#include "core/run/run_state.h"

#include <functional>

namespace graphloupe {

/// One of the times that a value was computed.
struct Occurrence {
    /// Of its frame, as in ValueRef.
    std::int64_t ordinal = 0;
    /// From 0 in a loop's body, else -1.
    std::int64_t iteration = -1;
    /// Orders the occurrences of all values of a run.
    std::uint64_t time = 0;
};

/// One model's run.
struct RunValuesOf {
    const Model& model;
    /// The results that exist, in the order in which they were last computed.
    std::vector<ValueId> computed;
    /// As it was the last time. Also gives inputs. Nothing for a value that the run has not reached.
    std::function<std::optional<Datum>(ValueId)> fetch;

    // A back end that looks into loops and functions sets these.
    /// By the index of the node, in the order of their ordinals.
    std::vector<std::vector<Occurrence>> occurrences;
    std::function<std::optional<Datum>(ValueRef)> fetchOccurrence;
    /// Those of all its tensors, each once. Empty where it would have to fetch them to tell.
    std::vector<DType> dtypes;

    std::span<const Occurrence> occurrencesOf(ValueId value) const {
        const NodeId node = model[value].producer;
        return node && !occurrences.empty() ? std::span(occurrences[node.index]) : std::span<const Occurrence>();
    }
};

} // namespace graphloupe
