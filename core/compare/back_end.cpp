#include "core/compare/back_end.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/worker_service.h"
#include "core/compare/recorded_side.h"
#include "core/ir/wire.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {

const BackEnd& backEndFor(const Model& model, std::string_view name) {
    if (name == recordedBackEnd().name) {
        return recordedBackEnd();
    }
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

BackEndOutputs runOn(const BackEnd& backEnd, const Model& model, const RunSetup& setup, Progress& progress) {
    WireWriter writer;
    writer(std::string(backEnd.name));
    writer(model);
    writer(setup);
    return WireReader(askWorker(outputsService, writer.take(), progress)).next<BackEndOutputs>();
}

BackEndOutputs runOrCrashOn(const BackEnd& backEnd, const Model& model, const RunSetup& setup, Progress& progress) {
    try {
        return runOn(backEnd, model, setup, progress);
    } catch (const Error& error) {
        return {{.finished = false, .message = error.what()}};
    }
}

std::string serveOutputs(std::string_view request, const ProviderFactory& providers) {
    WireReader reader(request);
    const auto name = reader.next<std::string>();
    const Snapshot model = std::make_shared<const Model>(reader.next<Model>());
    const auto setup = reader.next<RunSetup>();
    const BackEndRun run = backEndFor(*model, name).run({model, setup, providers});
    return encode(BackEndOutputs{run.outcome, run.outcome.finished ? fetchOutputs(run.values) : std::vector<Datum>()});
}

std::vector<Datum> fetchOutputs(const RunValuesOf& values) {
    std::vector<Datum> outputs;
    for (const ValueId output : values.model[values.model.entry].outputs) {
        outputs.push_back(values.fetch(output).value_or(Datum()));
    }
    return outputs;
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
