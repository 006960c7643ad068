#pragma once

#include "core/base/error.h"
#include "core/lower/rules.h"

/// The rules for PyTorch's operators, and what their files share.
///
/// A rule is named as its operator is in libtorch, without `aten::`. It serves every overload, both spellings, and the
/// in-place form. A list that is known only at run time is a sequence if it holds tensors, and otherwise a tensor of
/// rank 1.
namespace graphloupe::aten {

using lower::Builder;
using lower::Call;
using lower::integer;
using lower::integers;
using lower::Operand;
using lower::Operands;
using lower::real;
using lower::RuleFunction;
using lower::RuleTable;
using lower::Settings;
using Ints = std::vector<std::int64_t>;

const RuleTable& ruleTable();
void addArithmeticRules(RuleTable& rules);
void addMathRules(RuleTable& rules);
void addContainerRules(RuleTable& rules);
void addCreationRules(RuleTable& rules);
void addShapeRules(RuleTable& rules);
void addIndexingRules(RuleTable& rules);
void addReductionRules(RuleTable& rules);
void addLayerRules(RuleTable& rules);
void addWindowRules(RuleTable& rules);
void addRecurrentRules(RuleTable& rules);
void addAttentionRules(RuleTable& rules);
void addResamplingRules(RuleTable& rules);
/// Those that composites/definitions gives in terms of others. They come last, since they may add overloads to a rule.
void addCompositeRules(RuleTable& rules);

/// For `onnx::X` and `onnx.X`: the same operator in the export's opset. Null where ONNX has none such.
const lower::Rule* onnxRule(std::string_view op);

// Dtypes.

/// From the number of a `torch.dtype`; `fallback` for None.
DType dtypeOf(const Operand& code, DType fallback);
std::int64_t codeOf(DType dtype);
/// The dtype in which PyTorch combines these tensors and numbers.
DType promotedDType(const Operands& operands);
/// As a tensor of the dtype. A small constant stays one.
Operand cast(Builder& builder, const Operand& operand, DType dtype);
/// Integers and bools become float32.
Operand floating(Builder& builder, const Operand& operand);
/// float16 and bfloat16 become float32, in which PyTorch computes the steps within one operator.
Operand widened(Builder& builder, const Operand& operand);
/// The rule on widened inputs. Its float32 result gets the dtype of the first input, and further ones that of all.
RuleFunction inFloat32(RuleFunction rule);

// Arithmetic on tensors and numbers alike, with PyTorch's promotion. Constant numbers give a constant number.

Operand add(Builder& builder, const Operand& a, const Operand& b);
Operand subtract(Builder& builder, const Operand& a, const Operand& b);
Operand multiply(Builder& builder, const Operand& a, const Operand& b);
Operand divide(Builder& builder, const Operand& a, const Operand& b);
Operand floorDivide(Builder& builder, const Operand& a, const Operand& b);
Operand minimum(Builder& builder, const Operand& a, const Operand& b);
Operand maximum(Builder& builder, const Operand& a, const Operand& b);
Operand less(Builder& builder, const Operand& a, const Operand& b);
Operand equal(Builder& builder, const Operand& a, const Operand& b);
Operand where(Builder& builder, const Operand& condition, const Operand& a, const Operand& b);
Operand matrixProduct(Builder& builder, const Operand& a, const Operand& b);
/// `bias` may be None.
Operand linear(Builder& builder, const Operand& x, const Operand& weight, const Operand& bias);
/// As in training: that share of the elements becomes 0, and the others grow to make up for it.
Operand withDropout(Builder& builder, const Operand& x, const Operand& share);
/// Over the last `axes` axes.
Operand layerNormalization(Builder& builder, const Operand& x, std::int64_t axes, const Operand& weight,
                           const Operand& bias, const Operand& epsilon);

// Axes and shapes.

/// Unless all its sizes are known, and none is 0.
bool mayBeEmpty(const Operand& tensor);
Operand isEmptyTensor(Builder& builder, const Operand& tensor);
/// PyTorch lets an operator along an axis take a tensor of rank 0 as one of a single element.
Operand withSomeAxis(Builder& builder, const Operand& tensor, const std::function<Operand(const Operand&)>& lower);

/// Builder::branch with one result.
Operand choose(Builder& builder, const Operand& condition, const std::function<Operand()>& whenTrue,
               const std::function<Operand()>& whenFalse);
/// For an ONNX operator whose axis is an attribute. An axis that is known only at run time gives one branch for each
/// of the `rank` it may be. Where the rank is known, `lower` gets an axis from 0.
Operand withAxis(Builder& builder, const Operand& axis, std::optional<std::int64_t> rank,
                 const std::function<Operand(std::int64_t)>& lower);
/// An index that may count from the end, counted from the start.
Operand wrapped(Builder& builder, const Operand& index, const Operand& count);
/// The same value, where ONNX's inference does not find its rank.
Operand withRank(const Operand& tensor, std::optional<std::int64_t> rank);
/// These take a list of numbers, or a tensor of rank 1.
Operand reshape(Builder& builder, const Operand& tensor, const Operand& sizes);
Operand expand(Builder& builder, const Operand& tensor, const Operand& sizes);
Operand unsqueeze(Builder& builder, const Operand& tensor, const Operand& axes);
Operand transpose(Builder& builder, const Operand& tensor, const Operand& first, const Operand& second);
Operand slice(Builder& builder, const Operand& tensor, const Operand& axis, const Operand& start, const Operand& end,
              const Operand& step = integer(1));
/// 0, 1, ... up to `end`, as int64.
Operand range(Builder& builder, const Operand& end);
Ints intRange(std::int64_t first, std::int64_t end);
/// Each element's position in the flattened tensor.
Operand positionsOf(Builder& builder, const Operand& tensor);
/// `tensor` with `values` at such positions; they are broadcast to the positions' shape.
Operand putAt(Builder& builder, const Operand& tensor, const Operand& positions, const Operand& values,
              const char* reduction = "none");
/// An ONNX reduction. No axes, or None, mean all.
Operand plainReduce(Builder& builder, std::string_view op, const Operand& tensor, const Operand& axes,
                    const Operand& keep);
/// The same with PyTorch's results where ONNX leaves them open: for NaN, infinities and the mean of nothing.
Operand reduce(Builder& builder, std::string_view op, const Operand& tensor, const Operand& axes, const Operand& keep);

// Lists.

Operand withEntry(const Operand& dictionary, const Operand& key, const Operand& value);
bool isSequence(const Operand& operand);
/// A list as one value of the ONNX graph. `itemDType` serves where it is empty.
Operand sequenceOf(Builder& builder, const Operand& list, DType itemDType = DType::Float32);
Operand itemOf(Builder& builder, const Operand& container, const Operand& index);
Operand lengthOf(Builder& builder, const Operand& container);
Operand joinLists(Builder& builder, const Operand& first, const Operand& second);
Operand listsAreEqual(Builder& builder, const Operand& first, const Operand& second);
Operand sliceList(Builder& builder, const Operand& list, const Operand& start, const Operand& end, const Operand& step);
/// Whether a list that the node gives is spread over its outputs, as in FX graphs. The last items may have none.
bool hasOutputPerItem(const Model& model, const Node& node);
/// Whether the node's input is declared as a list, or is one.
bool isList(const Call& call, std::size_t input);

inline Operand boolean(bool flag) {
    return Datum::ofBool(flag);
}
inline bool isHalf(DType dtype) {
    return dtype == DType::Float16 || dtype == DType::BFloat16;
}
inline bool isConstantOf(const Operand& operand, Datum::Kind kind) {
    return operand.isConstant() && operand.constant().is(kind);
}
inline bool isExactly(const Operand& operand, double number) {
    return operand.isConstant() && operand.isNumber() && operand.asFloat() == number;
}
inline Operand orElse(const Operand& operand, const Operand& fallback) {
    return operand.isNone() ? fallback : operand;
}

} // namespace graphloupe::aten
