#include "core/workflows/sample_shapes.h"

#include "core/analysis/cost.h"
#include "core/ir/dialect.h"
#include "core/ir/format.h"
#include "core/run/blocking_run.h"

#include <algorithm>

namespace graphloupe {

bool needsSampleShapes(const Model& model, const InferredShapes& declared) {
    constexpr std::uint64_t mostWeightBytes = std::uint64_t{2} << 30;
    if (!model.entry || !formatInfo(model.format).holdsModule || conventionsOf(model).infersTypes) {
        return false;
    }
    const Graph& entry = model[model.entry];
    const auto hasSizes = [&](ValueId input) { return model[input].type.fixedSizes().has_value(); };
    return !entry.inputs.empty() && std::ranges::all_of(entry.inputs, hasSizes) &&
           costOf(model, declared, entry.nodes).bytes <= mostWeightBytes;
}

InferredShapes withSampleShapes(const Snapshot& model, InferredShapes declared, Progress& progress) {
    constexpr std::uint64_t keptBytes = 64 << 20;
    BlockingRun run(model, {.memory = keptBytes, .threads = 1}, progress);
    run.resume();
    for (const auto& [value, type] : run.types()) {
        // Within a loop or a branch, one run does not show what the value always is.
        if ((*model)[value].graph == model->entry && type.isTensor() && !declared.typeOf(value).shape) {
            declared.setType(value, type);
        }
    }
    return declared;
}

} // namespace graphloupe
