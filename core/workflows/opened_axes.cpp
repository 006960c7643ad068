#include "core/workflows/opened_axes.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/run/blocking_run.h"

namespace graphloupe {
namespace {

std::string axisKey(const Value& input, std::size_t axis) {
    return fmt::format("{}[{}]", input.name, axis);
}

} // namespace

Model withOpenedAxes(Model source, const std::vector<std::string>& names) {
    if (conventionsOf(source).enforcesInputTypes || !source.contains(source.entry)) {
        return source;
    }
    const auto isNamed = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
    const bool opensBatch = isNamed("batch") && std::ranges::count(symbolicDimensions(source), "batch") == 0;
    std::optional<Dim> batch;
    for (const ValueId id : dataInputs(source)) {
        Value& input = source.edit(id);
        for (std::size_t axis = 0; input.type.shape && axis < input.type.shape->size(); ++axis) {
            Dim& dim = (*input.type.shape)[axis];
            batch = batch.value_or(dim);
            const bool isBatch = opensBatch && axis == 0 && dim == batch;
            if (dim.isFixed() && (isBatch || isNamed(axisKey(input, axis)))) {
                dim = {.symbol = isBatch ? "batch" : ""};
                input.type.spelling.clear();
            }
        }
    }
    return source;
}

std::string objectionToOpening(const Model& source, const Model& opened, RunSetup setup, Progress& progress) {
    bool hasOpened = false;
    for (const ValueId id : dataInputs(source)) {
        const Shape before = source[id].type.shape.value_or(Shape());
        const Shape after = opened[id].type.shape.value_or(Shape());
        for (std::size_t axis = 0; axis < before.size(); ++axis) {
            if (before[axis] != after[axis]) {
                hasOpened = true;
                setup.inputs.clear();
                std::int64_t& size =
                    setup.dims[after[axis].symbol.empty() ? axisKey(source[id], axis) : after[axis].symbol];
                size = size == before[axis].size ? 2 * size : size;
            }
        }
    }
    try {
        if (hasOpened) {
            runModel(std::make_shared<const Model>(opened), std::move(setup), progress);
        }
    } catch (const Error& error) {
        return fmt::format("The source has its sizes baked in, and with others {}. Export it without --dim, and use "
                           "set-dimension on the result.",
                           error.what());
    }
    return {};
}

} // namespace graphloupe
