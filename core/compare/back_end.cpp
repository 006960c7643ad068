#include "core/compare/back_end.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {

const BackEnd& backEndFor(const Model& model, std::string_view name) {
    const std::span<const BackEnd> all = allBackEnds();
    const auto found = name.empty() ? all.begin() : std::ranges::find(all, name, &BackEnd::name);
    if (found == all.end()) {
        fail("there is no back end '{}', only {}", printable(name),
             fmt::join(all | std::views::transform(&BackEnd::name), ", "));
    }
    if (!found->appliesTo(model)) {
        fail("the back end {} does not run {}", found->name, formatInfo(model.format).title);
    }
    return *found;
}

BackEndRun runWithOutputs(const Snapshot& model, std::vector<Datum> outputs) {
    BackEndRun run{{*model}};
    std::map<ValueId, Datum> data;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const ValueId output = (*model)[model->entry].outputs.at(index);
        if (output && data.emplace(output, std::move(outputs[index])).second) {
            run.values.computed.push_back(output);
        }
    }
    run.values.fetch = [model, data = std::move(data)](ValueId value) {
        const auto found = data.find(value);
        return found == data.end() ? std::nullopt : std::optional(found->second);
    };
    return run;
}

} // namespace graphloupe
