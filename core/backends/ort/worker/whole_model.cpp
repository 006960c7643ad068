#include "core/backends/ort/worker/whole_model.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/ort_session.h"
#include "core/formats/onnx/proto.h"
#include "core/lower/weights.h"
#include "core/run/map_tensors.h"

#include <QThread>

#include <onnx/onnx_pb.h>

namespace graphloupe {
namespace {

/// The model's message. Its large weights go to `weights` instead, so that it stays below protobuf's 2 GB.
onnx::ModelProto messageOf(const Model& model, std::map<std::string, Datum>& weights) {
    std::vector<Tensor> heldBack;
    onnx::ModelProto proto = modelToProto(model, {.heldBack = &heldBack});
    for (const onnx::TensorProto& weight : proto.graph().initializer()) {
        if (const std::optional<std::size_t> index = heldBackIndex(weight)) {
            weights[weight.name()] = Datum::ofTensor(heldBack[*index].loaded());
        }
    }
    if (weights.size() == heldBack.size()) {
        return proto;
    }
    // ONNX Runtime takes only the main graph's weights from memory.
    weights.clear();
    return modelToProto(model);
}

std::vector<Datum> outputsOfWhole(const Model& model, const RunSetup& setup) {
    std::map<std::string, Datum> weights;
    onnx::ModelProto proto = messageOf(model, weights);
    const auto declared = proto.graph().input();
    proto.mutable_graph()->clear_input();
    RunValues inputs;
    for (int index = 0; index < declared.size(); ++index) {
        const ValueId input = model[model.entry].inputs.at(index);
        if (const Datum* given = givenInput(model, input, setup); given || !model[input].constant) {
            *proto.mutable_graph()->add_input() = declared[index];
            inputs.push_back({mapTensors(given ? *given : generateInput(model, input, setup), &Tensor::loaded)});
        }
    }
    const SingleSession session(proto, setup.threads > 0 ? setup.threads : QThread::idealThreadCount(), weights,
                                SingleSession::Optimizations::All);
    std::vector<Datum> outputs;
    std::ranges::transform(session.run(inputs), std::back_inserter(outputs), &RunValue::datum);
    return outputs;
}

} // namespace

BackEndRun runWholeModel(const BackEndCall& call) {
    RunOutcome outcome;
    try {
        const Model complete = withAllWeights(*call.model, call.setup, outcome.madeUpWeights);
        BackEndRun run = runWithOutputs(call.model, outputsOfWhole(complete, call.setup));
        run.outcome = outcome;
        return run;
    } catch (const Error& error) {
        outcome.finished = false;
        outcome.message = error.what();
        outcome.lacksKernel = outcome.message.find("Could not find an implementation") != std::string::npos;
    }
    BackEndRun failed = runWithOutputs(call.model, {});
    failed.outcome = outcome;
    return failed;
}

} // namespace graphloupe
