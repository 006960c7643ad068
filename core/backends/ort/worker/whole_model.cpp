#include "core/backends/ort/worker/whole_model.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/ort_session.h"
#include "core/formats/onnx/proto.h"
#include "core/lower/weights.h"
#include "core/run/map_tensors.h"

#include <QThread>

#include <onnx/onnx_pb.h>
#include <onnxruntime/core/session/onnxruntime_c_api.h>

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

std::vector<Datum> outputsOfWhole(const Model& model, const RunSetup& setup, OrtLevel level) {
    constexpr std::array levels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED, ORT_ENABLE_ALL};
    WholeModelOptions options{levels.at(static_cast<std::size_t>(level)), setup.disabledOptimizers};
    RunValues inputs;
    for (const ValueId input : model[model.entry].inputs) {
        if (const Datum* given = givenInput(model, input, setup); given || !model[input].constant) {
            inputs.push_back({mapTensors(given ? *given : generateInput(model, input, setup), &Tensor::loaded)});
        } else {
            options.inputsAtDefault.insert(model[input].name);
        }
    }
    std::map<std::string, Datum> weights;
    const SingleSession session(messageOf(model, weights),
                                setup.threads > 0 ? setup.threads : QThread::idealThreadCount(), weights, options);
    std::vector<Datum> outputs;
    std::ranges::transform(session.run(inputs), std::back_inserter(outputs), &RunValue::datum);
    return outputs;
}

/// None where an optimiser made the node, or several fit.
NodeId failedNode(const Model& model, const OrtError& error) {
    std::vector<NodeId> nodes = model[model.entry].nodes;
    std::erase_if(nodes, [&](NodeId node) { return model[node].op != error.op || model[node].name != error.nodeName; });
    return nodes.size() == 1 ? nodes.front() : NodeId();
}

} // namespace

BackEndRun runWholeModel(const BackEndCall& call, OrtLevel level) {
    RunOutcome outcome{.finished = false};
    std::vector<Datum> outputs;
    if (call.stopBefore) {
        return {runWithOutputs(call.model, {}).values, outcome};
    }
    try {
        outputs = outputsOfWhole(withAllWeights(*call.model, call.setup, outcome.madeUpWeights), call.setup, level);
        outcome.finished = true;
    } catch (const OrtError& error) {
        outcome.node = failedNode(*call.model, error);
        outcome.message =
            outcome.node || error.op.empty() ? error.what() : fmt::format("in a {} node: {}", error.op, error.what());
        outcome.lacksKernel = outcome.message.find("Could not find an implementation") != std::string::npos;
    } catch (const Error& error) {
        outcome.message = error.what();
    }
    BackEndRun run = runWithOutputs(call.model, std::move(outputs));
    run.outcome = outcome;
    return run;
}

} // namespace graphloupe
