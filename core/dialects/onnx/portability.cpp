#include "core/dialects/onnx/portability.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <cctype>

namespace graphloupe::lower {
namespace {

/// The dtypes for which ONNX Runtime 1.24 has a CPU kernel, where those are fewer than ONNX allows. It computes float16
/// wherever it has float32, and bfloat16 only where it just moves elements.
constexpr std::pair<std::string_view, std::string_view> runtimeKernels[] = {
    {"float32", "Acos Acosh Asin Asinh Atan Atanh AveragePool Col2Im Conv ConvTranspose Cos Cosh Det Elu Erf Gelu "
                "GlobalAveragePool GlobalLpPool GlobalMaxPool HardSigmoid HardSwish Hardmax InstanceNormalization LRN "
                "LeakyRelu LpPool MaxRoiPool MaxUnpool Mean MeanVarianceNormalization Mish PRelu RNN LSTM GRU Selu "
                "Sinh Softplus Softsign Tan ThresholdedRelu"},
    {"float32 float64", "AffineGrid BatchNormalization Ceil DFT Dropout Exp Floor Gemm GridSample LayerNormalization "
                        "Log LogSoftmax Reciprocal STFT Sigmoid Softmax SpaceToDepth Sqrt Sum Tanh"},
    {"float32 float64 int32 int64", "CumSum Einsum EyeLike MatMul Pow ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
                                    "ReduceMean ReduceProd ReduceSum ReduceSumSquare TopK"},
    {"float32 float64 int32 int64 uint8", "Where"},
    {"float32 float64 int32 int64 uint8 int8", "ArgMax ArgMin Clip Max Min"},
    {"float32 float64 int32 int64 uint8 int8 bool", "Pad ReduceMax ReduceMin"},
    {"float32 float64 int32 int64 uint8 int8 int16 uint16 uint32 uint64 bool string",
     "Abs Add Div Equal Expand Greater GreaterOrEqual Less LessOrEqual Mod Mul Neg Size Sub Tile"},
    {"float32 float64 int64 bool", "Trilu"},
    {"float32 float64 int64 int8 string", "Unique"},
    {"float32 float64 int32 int8", "Relu"},
    {"float32 float64 uint8", "DepthToSpace"},
    {"float32 int32 int64 uint8 bool", "NonZero"},
    {"float32 int32 uint8 int8", "Resize"},
};

struct Request {
    std::string_view op;
    const Operands& inputs;
    const Settings& settings;
    std::size_t resultCount;

    const Datum* setting(std::string_view name) const {
        const auto found = std::ranges::find(settings, name, [](const Setting& each) { return each.attribute.name; });
        return found == settings.end() ? nullptr : &found->attribute.value;
    }
    std::int64_t intSetting(std::string_view name, std::int64_t usual) const {
        return setting(name) ? setting(name)->asInt() : usual;
    }
    Settings settingsWith(const Setting& changed) const {
        Settings all = settings;
        std::erase_if(all, [&](const Setting& each) { return each.attribute.name == changed.attribute.name; });
        all.push_back(changed);
        return all;
    }
    Operand input(std::size_t slot) const { return slot < inputs.size() ? inputs[slot] : Operand(); }
};

// Dtypes.

/// The input whose dtype chooses the kernel.
std::size_t leadingSlot(std::string_view op) {
    return op == "Where" ? 1 : 0;
}

bool runtimeHas(const Request& request, DType dtype) {
    if (request.op == "ScatterElements" && (dtype == DType::Float16 || dtype == DType::BFloat16)) {
        return !request.setting("reduction") || request.setting("reduction")->text() == "none";
    }
    const auto* row =
        std::ranges::find_if(runtimeKernels, [&](const auto& each) { return isAmong(request.op, each.second); });
    return row == std::end(runtimeKernels) ||
           isAmong(dtypeName(dtype == DType::Float16 ? DType::Float32 : dtype), row->first);
}

bool onnxAllows(const onnx::OpSchema::FormalParameter& formal, DType dtype) {
    std::string name = onnx::TensorProto_DataType_Name(static_cast<onnx::TensorProto_DataType>(dtype));
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::string wanted = fmt::format("tensor({})", name);
    return std::ranges::any_of(formal.GetTypes(), [&](const std::string* type) { return *type == wanted; });
}

/// The dtype itself, and then those that hold all its values and compute alike.
std::vector<DType> standInsFor(DType dtype) {
    if (dtype == DType::Float16 || dtype == DType::BFloat16) {
        return {dtype, DType::Float32};
    }
    if (dtype == DType::Bool || (isInteger(dtype) && bitsPerElement(dtype) < 32)) {
        return {dtype, DType::Int32, DType::Int64};
    }
    return isInteger(dtype) && bitsPerElement(dtype) == 32 ? std::vector{dtype, DType::Int64} : std::vector{dtype};
}

const std::string& typeVariable(const std::vector<onnx::OpSchema::FormalParameter>& formals, std::size_t slot) {
    return formals[std::min(slot, formals.size() - 1)].GetTypeStr();
}

Operands withKnownKernel(Builder& builder, const Request& request) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(std::string(request.op), opset);
    const std::size_t slot = leadingSlot(request.op);
    const Operand leading = request.input(slot);
    const DType dtype = leading.dtype();
    if (!schema || slot >= schema->inputs().size() || dtype == DType::Unknown || !leading.type().isTensor()) {
        return builder.plainNode(request.op, request.inputs, request.settings, request.resultCount);
    }
    const std::vector<DType> standIns = standInsFor(dtype);
    const auto chosen = std::ranges::find_if(
        standIns, [&](DType each) { return onnxAllows(schema->inputs()[slot], each) && runtimeHas(request, each); });
    if (chosen == standIns.end()) {
        fail("{} has no {} for {}", onnxAllows(schema->inputs()[slot], dtype) ? "ONNX Runtime" : "ONNX", request.op,
             dtypeName(dtype));
    }
    if (*chosen == dtype) {
        return builder.plainNode(request.op, request.inputs, request.settings, request.resultCount);
    }
    const std::string& variable = typeVariable(schema->inputs(), slot);
    Operands inputs = request.inputs;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        // A float may be widened in any place. An integer in another place is an index or a count.
        if (inputs[index].dtype() == dtype && (isFloat(dtype) || typeVariable(schema->inputs(), index) == variable)) {
            inputs[index] = builder.tensor(inputs[index], *chosen);
        }
    }
    Operands results = builder.ops(request.op, inputs, request.settings, request.resultCount);
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (typeVariable(schema->outputs(), index) == variable) {
            results[index] = builder.tensor(results[index], dtype);
        }
    }
    return results;
}

// Kernels that are wrong, or missing.

// The runtime's int64 kernels of Max, Min, Clip, Sign, ReduceMax and ReduceMin compare the lower 32 bits as if they had
// a sign. Its Less is right.
Operand extremeOfInt64(Builder& b, const Request& request) {
    Operand result = request.inputs[0];
    for (const Operand& next : std::span(request.inputs).subspan(1)) {
        result = b.op("Where", {b.op(request.op == "Max" ? "Less" : "Greater", {result, next}), next, result});
    }
    return result;
}

Operand clipOfInt64(Builder& b, const Request& request) {
    const Operand raised =
        request.input(1).isNone() ? request.input(0) : b.op("Max", {request.input(0), request.input(1)});
    return request.input(2).isNone() ? raised : b.op("Min", {raised, request.input(2)});
}

Operand signOfInt64(Builder& b, const Request& request) {
    const auto is = [&](std::string_view op) {
        return b.tensor(b.op(op, {request.inputs[0], integer(0)}), DType::Int64);
    };
    return b.op("Sub", {is("Greater"), is("Less")});
}

/// The extreme of the upper halves, and then of the lower halves of the elements that have it.
Operand reducedInt64(Builder& b, const Request& request) {
    const Operand unit = integer(std::int64_t{1} << 32);
    const Operand middle = integer(std::int64_t{1} << 31);
    const auto reduced = [&](const Operand& halves, const Settings& settings) {
        return b.op(request.op, {halves, request.input(1)}, settings);
    };
    const Operand rest = b.op("Mod", {request.inputs[0], unit});
    const Operand upper = b.tensor(b.op("Div", {b.op("Sub", {request.inputs[0], rest}), unit}), DType::Int32);
    const Operand lower = b.tensor(b.op("Sub", {rest, middle}), DType::Int32);
    const Operand hasExtreme = b.op("Equal", {upper, reduced(upper, request.settingsWith({"keepdims", 1}))});
    const Operand neutral = b.like(integer(request.op == "ReduceMax" ? INT32_MIN : INT32_MAX), lower);
    const Operand high = b.tensor(reduced(upper, request.settings), DType::Int64);
    const Operand low = b.tensor(reduced(b.op("Where", {hasExtreme, lower, neutral}), request.settings), DType::Int64);
    return b.op("Add", {b.op("Mul", {high, unit}), b.op("Add", {low, middle})});
}

/// The runtime goes through float64 here, and in Pow.
Operand truncatedRestOfInt64(Builder& b, const Request& request) {
    return b.op("Sub", {request.inputs[0], b.op("Mul", {b.op("Div", request.inputs), request.inputs[1]})});
}

/// By squaring, so that it wraps around as a product does.
Operand powerOfIntegers(Builder& b, const Request& request) {
    const Operand base = request.inputs[0];
    const Operand exponent = request.inputs[1];
    const Operand one = b.like(1, base);
    if (exponent.isConstant() && exponent.rank() == 0 && exponent.asInt() > 0) {
        Operand result;
        Operand square = base;
        for (std::int64_t bits = exponent.asInt(); bits > 0; bits /= 2) {
            if (bits % 2 == 1) {
                result = result.isNone() ? square : b.op("Mul", {result, square});
            }
            square = b.op("Mul", {square, square});
        }
        return result == base ? b.op("Identity", {base}) : result;
    }
    // A negative power of any but 1 and -1 is a fraction, which is cut off.
    const Operand isFraction = b.op("And", {b.op("Less", {exponent, b.like(0, exponent)}),
                                            b.op("Not", {b.op("Equal", {b.op("Abs", {base}), one})})});
    const Operand two = b.like(2, exponent);
    const auto step = [&](const Operand&, const Operands& carried) {
        const Operand bit = b.op("Mod", {carried[2], two});
        return Operands{Datum::ofBool(true),
                        b.op("Where", {b.tensor(bit, DType::Bool), b.op("Mul", {carried[0], carried[1]}), carried[0]}),
                        b.op("Mul", {carried[1], carried[1]}), b.op("Div", {b.op("Sub", {carried[2], bit}), two})};
    };
    const Operand start = b.like(b.op("Not", {isFraction}), base);
    return b.loop(integer(bitsPerElement(exponent.dtype())), Datum::ofBool(true), {start, base, exponent}, step)[0];
}

/// The runtime's Erf of NaN is 1, and its Sign of a float16 NaN is 0.
Operand keepingNaN(Builder& b, const Request& request) {
    const Operand x = request.inputs[0];
    return b.op("Where", {b.op("IsNaN", {x}), x, withKnownKernel(b, request)[0]});
}

/// The runtime's gives NaN for an infinity.
Operand parametricRelu(Builder& b, const Request& request) {
    const Operand x = request.inputs[0];
    return b.op("Where", {b.op("Less", {x, b.like(0, x)}), b.op("Mul", request.inputs), x});
}

/// The runtime's gives numbers beside a NaN.
Operand logSoftmaxOfFloat64(Builder& b, const Request& request) {
    const Operand axes = integers({request.intSetting("axis", -1)});
    const Operand shifted = b.op("Sub", {request.inputs[0], b.op("ReduceMax", {request.inputs[0], axes})});
    return b.op("Sub", {shifted, b.op("Log", {b.op("ReduceSum", {b.op("Exp", {shifted}), axes})})});
}

/// Of the trigonometric functions, the runtime has only Sin for float64.
Operand cosineOfFloat64(Builder& b, const Request& request) {
    const Operand sine = b.op("Sin", {b.op("Mul", {request.inputs[0], b.like(0.5, request.inputs[0])})});
    return b.op("Sub", {b.like(1, sine), b.op("Mul", {b.op("Add", {sine, sine}), sine})});
}

Operand tangentOfFloat64(Builder& b, const Request& request) {
    return b.op("Div", {b.op("Sin", request.inputs), b.op("Cos", request.inputs)});
}

Operand nonZeroOfFloat64(Builder& b, const Request& request) {
    return b.op("NonZero", {b.tensor(request.inputs[0], DType::Bool)});
}

/// Where the inner axis is empty, the runtime clears the first matrix of a batch and leaves the others uninitialised.
Operand productOfBatches(Builder& b, const Request& request) {
    const Operand left = request.input(0);
    const Operand right = request.input(1);
    Operand product = withKnownKernel(b, request)[0];
    if (right.rank().value_or(3) < 3 || left.size(-1) > 0 || right.size(-2) > 0) {
        return product;
    }
    return b.op("Where", {b.op("Equal", {b.size(left, integer(-1)), integer(0)}), b.like(0, product), product});
}

using Replacement = Operand (*)(Builder&, const Request&);

Replacement replacementFor(const Request& request) {
    struct Entry {
        std::string_view op;
        /// Unknown for all.
        DType dtype;
        Replacement replacement;
    };
    static constexpr Entry entries[] = {
        {"Max", DType::Int64, extremeOfInt64},         {"Min", DType::Int64, extremeOfInt64},
        {"Clip", DType::Int64, clipOfInt64},           {"Sign", DType::Int64, signOfInt64},
        {"ReduceMax", DType::Int64, reducedInt64},     {"ReduceMin", DType::Int64, reducedInt64},
        {"Sign", DType::Float16, keepingNaN},          {"Erf", DType::Unknown, keepingNaN},
        {"PRelu", DType::Unknown, parametricRelu},     {"LogSoftmax", DType::Float64, logSoftmaxOfFloat64},
        {"Cos", DType::Float64, cosineOfFloat64},      {"Tan", DType::Float64, tangentOfFloat64},
        {"NonZero", DType::Float64, nonZeroOfFloat64}, {"MatMul", DType::Unknown, productOfBatches},
    };
    const DType dtype = request.input(0).dtype();
    if (request.op == "Pow" && isInteger(dtype) && isInteger(request.input(1).dtype())) {
        return powerOfIntegers;
    }
    if (request.op == "Mod" && dtype == DType::Int64 && request.intSetting("fmod", 0) == 1) {
        return truncatedRestOfInt64;
    }
    const auto* entry = std::ranges::find_if(entries, [&](const Entry& each) {
        return each.op == request.op && (each.dtype == DType::Unknown || each.dtype == dtype);
    });
    return entry == std::end(entries) || dtype == DType::Unknown ? nullptr : entry->replacement;
}

/// The runtime leaves an empty tensor as it is where a reduction's axis counts from the end.
Operand axesFromStart(Builder& b, const Operand& tensor, const Operand& axes) {
    if (axes.isConstant()) {
        std::vector<std::int64_t> numbers = axes.asInts();
        if (tensor.rank() || std::ranges::all_of(numbers, [](std::int64_t axis) { return axis >= 0; })) {
            for (std::int64_t& axis : numbers) {
                // This throws for an axis that the tensor lacks.
                tensor.size(axis);
                axis += axis < 0 ? *tensor.rank() : 0;
            }
            return b.indices(integers(numbers));
        }
    }
    return b.op("Where", {b.op("Less", {axes, integer(0)}), b.op("Add", {axes, b.rank(tensor)}), axes});
}

} // namespace

Operands portableNodes(Builder& builder, std::string_view op, const Operands& tensors, const Settings& settings,
                       std::size_t resultCount) {
    const Request request{op, tensors, settings, resultCount};
    if (const Replacement replacement = resultCount == 1 ? replacementFor(request) : nullptr) {
        return {replacement(builder, request)};
    }
    if (op.starts_with("Reduce") && tensors.size() == 2 && !tensors[1].isNone()) {
        const Operand axes = axesFromStart(builder, tensors[0], tensors[1]);
        return withKnownKernel(builder, {op, {tensors[0], axes}, settings, resultCount});
    }
    if (op.starts_with("ArgM") && request.input(0).rank() && request.intSetting("axis", 0) < 0) {
        const Setting axis("axis", request.intSetting("axis", 0) + *tensors[0].rank());
        return withKnownKernel(builder, {op, tensors, request.settingsWith(axis), resultCount});
    }
    return withKnownKernel(builder, request);
}

} // namespace graphloupe::lower
