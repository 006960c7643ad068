#pragma once

#include "core/compare/error_measures.h"
#include "core/compare/matching.h"

#include <functional>

namespace graphloupe {

/// A value of B and the value of A that it should equal.
struct ValuePair {
    ValueId a;
    ValueId b;
    Evidence evidence = Evidence::Structure;
    /// Their producers are partners, and so are their users: they mean the same, whatever they hold.
    bool isFirm = false;
    /// Found because their users are partners, and not their producers.
    bool isByUsers = false;
    /// They differ, but may never have meant the same. Such a pair is not a divergence.
    bool isDoubtful = false;
    ErrorMeasures error;
    /// Across formats: all that speaks for them is that both move the elements of partners in some way.
    bool isLoose = false;

    bool diverges() const { return !error.withinTolerance && !isDoubtful; }
};

/// What the two graphs suggest before any number is known. A value may be in several.
std::vector<ValuePair> candidatePairs(const Model& a, const Model& b, const Matching& matching);

/// One model's run.
struct RunValuesOf {
    const Model& model;
    /// The results that exist, in the order in which they were computed.
    std::vector<ValueId> computed;
    /// Also gives inputs. Nothing for a value that the run has not reached.
    std::function<std::optional<Datum>(ValueId)> fetch;
};

/// Measures the candidates, keeps the best for each value of B, looks by content for partners of the rest, and decides
/// which are doubtful. In the order of B's run.
std::vector<ValuePair> choosePairs(const RunValuesOf& a, const RunValuesOf& b, const std::vector<ValuePair>& candidates,
                                   Tolerance tolerance, Progress& progress = Progress::unwatched());

/// Results that are worth pairing: not those of constant nodes, which count as part of their users.
bool isComputed(const Model& model, ValueId value);

} // namespace graphloupe
