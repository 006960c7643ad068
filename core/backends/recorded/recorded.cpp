#include "core/compare/recorded_side.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

BackEndRun replayRecording(const BackEndCall& call) {
    BackEndRun run{{*call.model}};
    std::unordered_map<ValueId, RecordedValue> recorded;
    for (const RecordedValue& each : call.setup.recorded) {
        recorded.emplace(each.value, each);
        run.values.computed.push_back(each.value);
    }
    run.values.fetch = [model = call.model, inputs = call.setup.inputs,
                        recorded = std::move(recorded)](ValueId value) -> std::optional<Datum> {
        if (const auto found = recorded.find(value); found != recorded.end()) {
            return datumOf(found->second);
        }
        if (!value) {
            return std::nullopt;
        }
        const Value& declared = (*model)[value];
        if (declared.role == Value::Role::Input && declared.graph == model->entry && inputs.contains(declared.name)) {
            return inputs.at(declared.name);
        }
        const Datum* constant = constantOf(*model, value);
        return constant ? std::optional(*constant) : declared.constant;
    };
    return run;
}

} // namespace

const BackEnd& recordedBackEnd() {
    static const BackEnd backEnd{
        .name = "recorded", .title = "Recorded Tensors", .run = replayRecording, .isRecording = true};
    return backEnd;
}

} // namespace graphloupe
