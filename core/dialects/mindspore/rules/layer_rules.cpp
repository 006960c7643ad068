#include "core/base/error.h"
#include "core/dialects/mindspore/rules/rule_support.h"

namespace graphloupe::mindspore {
namespace {

std::int64_t channelAxis(const Call& call) {
    return isChannelsLast(call) ? call["x"].knownRank() - 1 : 1;
}

/// A vector of one number for each channel, shaped to broadcast against `x`.
Operand perChannel(Builder& b, const Call& call, const Operand& vector) {
    const Ints trailingAxes = axisRange(1, call["x"].knownRank() - channelAxis(call));
    const Operand typed = b.like(vector, call["x"]);
    return trailingAxes.empty() ? typed : b.op("Unsqueeze", {typed, integers(trailingAxes)});
}

Operand biasAdd(Builder& b, const Call& call) {
    return b.op("Add", {call["x"], perChannel(b, call, call["bias"])});
}

Operand lastAxesSwapped(Builder& b, const Operand& x) {
    Ints axes = axisRange(0, x.knownRank());
    if (axes.size() < 2) {
        return x;
    }
    std::swap(axes[axes.size() - 2], axes.back());
    return b.op("Transpose", {x}, {{"perm", axes}});
}

Operand matMul(Builder& b, const Call& call) {
    const bool swapsA = call["transpose_a"].asBool();
    const bool swapsB = call["transpose_b"].asBool();
    const Operand x = call["a"];
    const Operand y = call["b"];
    if ((swapsA || swapsB) && x.rank() == 2 && y.rank() == 2 && isFloat(x.dtype())) {
        return b.op("Gemm", {x, y}, {{"transA", swapsA}, {"transB", swapsB}});
    }
    return b.op("MatMul", {swapsA ? lastAxesSwapped(b, x) : x, swapsB ? lastAxesSwapped(b, y) : y});
}

Operand dense(Builder& b, const Call& call) {
    const Operand product = b.op("MatMul", {call["x"], lastAxesSwapped(b, call["weight"])});
    return call["bias"].isNone() ? product : b.op("Add", {product, call["bias"]});
}

Operand meanSquare(Builder& b, const Operand& x, const Ints& axes) {
    return b.op("ReduceMean", {b.op("Mul", {x, x}), integers(axes)});
}

/// `centred` over the root of `variance` and epsilon.
Operand standardised(Builder& b, const Call& call, const Operand& centred, const Operand& variance) {
    return b.op("Div", {centred, b.op("Sqrt", {b.op("Add", {variance, b.like(call["epsilon"], variance)})})});
}

Operand batchNorm(Builder& b, const Call& call) {
    const Operand x = call["x"];
    Operand mean = b.like(call["mean"], x);
    Operand variance = b.like(call["variance"], x);
    if (call["is_training"].asBool()) {
        Ints axes = axisRange(0, x.knownRank());
        std::erase(axes, channelAxis(call));
        const Operand batchMean = b.op("ReduceMean", {x, integers(axes)});
        mean = b.op("Reshape", {batchMean, integers({-1})});
        variance = b.op("Reshape", {meanSquare(b, b.op("Sub", {x, batchMean}), axes), integers({-1})});
    }
    Operand y;
    if (isChannelsLast(call)) {
        y = standardised(b, call, b.op("Sub", {x, mean}), variance);
        y = b.op("Add", {b.op("Mul", {y, b.like(call["scale"], x)}), b.like(call["bias"], x)});
    } else {
        y = b.op("BatchNormalization", {x, b.like(call["scale"], x), b.like(call["bias"], x), mean, variance},
                 {{"epsilon", call["epsilon"].asFloat()}});
    }
    // All but the first are the kernel's scratch space.
    return Operand::tuple({y, mean, variance, mean, variance});
}

Operand layerNorm(Builder& b, const Call& call) {
    const Operand x = call["x"];
    const std::int64_t rank = x.knownRank();
    const std::int64_t axis = positiveAxis(call["begin_norm_axis"].asInt(), rank);
    const Operand mean = b.op("ReduceMean", {x, integers(axisRange(axis, rank))});
    const Operand centred = b.op("Sub", {x, mean});
    const Operand variance = meanSquare(b, centred, axisRange(axis, rank));
    const Operand gamma = b.like(call["gamma"], x);
    const Operand beta = b.like(call["beta"], x);
    const Operand y =
        gamma.rank() == rank - axis
            ? b.op("LayerNormalization", {x, gamma, beta}, {{"axis", axis}, {"epsilon", call["epsilon"].asFloat()}})
            : b.op("Add", {b.op("Mul", {standardised(b, call, centred, variance), gamma}), beta});
    return Operand::tuple({y, mean, variance});
}

Operand rmsNorm(Builder& b, const Call& call) {
    const Operand x = call["x"];
    const Operand inverse =
        standardised(b, call, b.like(1, x), meanSquare(b, x, axisRange(-call["gamma"].knownRank(), 0)));
    return Operand::tuple({b.op("Mul", {b.op("Mul", {x, inverse}), call["gamma"]}), inverse});
}

/// Cuts the flat weights of an LSTM into ONNX's: all matrices come first, by layer and direction, and then all biases.
class LstmWeights {
public:
    LstmWeights(Builder& b, const Call& call)
        : b_(b), flat_(b.op("Reshape", {call["weight"], integers({-1})})), hidden_(call["hidden_size"].asInt()),
          layers_(call["num_layers"].asInt()), directions_(call["bidirectional"].asBool() ? 2 : 1),
          inputSize_(call["input_size"].asInt()) {
        const std::int64_t size = flat_.knownSize(0);
        if (hidden_ < 1 || layers_ < 1 || inputSize_ < 1 || std::max({hidden_, layers_, inputSize_}) > size) {
            fail("its sizes do not fit weights of {} elements", size);
        }
        for (std::int64_t layer = 0; layer < layers_ && nextBias_ <= size; ++layer) {
            nextBias_ += directions_ * 4 * hidden_ * (width(layer) + hidden_);
        }
        const std::int64_t oneBiasEach = layers_ * directions_ * 4 * hidden_;
        biases_ = call["has_bias"].asBool() ? std::clamp<std::int64_t>((size - nextBias_) / oneBiasEach, 1, 2) : 0;
        if (size != nextBias_ + biases_ * oneBiasEach) {
            fail("its weights have {} elements, but its sizes need {}", size, nextBias_ + biases_ * oneBiasEach);
        }
        if (layers_ * directions_ > 1 && biases_ != 2) {
            fail("a stacked or bidirectional LSTM is supported only with the GPU's layout of weights, which has two "
                 "biases");
        }
    }

    std::int64_t layers() const { return layers_; }
    std::int64_t directions() const { return directions_; }

    /// W, R and B. Layers must be asked for in order.
    Operands take(std::int64_t layer) {
        std::array<Operands, 3> parts;
        for (std::int64_t direction = 0; direction < directions_; ++direction) {
            parts[0].push_back(gates(nextMatrix_, {1, 4 * hidden_, width(layer)}));
            parts[1].push_back(gates(nextMatrix_, {1, 4 * hidden_, hidden_}));
            Operands pair;
            for (const int index : {0, 1}) {
                pair.push_back(index < biases_ ? gates(nextBias_, {1, 4 * hidden_})
                                               : b_.op("Expand", {b_.like(0, flat_), integers({1, 4 * hidden_})}));
            }
            parts[2].push_back(b_.op("Concat", pair, {{"axis", 1}}));
        }
        Operands joined;
        for (const Operands& part : parts) {
            joined.push_back(part.size() == 1 ? part[0] : b_.op("Concat", part, {{"axis", 0}}));
        }
        return joined;
    }

private:
    std::int64_t width(std::int64_t layer) const { return layer == 0 ? inputSize_ : directions_ * hidden_; }

    /// MindSpore's gates are i, f, g, o, and ONNX's i, o, f, g.
    Operand gates(std::int64_t& offset, const Ints& shape) {
        const std::int64_t begin = std::exchange(offset, offset + elementCount(shape));
        const Operand part = b_.op("Slice", {flat_, integers({begin}), integers({offset})});
        const Operand reordered =
            b_.op("Gather", {b_.op("Reshape", {part, integers({4, -1})}), integers({0, 3, 1, 2})});
        return b_.op("Reshape", {reordered, integers(shape)});
    }

    Builder& b_;
    Operand flat_;
    std::int64_t hidden_;
    std::int64_t layers_;
    std::int64_t directions_;
    std::int64_t inputSize_;
    std::int64_t biases_ = 0;
    std::int64_t nextMatrix_ = 0;
    std::int64_t nextBias_ = 0;
};

Operand lstm(Builder& b, const Call& call) {
    LstmWeights weights(b, call);
    if (call["dropout"].asFloat() != 0 && weights.layers() > 1) {
        fail("dropout between its layers has no rule");
    }
    const lower::Settings settings{{"hidden_size", call["hidden_size"].asInt()},
                                   {"direction", weights.directions() == 2 ? "bidirectional" : "forward"}};
    Operand x = call["x"];
    Operands lastH;
    Operands lastC;
    for (std::int64_t layer = 0; layer < weights.layers(); ++layer) {
        const auto initial = [&](std::string_view state) {
            const std::int64_t first = layer * weights.directions();
            return b.op("Slice", {call[state], integers({first}), integers({first + weights.directions()})});
        };
        const Operands w = weights.take(layer);
        const Operands results = b.ops("LSTM", {x, w[0], w[1], w[2], {}, initial("h"), initial("c")}, settings, 3);
        x = b.op("Reshape", {b.op("Transpose", {results[0]}, {{"perm", Ints{0, 2, 1, 3}}}), integers({0, 0, -1})});
        lastH.push_back(results[1]);
        lastC.push_back(results[2]);
    }
    const Operand scratch = b.op("Expand", {b.like(0, x), integers({1, 1})});
    return Operand::tuple(
        {x, b.op("Concat", lastH, {{"axis", 0}}), b.op("Concat", lastC, {{"axis", 0}}), scratch, scratch});
}

Operand dropout(Builder& b, const Call& call) {
    const Operands inputs{call["x"], lower::real(1 - call["keep_prob"].asFloat()), Datum::ofBool(true)};
    const Operands results = b.ops("Dropout", inputs, {{"seed", call["Seed0"].asInt() ^ call["Seed1"].asInt()}}, 2);
    return Operand::tuple({results[0], b.like(results[1], call["x"])});
}

/// The loss of each row, and its gradient.
Operands crossEntropy(Builder& b, const Operand& logits, const Operand& oneHot) {
    const Operand logs = b.op("LogSoftmax", {logits});
    const Operand sums = b.op("ReduceSum", {b.op("Mul", {oneHot, logs}), integers({-1})}, {{"keepdims", 0}});
    return {b.op("Neg", {sums}), b.op("Sub", {b.op("Exp", {logs}), oneHot})};
}

Operand sparseCrossEntropy(Builder& b, const Call& call) {
    const Operand logits = call["logits"];
    const Operand labels = b.tensor(call["labels"], DType::Int64);
    if (!call["is_grad"].asBool()) {
        return b.op("SoftmaxCrossEntropyLoss", {logits, labels});
    }
    const Operand classes = b.op("Range", {integer(0), b.size(logits, integer(1)), integer(1)});
    const Operand oneHot = b.like(b.op("Equal", {b.op("Unsqueeze", {labels, integers({-1})}), classes}), logits);
    return b.op("Div", {crossEntropy(b, logits, oneHot)[1], b.like(b.size(logits, integer(0)), logits)});
}

} // namespace

void addLayerRules(RuleTable& rules) {
    rules.add("BiasAdd", "x bias ; format|data_format=NCHW", biasAdd);
    rules.add("MatMul BatchMatMul",
              "a b ; transpose_a|transpose_x1=false transpose_b|transpose_x2=false activation_type=0", matMul);
    rules.add("Dense", "x weight bias=None", dense);
    rules.add("BatchNorm",
              "x scale bias mean variance ; is_training=false epsilon=1e-5 ~momentum=0.1 format|data_format=NCHW",
              batchNorm);
    rules.add("LayerNorm", "x gamma beta ; begin_norm_axis=1 ~begin_params_axis=1 epsilon=1e-7", layerNorm);
    rules.add("RmsNorm", "x gamma ; epsilon=1e-6", rmsNorm);
    rules.add(
        "LSTM",
        "x h c weight ; input_size hidden_size num_layers=1 has_bias=true bidirectional=false dropout=0 proj_size=0",
        lstm);
    rules.add("Dropout", "x ; keep_prob=0.5 Seed0=0 Seed1=0", dropout);
    rules.add("SparseSoftmaxCrossEntropyWithLogits", "logits labels ; is_grad=false", sparseCrossEntropy);
    rules.add("SoftmaxCrossEntropyWithLogits", "logits labels", [](Builder& b, const Call& call) {
        return Operand::tuple(crossEntropy(b, call["logits"], call["labels"]));
    });
}

} // namespace graphloupe::mindspore
