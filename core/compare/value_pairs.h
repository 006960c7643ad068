#pragma once

#include "core/compare/fault.h"
#include "core/compare/matching.h"
#include "core/compare/plain_numbers.h"

namespace graphloupe {

/// A value of B and the value of A that it should equal.
struct ValuePair {
    static constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

    ValueId a;
    ValueId b;
    Evidence evidence = Evidence::Structure;
    /// Their producers are partners, and so are their users: they mean the same, whatever they hold.
    bool isFirm = false;
    /// Found because their users are partners, and not their producers.
    bool isByUsers = false;
    /// They differ, but may never have meant the same. Such a pair is not a divergence.
    bool isDoubtful = false;
    /// Of the numbers that they stand for.
    ErrorMeasures error;
    /// Across formats: all that speaks for them is that both move the elements of partners in some way.
    bool isLoose = false;

    /// More than their content speaks for it.
    bool isCredible = true;
    /// One may have merged its leading axes, as for a product of matrices.
    bool mayBeReshaped = false;
    Fault fault;
    /// Where they were judged by their precision, as shares of A's largest magnitude: the largest error that B's node
    /// made by itself, and how much of that rounding may explain.
    double ownError = unmeasured;
    double allowance = unmeasured;

    /// In a loop or a function a value is computed several times. The pair tells of the first time that it differs,
    /// or else of the worst.
    std::uint32_t timesCompared = 1;
    std::int64_t ordinalInA = -1;
    Occurrence inB{.ordinal = -1};
    /// The same goes for samples.
    std::uint32_t sample = 0;
    std::uint32_t divergingSamples = 0;
    /// Signal to noise from the mean of the samples' shares of noise.
    double meanSnr = unmeasured;

    bool diverges() const { return !error.withinTolerance && !isDoubtful; }
    ValueRef refInA() const { return {a, ordinalInA}; }
    ValueRef refInB() const { return {b, inB.ordinal}; }
};

/// What the two graphs suggest before any number is known. A value may be in several.
std::vector<ValuePair> candidatePairs(const Model& a, const Model& b, const Matching& matching);

/// The two runs of a comparison, and how closely their numbers must agree as they are.
struct RunPair {
    const RunNumbers& a;
    const RunNumbers& b;
    Tolerance tolerance;

    std::optional<std::pair<Datum, Datum>> numbersOf(const ValuePair& pair) const {
        return alignedNumbers(a, pair.refInA(), b, pair.refInB(), pair.mayBeReshaped);
    }
};

/// Measures the candidates, keeps the best for each of these values of B, and looks for partners of the rest.
std::vector<ValuePair> choosePairs(const RunPair& runs, std::span<const ValueId> values,
                                   const std::vector<ValuePair>& candidates);

/// Results that are worth pairing: not those of constant nodes, which count as part of their users.
bool isComputed(const Model& model, ValueId value);

} // namespace graphloupe
