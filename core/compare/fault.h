#pragma once

#include "core/compare/error_measures.h"
#include "core/compare/precision.h"

/// Whether a node's own error is rounding, and if not, what kind of fault it is.
namespace graphloupe {

struct Fault {
    enum class Kind : std::uint8_t {
        None,
        Values,
        Shape,
        Overflow,       ///< `found` is beyond `limit`, the largest number of its dtype.
        Saturation,     ///< `found` is beyond `limit`, the end of the range of its codes.
        CoarseScale,    ///< The values span `found` steps, of `limit`.
        WrongScale,     ///< The values are `found` times what they should be.
        WrongZeroPoint, ///< The values are all off by `found`.
        LostPrecision,  ///< The node computes well, but rounding before it has ruined its result.
        Inherited,      ///< The node computes well, from the results of a fault.
    };

    Kind kind = Kind::None;
    double found = 0;
    double limit = 0;
};

/// How far a value moves when what was rounded to make it is rounded otherwise.
struct Spread {
    double squares = 0;
    std::int64_t count = 0;
    double largest = 0;
};

struct NodeResults {
    /// What A computed.
    Datum reference;
    /// What A computes from B's inputs of the node, and so what B should have computed.
    Datum expected;
    Datum actual;
    Precision ofExpected;
    Precision ofActual;
    /// Whether B has integer codes, and so scales to get wrong.
    bool hasScales = false;
};

/// A node's own error. Errors and allowances are absolute.
struct OwnError {
    /// What it is, if it is too large.
    Fault fault;
    /// No rounding elsewhere can excuse it.
    bool isCertain = false;
    /// A or B alone has a NaN or an infinity, which came in with the node's inputs.
    bool carriesNonFinite = false;
    double largest = 0;
    double largestReference = 0;
    /// What the value's own precision allows, at the most.
    double rounding = 0;
    /// By how much the elements are beyond what that allows.
    Spread excess;

    bool isExplainedBy(const Spread& spread) const;
    double allowance(const Spread& spread) const;
};

/// `floor` is what even float32 is allowed.
OwnError measureOwnError(const NodeResults& results, Tolerance floor);

} // namespace graphloupe
