#pragma once

#include "core/analysis/number_rules.h"
#include "core/compare/precision.h"
#include "core/compare/run_values.h"

/// From a value as a run holds it to the numbers that it stands for, and back.
namespace graphloupe {

using FetchValue = std::function<std::optional<Datum>(ValueId)>;

/// A value with all that it takes to read it.
class StoredNumbers {
public:
    /// `fetch` gives its scale and its zero point.
    StoredNumbers(Datum stored, const NumberForm& form, const FetchValue& fetch);

    /// Codes through their scale and zero point, and in the plain layout.
    Datum plain() const;
    /// `numbers` as this value would hold them. Nothing where they do not fit.
    std::optional<Datum> holding(const Datum& numbers) const;
    Precision precision() const;

    /// The plain numbers of both, without the padding of blocks. With `mayReshape` the second takes the sizes of the
    /// first where only leading axes were merged. Nothing where one of them alone is of an unknown form.
    static std::optional<std::pair<Datum, Datum>> align(StoredNumbers a, StoredNumbers b, bool mayReshape);

private:
    /// Codes that were recorded come without a scale, and take that of the codes they are held against.
    void borrowScale(const StoredNumbers& other);
    template <typename Convert>
    Tensor throughScale(const Tensor& tensor, DType dtype, Convert convert) const;
    bool scaleFits() const;

    Datum stored_;
    NumberForm form_;
    std::vector<double> scales_;
    std::vector<double> zeroPoints_;
};

/// The numbers of one run.
class RunNumbers {
public:
    /// It refers to both.
    RunNumbers(const RunValuesOf& runValues, const std::vector<NumberForm>& numberForms)
        : values(runValues), model(runValues.model), forms(numberForms) {}

    /// Nothing for a value that the run has not reached.
    std::optional<StoredNumbers> read(ValueRef value) const;
    ValueId sourceOf(ValueId value) const { return forms[value.index].source; }

    const RunValuesOf& values;
    const Model& model;
    const std::vector<NumberForm>& forms;
};

/// The same as StoredNumbers::align, for values that may not exist.
std::optional<std::pair<Datum, Datum>> alignedNumbers(const RunNumbers& a, ValueRef ofA, const RunNumbers& b,
                                                      ValueRef ofB, bool mayReshape);

} // namespace graphloupe
