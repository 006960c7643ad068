#include "core/dialects/onnx/kernels/departures.h"

#include "core/dialects/onnx/kernels/own/kernels.h"
#include "core/dialects/onnx/kernels/own/resize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>

namespace graphloupe {
namespace {

using own::Operands;

/// Without an early exit, so that it is vectorised.
template <typename Bits, typename Test>
bool anyElement(const Tensor& tensor, Test test) {
    const std::span elements(reinterpret_cast<const Bits*>(tensor.bytes().data()),
                             tensor.bytes().size() / sizeof(Bits));
    Bits found = 0;
    for (const Bits bits : elements) {
        found |= test(bits) ? -1 : 0;
    }
    return found != 0;
}

/// Without its sign, a NaN has larger bits than infinity, and a finite number smaller ones.
bool holdsNan(const Tensor& tensor, bool orInfinity = false) {
    const auto exceeds = [&]<typename Bits>(Bits infinity) {
        const auto limit = static_cast<Bits>(orInfinity ? infinity - 1 : infinity);
        return anyElement<Bits>(tensor, [=](Bits bits) { return (bits & std::numeric_limits<Bits>::max()) > limit; });
    };
    switch (tensor.dtype) {
    case DType::Float16: return exceeds(std::int16_t{0x7c00});
    case DType::BFloat16: return exceeds(std::int16_t{0x7f80});
    case DType::Float32: return exceeds(std::int32_t{0x7f800000});
    case DType::Float64: return exceeds(std::int64_t{0x7ff0000000000000});
    default: return false;
    }
}

template <typename Test>
bool anyInput(const Operands& operands, Test test) {
    for (std::size_t slot = 0; slot < operands.size(); ++slot) {
        if (operands.has(slot) && test(operands[slot])) {
            return true;
        }
    }
    return false;
}

bool always(const Operands&) {
    return true;
}

bool hasNan(const Operands& operands) {
    return anyInput(operands, [](const Tensor& tensor) { return holdsNan(tensor); });
}

bool hasNonFinite(const Operands& operands) {
    return anyInput(operands, [](const Tensor& tensor) { return holdsNan(tensor, true); });
}

bool hasEmptyInput(const Operands& operands) {
    return anyInput(operands, [](const Tensor& tensor) { return std::ranges::count(tensor.sizes, 0) > 0; });
}

bool hasEmptyData(const Operands& operands) {
    return std::ranges::count(operands[0].sizes, 0) > 0;
}

bool isFloat64(const Operands& operands) {
    return operands[0].dtype == DType::Float64;
}

/// Its comparisons of 64-bit integers take the lower halves as signed, and some of its arithmetic goes through float64.
bool hasLargeInteger(const Operands& operands) {
    return anyInput(operands, [](const Tensor& tensor) {
        return (tensor.dtype == DType::Int64 || tensor.dtype == DType::UInt64) &&
               anyElement<std::int64_t>(tensor, [](std::int64_t x) { return x != static_cast<std::int32_t>(x); });
    });
}

bool powerExceedsFloat64(const Operands& operands) {
    if (operands[0].dtype != DType::Int64 || !isInteger(operands[1].dtype) || hasEmptyInput(operands)) {
        return false;
    }
    const auto magnitude = [](double x) { return std::abs(x); };
    const double base = std::abs(std::ranges::max(toDoubles(operands[0]), {}, magnitude));
    return std::pow(base, std::ranges::max(toDoubles(operands[1]))) >= 0x1p53;
}

/// It leaves the dilations out of automatic padding, or refuses them, and takes a negative padding for a shift.
bool misplacesWindows(const Operands& operands) {
    const Datum* autoPad = operands.node.attribute("auto_pad");
    if (!autoPad || !autoPad->text().starts_with("SAME")) {
        return autoPad && autoPad->text() == "VALID" && operands.integer("ceil_mode") != 0;
    }
    std::size_t axis = 2;
    return std::ranges::any_of(own::windowsOf(operands), [&](const own::Window& window) {
        const std::int64_t unread = operands[0].sizes[axis++] - (window.count - 1) * window.stride - window.extent();
        return window.dilation > 1 || unread > 1 || (unread > 0 && operands.node.op.ends_with("Pool"));
    });
}

/// Before opset 19 it also counts what lies beyond the padding. From then on it takes one axis's padding for another's.
bool miscountsPadding(const Operands& operands) {
    if (operands.integer("count_include_pad") == 0) {
        return false;
    }
    if (operands.opset < 19) {
        return operands.integer("ceil_mode") != 0;
    }
    const std::vector<own::Window> windows = own::windowsOf(operands);
    return std::ranges::any_of(windows, [&](const own::Window& window) {
        return window.before != windows[0].before || window.after != windows[0].before;
    });
}

/// It finds no index in a window that holds nothing but the lowest number of the dtype.
bool mayFindNoIndex(const Operands& operands) {
    if (operands.node.outputs.size() < 2 || !operands.node.outputs[1]) {
        return false;
    }
    const Tensor& x = operands[0];
    constexpr auto lowest = std::bit_cast<std::int32_t>(std::numeric_limits<float>::lowest());
    return x.dtype == DType::Float32 ? anyElement<std::int32_t>(x, [](std::int32_t bits) { return bits == lowest; })
                                     : isInteger(x.dtype);
}

/// It never makes a result larger than the windows reach.
bool stridesBeyondKernel(const Operands& operands) {
    const Datum* autoPad = operands.node.attribute("auto_pad");
    if (!autoPad || !autoPad->text().starts_with("SAME")) {
        return false;
    }
    return std::ranges::any_of(own::windowsOf(operands),
                               [](const own::Window& window) { return window.stride > window.extent(); });
}

bool hasZeroPointForEachChannel(const Operands& operands) {
    return operands.has(3) && operands[3].elementCount() > 1;
}

/// Processors with AVX2 and without VNNI add two products of a uint8 and an int8 in 16 bits, which saturate.
bool saturatesProducts(const Operands& operands) {
#if defined(__x86_64__)
    static const bool addsIn16Bits =
        __builtin_cpu_supports("avx2") && !__builtin_cpu_supports("avxvnni") && !__builtin_cpu_supports("avx512vnni");
#else
    constexpr bool addsIn16Bits = false;
#endif
    const std::size_t weights = operands.node.op.starts_with("QLinear") ? 3 : 1;
    // ConvInteger puts the weights on the left.
    const bool isSwapped = operands.node.op == "ConvInteger";
    const Tensor& left = operands[isSwapped ? weights : 0];
    const Tensor& right = operands[isSwapped ? 0 : weights];
    return addsIn16Bits && left.dtype == DType::UInt8 && right.dtype == DType::Int8 &&
           anyElement<std::int8_t>(right, [](std::int8_t x) { return x < -64 || x > 64; });
}

/// It mirrors or wraps only once.
bool padsBeyondLength(const Operands& operands) {
    const Datum* mode = operands.node.attribute("mode");
    if (!mode || (mode->text() != "reflect" && mode->text() != "wrap")) {
        return false;
    }
    const Sizes& sizes = operands[0].sizes;
    const Sizes pads = operands.list(1, "pads");
    const Sizes axes = operands.list(3, "axes");
    for (std::size_t i = 0, count = pads.size() / 2; i < count; ++i) {
        const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(i) : axes.at(i);
        const auto [least, most] = std::minmax(pads[i], pads[i + count]);
        if (most > 0 && (least < 0 || most >= sizes.at(axis < 0 ? axis + std::ssize(sizes) : axis))) {
            return true;
        }
    }
    return false;
}

/// It takes the largest integer for "to the end", also where the steps go towards the beginning.
bool slicesBackToLargestEnd(const Operands& operands) {
    if (!operands.has(4) || std::ranges::none_of(toInts(operands[4]), [](std::int64_t step) { return step < 0; })) {
        return false;
    }
    return std::ranges::any_of(toInts(operands[2]), [](std::int64_t end) { return end >= INT32_MAX; });
}

/// It has no reductions for 16-bit floats, and its max and min drop a NaN.
bool reducesWronglyInScatter(const Operands& operands) {
    const std::string reduction = operands.text("reduction");
    const DType dtype = operands[0].dtype;
    if (reduction.empty() || reduction == "none" || !isFloat(dtype)) {
        return false;
    }
    return bitsPerElement(dtype) == 16 || ((reduction == "max" || reduction == "min") && hasNan(operands));
}

/// A scale that float32 rounds can tip a coordinate that lies just between two neighbours.
bool mayPickOtherNeighbour(const Operands& operands, const own::ResizedAxis& axis) {
    const std::string transformation = operands.text("coordinate_transformation_mode");
    if (static_cast<float>(axis.scale()) == axis.scale() && transformation != "half_pixel_symmetric") {
        return false;
    }
    const double border = operands.text("nearest_mode").starts_with("round") ? 0.5 : 0;
    for (std::int64_t index = 0; index < axis.resized; ++index) {
        const double source = axis.source(index, transformation).value_or(0);
        if (source > 0 && source - std::floor(source) == border) {
            return true;
        }
    }
    return false;
}

/// It crashes on negative axes, skips an axis whose length stays, and extrapolates only in some forms.
bool resizesOtherwise(const Operands& operands) {
    const Datum* axes = operands.node.attribute("axes");
    if ((axes && std::ranges::any_of(axes->asInts(), [](std::int64_t axis) { return axis < 0; })) ||
        operands.text("coordinate_transformation_mode") == "tf_crop_and_resize") {
        return true;
    }
    const bool isNearest = operands.text("mode") == "nearest";
    return std::ranges::any_of(own::resizedAxes(operands), [&](const own::ResizedAxis& axis) {
        return (axis.resized == axis.length && !axis.isUntouched()) ||
               (isNearest && mayPickOtherNeighbour(operands, axis));
    });
}

/// Its gates clamp a NaN to a number. Weights outlast a step and are large, so each is only looked at once.
class FeedsNonFiniteToGates {
public:
    bool operator()(const Operands& operands) {
        finite_.resize(operands.size());
        for (std::size_t slot = 0; slot < operands.size(); ++slot) {
            if (!operands.has(slot)) {
                continue;
            }
            const Bytes& bytes = operands[slot].bytes();
            Seen& seen = finite_[slot];
            if (seen.owner.expired() || seen.span.data() != bytes.data() || seen.span.size() != bytes.size()) {
                if (holdsNan(operands[slot], true)) {
                    return true;
                }
                seen = {bytes.owner, bytes.span};
            }
        }
        return false;
    }

private:
    struct Seen {
        std::weak_ptr<const void> owner;
        std::span<const std::byte> span;
    };
    std::vector<Seen> finite_;
};

/// Whether a query can attend to no key at all. Masking with the lowest float then spreads it over all of them.
bool masksWholeRow(const Tensor& mask, std::int64_t queries, std::optional<std::int64_t> causalOffset) {
    const std::int64_t keys = mask.sizes.back();
    const std::int64_t rows = mask.sizes.at(mask.sizes.size() - 2);
    const auto isOpen = [&](double x) { return mask.dtype == DType::Bool ? x != 0 : x > -1e30; };
    std::vector<double> row(keys);
    for (std::int64_t first = 0; first < mask.elementCount(); first += keys) {
        const std::int64_t query = rows == queries ? first / keys % rows : 0;
        const std::span visible = std::span(row).first(causalOffset ? std::min(keys, *causalOffset + query + 1) : keys);
        readDoubles(mask, first, visible);
        if (std::ranges::none_of(visible, isOpen)) {
            return true;
        }
    }
    return false;
}

/// It caps after masking, masks with the lowest float in place of -inf, rounds float16 elsewhere, and refuses some
/// masks.
bool attendsOtherwise(const Operands& operands) {
    const bool isCausal = operands.integer("is_causal") != 0;
    const bool showsScores = operands.node.outputs.size() > 3 && operands.node.outputs[3];
    if (showsScores || operands.has(6) || operands[0].dtype == DType::Float16) {
        return true;
    }
    if (!isCausal && !operands.has(3)) {
        return false;
    }
    const auto length = [&](std::size_t slot) { return operands[slot].sizes.at(operands[slot].sizes.size() - 2); };
    const auto isNonFinite = [&](std::size_t slot) { return operands.has(slot) && holdsNan(operands[slot], true); };
    if (operands.number("softcap") != 0 || isNonFinite(0) || isNonFinite(1) || isNonFinite(4)) {
        return true;
    }
    if (!operands.has(3)) {
        return false;
    }
    const Tensor& mask = operands[3];
    const std::int64_t past = operands.has(4) ? length(4) : 0;
    const std::size_t rank = mask.sizes.size();
    const bool variesByHead = rank > 2 && mask.sizes[rank - 3] > 1;
    return rank < 2 || variesByHead || mask.sizes.back() != past + length(1) || length(3) != length(0) ||
           (isCausal && isNonFinite(3)) ||
           masksWholeRow(mask, length(0), isCausal ? std::optional(past) : std::nullopt);
}

/// It does not check the shape of an empty input, and leaves that one's share of the result unwritten.
bool joinsEmptyOfOtherShape(const Operands& operands) {
    if (!hasEmptyInput(operands)) {
        return false;
    }
    const std::int64_t axis = operands.integer("axis");
    const auto takesRoom = [&](const Tensor& tensor) {
        return tensor.elementCount() == 0 && tensor.sizes.at(axis < 0 ? axis + std::ssize(tensor.sizes) : axis) > 0;
    };
    return anyInput(operands, takesRoom) &&
           anyInput(operands, [](const Tensor& tensor) { return tensor.elementCount() > 0; });
}

std::shared_ptr<Kernel> refuseShapes(Host& /*host*/, const OnnxOperator& /*refused*/) {
    return makeKernel({}, [](const KernelCall&) -> Kernel::Outcome {
        fail("its inputs must have the same shape except along the axis, but only some of them are empty");
    });
}

using DepartureTable = std::unordered_map<std::string_view, std::vector<Departure>>;

DepartureTable listDepartures() {
    DepartureTable table;
    const auto add = [&](std::initializer_list<std::string_view> operators, const Departure& departure) {
        for (const std::string_view op : operators) {
            table[op].push_back(departure);
        }
    };
    // It crashes, refuses, or leaves the result unwritten.
    add({"Einsum", "GroupNormalization", "LayerNormalization", "LpNormalization", "MatMul", "MatMulInteger", "OneHot",
         "QLinearMatMul", "RMSNormalization", "TopK"},
        {hasEmptyInput, fallback::resultOfNothing});
    // It ignores negative axes, and starts from 0.
    add({"ArgMax", "ArgMin", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean",
         "ReduceMin", "ReduceProd", "ReduceSum", "ReduceSumSquare"},
        {hasEmptyData});
    // It forgets beta.
    add({"Gemm"}, {hasEmptyData});
    // It drops a NaN.
    add({"ArgMax", "ArgMin", "Erf", "Hardmax", "ReduceMax", "ReduceMin", "TopK"}, {hasNan});
    // It also turns an infinity into a NaN, or into the lowest float.
    add({"GlobalMaxPool", "LRN", "MaxPool", "PRelu", "ReduceLogSumExp"}, {hasNonFinite});
    add({"LogSoftmax"}, {[](const Operands& operands) { return isFloat64(operands) && hasNonFinite(operands); }});
    add({"GRU", "LSTM", "RNN"}, {FeedsNonFiniteToGates()});
    // It accepts the dtype, and then refuses it or overflows.
    add({"GRU", "LSTM", "Shrink", "Softplus"}, {isFloat64});
    add({"Clip", "Max", "Min", "Mod", "ReduceMax", "ReduceMin", "Relu", "Sign"}, {hasLargeInteger});
    add({"Pow"}, {powerExceedsFloat64});
    // It loses four digits in float32, misreads complex frames, and lacks the one-sided inverse.
    add({"DFT", "STFT"}, {always});
    add({"AveragePool", "LpPool", "MaxPool"}, {misplacesWindows});
    add({"AveragePool"}, {miscountsPadding});
    add({"MaxPool"}, {mayFindNoIndex});
    add({"ConvInteger"}, {hasZeroPointForEachChannel});
    add({"Conv", "ConvInteger", "QLinearConv"}, {misplacesWindows, fallback::withExplicitPads});
    add({"ConvInteger", "MatMulInteger", "QLinearConv", "QLinearMatMul"},
        {saturatesProducts, fallback::onUnsignedOperands});
    add({"ConvTranspose"}, {stridesBeyondKernel});
    add({"Concat"}, {joinsEmptyOfOtherShape, refuseShapes});
    add({"Pad"}, {padsBeyondLength});
    add({"Slice"}, {slicesBackToLargestEnd});
    add({"ScatterElements", "ScatterND"}, {reducesWronglyInScatter});
    add({"Resize"}, {resizesOtherwise});
    add({"Attention"}, {attendsOtherwise, fallback::functionBody});
    return table;
}

} // namespace

std::vector<Departure> departuresOf(const Node& node, std::int64_t opset) {
    static const DepartureTable table = listDepartures();
    const auto found = node.domain.empty() || node.domain == "ai.onnx" ? table.find(node.op) : table.end();
    std::vector<Departure> departures = found == table.end() ? std::vector<Departure>() : found->second;
    std::erase_if(departures, [&](const Departure& departure) {
        return departure.route == fallback::ownKernel && !own::find(node.op, opset);
    });
    return departures;
}

} // namespace graphloupe
