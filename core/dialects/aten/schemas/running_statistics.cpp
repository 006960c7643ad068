#include "core/dialects/aten/schemas/running_statistics.h"

#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_names.h"

namespace graphloupe {

std::optional<RunningStatistics> runningStatisticsOf(const Node& node) {
    const std::string_view name = bareOperator(node.op);
    RunningStatistics statistics;
    if (isAmong(name, "batch_norm native_batch_norm _native_batch_norm_legit _batch_norm_impl_index cudnn_batch_norm "
                      "miopen_batch_norm instance_norm")) {
        statistics = {.training = 5, .arePerInstance = name == "instance_norm"};
    } else if (name == "_batch_norm_with_update") {
        statistics = {.momentum = 5};
    } else if (name == "batch_norm_update_stats") {
        statistics = {.mean = 1, .variance = 2, .momentum = 3};
    } else {
        return std::nullopt;
    }
    // The overload `no_stats` has two inputs fewer.
    return node.inputs.size() > statistics.momentum ? std::optional(statistics) : std::nullopt;
}

} // namespace graphloupe
