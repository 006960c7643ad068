#include "core/base/error.h"
#include "core/dialects/onnx/kernels/control_flow.h"
#include "core/dialects/onnx/kernels/own/axis_slices.h"
#include "core/ir/elements.h"

namespace graphloupe {
namespace {

struct ScanBody : Body {
    ScanBody(const Model& model, const Node& node, bool isBatched) : Body(model, node) {
        const Datum* count = node.attribute("num_scan_inputs");
        const std::int64_t operands = std::ssize(node.inputs) - isBatched;
        const std::int64_t scanned = count ? count->asInt() : 0;
        if (scanned < 1 || scanned > operands || std::ssize(outputTypes) < operands - scanned) {
            fail("num_scan_inputs is {}, which does not fit {} inputs and a body with {} outputs", scanned, operands,
                 outputTypes.size());
        }
        stateCount = operands - scanned;
        const auto list = [&](std::string_view name, std::size_t length) {
            const Datum* given = node.attribute(name);
            const auto numbers = given ? given->asInts() : std::vector<std::int64_t>(length);
            if (numbers.size() != length) {
                fail("{} has {} items, but needs {}", name, numbers.size(), length);
            }
            return numbers;
        };
        inputAxes = list("scan_input_axes", scanned);
        inputDirections = list(isBatched ? "directions" : "scan_input_directions", scanned);
        outputAxes = list("scan_output_axes", outputTypes.size() - stateCount);
        outputDirections = list("scan_output_directions", outputTypes.size() - stateCount);
    }

    std::size_t stateCount;
    std::vector<std::int64_t> inputAxes;
    std::vector<std::int64_t> inputDirections;
    std::vector<std::int64_t> outputAxes;
    std::vector<std::int64_t> outputDirections;
};

class ScanRun : public Activation {
public:
    /// With `length`, only that many slices are scanned, and the outputs are padded to the inputs' length.
    ScanRun(std::shared_ptr<const ScanBody> body, std::span<const RunValue> inputs,
            std::optional<std::int64_t> length = {})
        : body_(std::move(body)),
          states_(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(body_->stateCount)),
          gathered_(body_->outputAxes.size()) {
        for (const RunValue& input : inputs.subspan(body_->stateCount)) {
            const std::int64_t own = lengthAlong(input.datum.tensor(), body_->inputAxes[scanned_.size()]);
            if (!scanned_.empty() && own != fullLength_) {
                fail("its scanned inputs have the lengths {} and {}", fullLength_, own);
            }
            fullLength_ = own;
            scanned_.push_back(input.datum.tensor());
        }
        length_ = length.value_or(fullLength_);
        if (length && (length_ < 1 || length_ > fullLength_)) {
            fail("a sequence length is {}, but must be from 1 to {}", length_, fullLength_);
        }
    }

    Next resume(RunValues results) override {
        for (std::size_t index = 0; index < results.size(); ++index) {
            if (index < states_.size()) {
                states_[index] = std::move(results[index]);
            } else {
                gathered_[index - states_.size()].push_back(results[index].datum.tensor());
            }
        }
        RunValues values = states_;
        if (iteration_ < length_) {
            for (std::size_t index = 0; index < scanned_.size(); ++index) {
                const std::int64_t at = body_->inputDirections[index] != 0 ? length_ - 1 - iteration_ : iteration_;
                values.push_back({Datum::ofTensor(sliceAt(scanned_[index], body_->inputAxes[index], at))});
            }
            return GraphCall{body_->graph, std::move(values), nullptr, iteration_++};
        }
        for (std::size_t index = 0; index < gathered_.size(); ++index) {
            std::vector<Tensor>& parts = gathered_[index];
            if (body_->outputDirections[index] != 0) {
                std::ranges::reverse(parts);
            }
            if (length_ < fullLength_) {
                parts.resize(fullLength_, blankTensor(parts[0].dtype, parts[0].sizes));
            }
            values.push_back(body_->gather(parts, values.size(), body_->outputAxes[index]));
        }
        return values;
    }

private:
    std::shared_ptr<const ScanBody> body_;
    RunValues states_;
    std::vector<Tensor> scanned_;
    std::vector<std::vector<Tensor>> gathered_;
    std::int64_t fullLength_ = 0;
    std::int64_t length_ = 0;
    std::int64_t iteration_ = 0;
};

/// Opset 8: all inputs and outputs have a batch axis first, and each item of the batch is a scan of its own.
class BatchedScanRun : public Activation {
public:
    BatchedScanRun(std::shared_ptr<const ScanBody> body, std::span<const RunValue> inputs)
        : body_(std::move(body)), inputs_(inputs.begin() + 1, inputs.end()), gathered_(body_->outputTypes.size()),
          batchSize_(lengthAlong(inputs_[0].datum.tensor(), 0)) {
        if (!inputs[0].datum.isNone()) {
            lengths_ = toInts(inputs[0].datum.tensor());
        }
        const auto differs = [&](const RunValue& input) { return lengthAlong(input.datum.tensor(), 0) != batchSize_; };
        if (std::ranges::any_of(inputs_, differs) || (lengths_ && std::ssize(*lengths_) != batchSize_)) {
            fail("its inputs differ in their batch size");
        }
    }

    Next resume(RunValues results) override {
        for (; item_ < batchSize_; ++item_) {
            if (!scan_) {
                RunValues slices;
                for (const RunValue& input : inputs_) {
                    slices.push_back({Datum::ofTensor(sliceAt(input.datum.tensor(), 0, item_))});
                }
                scan_.emplace(body_, slices, lengths_ ? std::optional((*lengths_)[item_]) : std::nullopt);
            }
            Next next = scan_->resume(std::exchange(results, {}));
            if (std::holds_alternative<GraphCall>(next)) {
                return next;
            }
            for (std::size_t index = 0; index < gathered_.size(); ++index) {
                gathered_[index].push_back(std::get<RunValues>(next)[index].datum.tensor());
            }
            scan_.reset();
        }
        RunValues outputs;
        for (const std::vector<Tensor>& parts : gathered_) {
            outputs.push_back(body_->gather(parts, outputs.size()));
        }
        return outputs;
    }

private:
    std::shared_ptr<const ScanBody> body_;
    RunValues inputs_;
    std::vector<std::vector<Tensor>> gathered_;
    std::int64_t batchSize_;
    std::optional<std::vector<std::int64_t>> lengths_;
    std::int64_t item_ = 0;
    std::optional<ScanRun> scan_;
};

} // namespace

std::shared_ptr<Kernel> scanKernel(const Model& model, const Node& node, std::int64_t opset) {
    const bool isBatched = opset < 9;
    const auto body = std::make_shared<const ScanBody>(model, node, isBatched);
    return makeKernel(interpreterName, [body, isBatched](const KernelCall& call) -> Kernel::Outcome {
        if (isBatched) {
            return std::make_unique<BatchedScanRun>(body, call.inputs);
        }
        return std::make_unique<ScanRun>(body, call.inputs);
    });
}

} // namespace graphloupe
