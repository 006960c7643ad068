#pragma once

#include "core/ir/model.h"
#include "core/run/inputs.h"

/// Gives the inputs of a run other sizes where an export leaves those open, since a rule may be right for one size
/// only.
namespace graphloupe {

struct InputAxis {
    /// As the export names it: `x`, or `x.0` for an item.
    std::string input;
    std::size_t axis = 0;
    std::int64_t otherSize = 0;
};
/// Axes that change together, since they have one size, and the model may rely on that.
using AxisGroup = std::vector<InputAxis>;

/// `inputs` are the export's, by name.
std::vector<AxisGroup> openAxes(const Model& source, const Model& exported, const std::map<std::string, Datum>& inputs);
/// Drops the axes of which the model takes one size only.
void dropFixedAxes(const Model& model, std::vector<AxisGroup>& groups);
/// All the axes, with another size for each symbol of `model`. None where no group mixes symbols.
AxisGroup withSymbolsApart(const Model& model, const std::vector<AxisGroup>& groups);
/// The source's setup, with the tensors of its inputs cut or continued along these axes.
RunSetup withOtherSizes(RunSetup setup, const AxisGroup& axes);

} // namespace graphloupe
