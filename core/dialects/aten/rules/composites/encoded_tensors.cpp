#include "core/dialects/aten/rules/composites/encoded_tensors.h"

#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/schemas/torch_encoding.h"
#include "core/ir/elements.h"

namespace graphloupe::aten::composites {
namespace {

constexpr std::string_view complexEncoding = "a complex tensor";
constexpr std::string_view quantizedEncoding = "a quantized tensor";

std::optional<TorchEncoding> quantizationOf(const Operand& operand) {
    const std::optional<TorchEncoding> encoding =
        isConstantOf(operand, Datum::Kind::Tensor) ? torchEncodingOf(operand.constant().tensor()) : std::nullopt;
    return encoding && !encoding->scales.empty() ? encoding : std::nullopt;
}

Operands partsOfComplexWeight(Builder& builder, Tensor weight) {
    weight = weight.loaded();
    weight.dtype = weight.dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
    weight.sizes.push_back(2);
    const Operand pairs = std::move(weight);
    const auto part = [&](int index) { return builder.op("Gather", {pairs, integer(index)}, {{"axis", -1}}); };
    return {part(0), part(1)};
}

Operands partsOfQuantizedWeight(Tensor weight, const TorchEncoding& encoding) {
    weight.residue.clear();
    if (!encoding.channelAxis) {
        return {std::move(weight), real(encoding.scales[0]), integer(encoding.zeroPoints.at(0))};
    }
    Sizes sizes(weight.sizes.size(), 1);
    sizes.at(*encoding.channelAxis) = std::ssize(encoding.scales);
    return {std::move(weight), tensorFromDoubles(DType::Float32, sizes, encoding.scales),
            tensorFromInts(DType::Int32, sizes, encoding.zeroPoints)};
}

} // namespace

Operand complexTensor(const Operand& realPart, const Operand& imaginaryPart) {
    if (realPart.dtype() != DType::Float32 && realPart.dtype() != DType::Float64) {
        fail("the parts of a complex tensor must be float32 or float64");
    }
    const DType dtype = realPart.dtype() == DType::Float32 ? DType::Complex64 : DType::Complex128;
    return Operand::encoded(std::string(complexEncoding), dtype, {realPart, imaginaryPart});
}

Operand quantizedTensor(const Operand& stored, const Operand& scale, const Operand& zeroPoint) {
    return Operand::encoded(std::string(quantizedEncoding), DType::Unknown, {stored, scale, zeroPoint});
}

bool isComplexTensor(const Operand& operand) {
    return operand.encoding() == complexEncoding || (operand.isConstant() && isComplex(operand.dtype()));
}

bool isQuantizedTensor(const Operand& operand) {
    return operand.encoding() == quantizedEncoding || quantizationOf(operand);
}

Operands partsOf(Builder& builder, const Operand& operand) {
    if (!operand.encoding().empty()) {
        return operand.parts();
    }
    if (const std::optional<TorchEncoding> encoding = quantizationOf(operand)) {
        return partsOfQuantizedWeight(operand.constant().tensor(), *encoding);
    }
    if (!isComplexTensor(operand)) {
        fail("expected a complex or a quantized tensor, but found {}", typeText(operand.type()));
    }
    return partsOfComplexWeight(builder, operand.constant().tensor());
}

} // namespace graphloupe::aten::composites
