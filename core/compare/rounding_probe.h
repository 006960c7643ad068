#pragma once

#include "core/compare/compared_run.h"

namespace graphloupe {

/// Measures what rounding can do to a value, through any operators: it runs the model with whatever was rounded on the
/// way to that value (weights, and results that are in no pair) moved by a step at random.
class RoundingProbe {
public:
    struct Options {
        /// The values whose error is known, and which so stay as they were.
        std::function<bool(ValueId)> isKnown;
        /// The other side is the same model. It has the same weights, and rounds few results to other codes.
        bool sharesRounding = false;
        /// The known values came from a finer model, and were rounded when this one took them.
        bool roundsKnown = false;
        /// Where the other side shows that it computes in narrow floats, but not how: those.
        DType assumedFloat = DType::Unknown;
        Tolerance tolerance;
    };

    /// It refers to `side`.
    RoundingProbe(const ComparedRun& side, Options options);
    RoundingProbe(const RoundingProbe&) = delete;
    RoundingProbe& operator=(const RoundingProbe&) = delete;

    /// With other random steps each time.
    void run();
    /// Adds how far the last run has moved the value.
    void addSpread(ValueRef value, Spread& spread) const;

private:
    std::optional<Datum> standInFor(const OperandRead& read, const Datum& own) const;
    std::optional<Tensor> roundedOtherwise(const OperandRead& read, const Tensor& tensor, bool isKnown) const;

    const ComparedRun& side_;
    Options options_;
    std::uint64_t runs_ = 0;
    Experiment undisturbedRun_;
    Experiment disturbedRun_;
    const RunNumbers* undisturbed_;
    const RunNumbers* disturbed_ = nullptr;
};

} // namespace graphloupe
