#pragma once

#include "core/base/error.h"
#include "core/compare/numeric.h"

namespace graphloupe {

/// Pairs of input names, A's first.
using InputMapping = std::vector<std::pair<std::string, std::string>>;

/// Pairing the inputs otherwise, or giving values for them, may help.
class InputMismatch : public Error {
public:
    using Error::Error;
};

/// `(image: float32[1,3,224,224])`
std::string signatureText(const Model& model);

/// `mapping`, and then the other inputs by name or else by position, as far as there are any on both sides.
InputMapping completeMapping(const Model& a, const Model& b, const InputMapping& mapping);

struct SharedRun {
    /// With the inputs that `numbers` come from.
    ComparedModel a;
    ComparedModel b;
    /// As A calls them.
    std::vector<std::string> generatedInputs;
    /// How those were made, where the usual ones showed nothing.
    std::string trial;
    NumericComparison numbers;
};

/// Runs both on the same inputs: what A's or else B's setup has for a pair, or else a generated value, converted to
/// each model's dtype. Throws an InputMismatch with both signatures where an input has no partner or does not fit it.
/// Where an output shows nothing, it goes on with other generated inputs.
SharedRun compareOnSharedInputs(const ComparedModel& a, const ComparedModel& b, const InputMapping& mapping,
                                const Matching& matching, const NumericOptions& options,
                                Progress& progress = Progress::unwatched());

} // namespace graphloupe
