#include "core/dialects/onnx/kernels/packed_weights.h"

#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/run/warm_up.h"

#include <onnx/onnx_pb.h>

namespace graphloupe {
namespace {

// A smaller weight is packed faster than a session is made. A larger one belongs to a model whose packed weights would
// not be kept.
constexpr std::uint64_t smallestPacked = 256 << 10;
constexpr std::uint64_t largestPacked = 32 << 20;

bool packsWeights(std::string_view op) {
    return op.find("MatMul") != std::string_view::npos || op == "Gemm" || op == "Attention" || op == "LSTM" ||
           op == "GRU";
}

/// None where the weights are known to be too small.
std::vector<std::size_t> slotsToPack(const Model& model, const Node& node) {
    std::vector<std::size_t> slots;
    std::uint64_t bytes = 0;
    for (std::size_t slot = 1; slot < node.inputs.size() && packsWeights(node.op); ++slot) {
        const ValueId input = node.inputs[slot];
        const Datum* weight =
            conventionsOf(model).hasOpsets && model.contains(input) ? constantOf(model, input) : nullptr;
        if (weight) {
            slots.push_back(slot);
            // Widening doubles a weight.
            const bool isKnown = weight->isTensor() && !weight->tensor().isMissing();
            bytes += isKnown ? std::min(2 * weight->tensor().byteCount(), smallestPacked) : smallestPacked;
        }
    }
    return bytes >= smallestPacked ? slots : std::vector<std::size_t>();
}

void turnIntoConstant(onnx::GraphProto& graph, const std::string& name, const Tensor& weight) {
    auto& inputs = *graph.mutable_input();
    inputs.erase(std::ranges::find(inputs, name, &onnx::ValueInfoProto::name));
    onnx::TensorProto& stub = *graph.add_initializer();
    stub.set_name(name);
    stub.set_data_type(static_cast<int>(weight.dtype));
    stub.mutable_dims()->Assign(weight.sizes.begin(), weight.sizes.end());
    stub.set_data_location(onnx::TensorProto::EXTERNAL);
    onnx::StringStringEntryProto& location = *stub.add_external_data();
    location.set_key("location");
    location.set_value("memory");
}

} // namespace

PackedWeights::PackedWeights(const Model& model, const Node& node, std::shared_ptr<PackingAllowance> allowance)
    : allowance_(std::move(allowance)), slots_(slotsToPack(model, node)) {}

bool PackedWeights::mayApplyTo(const Model& model, const Node& node) {
    return !slotsToPack(model, node).empty();
}

/// 0 unless all of the weights are tensors of numbers.
std::uint64_t PackedWeights::bytesIn(std::span<const RunValue> inputs) const {
    std::uint64_t bytes = 0;
    for (const std::size_t slot : slots_) {
        if (!inputs[slot].datum.isTensor() || inputs[slot].datum.tensor().byteCount() == 0) {
            return 0;
        }
        bytes += inputs[slot].datum.tensor().byteCount();
    }
    return bytes;
}

bool PackedWeights::suits(std::span<const RunValue> inputs) const {
    const std::uint64_t bytes = bytesIn(inputs);
    return bytes >= smallestPacked && bytes <= largestPacked;
}

RunValues PackedWeights::run(std::span<const RunValue> inputs, const std::function<onnx::ModelProto()>& describe,
                             int threads) {
    std::vector<DType> dtypes;
    for (const RunValue& input : inputs) {
        dtypes.push_back(input.datum.isTensor() ? input.datum.tensor().dtype : DType::Unknown);
    }
    const auto isSame = [&](std::size_t slot, const Datum& held) {
        return &inputs[slot].datum.tensor() == &held.tensor();
    };
    if (!session_ || dtypes != inputDTypes_ || !std::ranges::equal(slots_, weights_, isSame)) {
        const WarmUp packing;
        forget();
        onnx::ModelProto model = describe();
        std::map<std::string, Datum> constants;
        for (const std::size_t slot : slots_) {
            const std::string name = model.graph().node(0).input(static_cast<int>(slot));
            turnIntoConstant(*model.mutable_graph(), name, inputs[slot].datum.tensor());
            constants[name] = weights_.emplace_back(inputs[slot].datum);
        }
        session_ = std::make_unique<SingleSession>(model, threads, constants);
        inputDTypes_ = std::move(dtypes);
        allowance_->used += keptBytes_ = bytesIn(inputs);
    }
    RunValues fed(inputs.begin(), inputs.end());
    for (const std::size_t slot : slots_) {
        fed[slot] = {};
    }
    RunValues outputs = session_->run(fed);
    if (allowance_->used > allowance_->limit) {
        const WarmUp freeing;
        forget();
    }
    return outputs;
}

void PackedWeights::forget() {
    allowance_->used -= std::exchange(keptBytes_, 0);
    session_.reset();
    weights_.clear();
}

} // namespace graphloupe
