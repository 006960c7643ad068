#pragma once

#include "core/compare/error_measures.h"
#include "core/ir/model.h"

#include <functional>

/// Holds the outputs of two runs against each other. They are what a caller of the model sees, so unlike the values in
/// between they may not be left without a partner, or gain a dimension of size 1.
namespace graphloupe {

/// A tensor or number within an output.
struct OutputPart {
    ValueId output;
    /// `NAME`, or `NAME.0` or `NAME.key` for an item.
    std::string name;
    Datum value;
    /// Its declared shape says that it never has elements.
    bool isAlwaysEmpty = false;
};

/// In the order in which an export makes outputs of them. `outputs` are those of the entry graph.
std::vector<OutputPart> outputParts(const Model& model, std::span<const Datum> outputs);

/// Whether agreeing with it is evidence: any two models agree on NaNs, infinities and nothing.
bool showsAnything(const Datum& value);

struct OutputFinding {
    enum class Kind : std::uint8_t { Missing, OtherShape, OtherValues, NothingShown, Extra, OtherDType };

    Kind kind = Kind::Missing;
    std::string output;
    /// A sentence without its full stop.
    std::string text;

    bool isFailure() const { return kind != Kind::Extra && kind != Kind::OtherDType; }
    bool isDifference() const { return isFailure() && kind != Kind::NothingShown; }
    static auto fields(auto& self) { return std::tie(self.kind, self.output, self.text); }
};

using PartsAgree = std::function<bool(const OutputPart& a, const OutputPart& b)>;

/// Adds what is to be said of one pair. Gives its largest difference, which is infinite where the shapes differ.
double judgeOutput(const OutputPart& a, const OutputPart& b, Tolerance tolerance, const PartsAgree& agree,
                   std::vector<OutputFinding>& findings);

/// `corrections` are the user's own pairs, as in NumericOptions. `agree` may pass parts that are beyond the tolerance.
std::vector<OutputFinding> compareOutputs(const std::vector<OutputPart>& a, const std::vector<OutputPart>& b,
                                          Tolerance tolerance,
                                          std::span<const std::pair<ValueId, ValueId>> corrections = {},
                                          const PartsAgree& agree = {});

} // namespace graphloupe
