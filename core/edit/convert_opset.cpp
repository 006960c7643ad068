#include "core/analysis/schema.h"
#include "core/edit/operations.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"

#include <onnx/version_converter/convert.h>

namespace graphloupe::edits {
namespace {

/// The converter goes through a graph of its own, which has no place for these.
void restoreAnnotations(const Model& before, Model& after) {
    std::unordered_map<std::string, NodeId> originals;
    for (const GraphId graph : before.graphs()) {
        for (const NodeId node : before[graph].nodes) {
            originals.try_emplace(nodeLabel(before, node), node);
        }
    }
    for (const GraphId graph : after.graphs()) {
        for (const NodeId node : std::vector(after[graph].nodes)) {
            if (const auto original = originals.find(nodeLabel(after, node)); original != originals.end()) {
                after.edit(node).metadata = before[original->second].metadata;
                after.edit(node).scope = before[original->second].scope;
            }
        }
    }
    after.edit(after.entry).metadata = before[mainGraph(before)].metadata;
    after.format = before.format;
    after.path = before.path;
    after.file = before.file;
}

/// Nor has it one for sparse weights.
void densifyWeights(Model& model) {
    for (const GraphId graph : model.graphs()) {
        for (const ValueId value : std::vector(model[graph].constants)) {
            const Tensor& tensor = model[value].constant->tensor();
            if (std::holds_alternative<SparseData>(tensor.storage)) {
                model.defineAsConstant(value, graph, Datum::ofTensor(tensor.loaded()));
            }
        }
    }
}

} // namespace

void applyConvertOpset(Entry& entry) {
    Model& model = entry.model;
    if (model.family() != Family::Onnx) {
        fail("only ONNX models have an opset");
    }
    const auto version = static_cast<int>(entry.count("to"));
    if (version < 1 || version > latestOpset("")) {
        fail("opsets go from 1 to {}", latestOpset(""));
    }
    const std::int64_t from = opsetVersion(model, mainGraph(model), "");
    if (version == from) {
        return;
    }
    // The converter leaves function bodies as they are.
    model.entry = mainGraph(model);
    applyInlineFunctions(entry);
    densifyWeights(model);
    std::vector<Tensor> heldBack;
    onnx::ModelProto proto = modelToProto(model, {.heldBack = &heldBack});
    try {
        proto = onnx::version_conversion::ConvertVersion(proto, version);
    } catch (const std::exception& error) {
        const std::string_view message = error.what();
        const std::size_t reason = message.find("failed: ");
        fail("opset {} cannot be converted to {}: {}", from, version,
             printable(reason == message.npos ? message : message.substr(reason + 8)));
    }
    // The lowest IR version that has the dtypes of the opset.
    const int irVersion = version >= 25   ? 13
                          : version >= 24 ? 12
                          : version >= 23 ? 11
                          : version >= 21 ? 10
                          : version >= 19 ? 9
                                          : 0;
    proto.set_ir_version(std::max<std::int64_t>(proto.ir_version(), irVersion));
    Model converted = modelFromProto(std::move(proto), heldBack);
    restoreAnnotations(model, converted);
    model = std::move(converted);
}

} // namespace graphloupe::edits
