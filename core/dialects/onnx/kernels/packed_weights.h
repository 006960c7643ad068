#pragma once

#include "core/dialects/onnx/kernels/ort_session.h"

namespace graphloupe {

/// How much memory the packed weights of all nodes may keep between steps.
struct PackingAllowance {
    std::uint64_t limit = 0;
    std::uint64_t used = 0;
};

/// A session of one node's own, which has the node's weights as constants. ONNX Runtime then rearranges them once, and
/// not in every run, where that takes a quarter of a transformer's time.
///
/// The last bits of a result depend on it, so whether a weight is packed goes by its size alone. The allowance only
/// decides whether the session is kept or made again.
class PackedWeights {
public:
    PackedWeights(const Model& model, const Node& node, std::shared_ptr<PackingAllowance> allowance);
    PackedWeights(const PackedWeights&) = delete;
    PackedWeights& operator=(const PackedWeights&) = delete;
    ~PackedWeights() { forget(); }

    /// Whether the node has weights that may be large enough, so that its kernel is its own.
    static bool mayApplyTo(const Model& model, const Node& node);
    bool suits(std::span<const RunValue> inputs) const;
    /// `describe` gives the node's model with all its operands as inputs.
    RunValues run(std::span<const RunValue> inputs, const std::function<onnx::ModelProto()>& describe, int threads);

private:
    std::uint64_t bytesIn(std::span<const RunValue> inputs) const;
    void forget();

    std::shared_ptr<PackingAllowance> allowance_;
    std::vector<std::size_t> slots_;
    /// One for each slot.
    std::vector<Datum> weights_;
    std::vector<DType> inputDTypes_;
    std::unique_ptr<SingleSession> session_;
    std::uint64_t keptBytes_ = 0;
};

} // namespace graphloupe
