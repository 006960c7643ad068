#pragma once

#include "core/ir/model.h"

/// How values hold their numbers, for those who compare them.
namespace graphloupe {

/// An element stands for `(code - zeroPoint) * scale`.
struct Coding {
    ValueId scale;
    /// None for 0.
    ValueId zeroPoint;
    /// What a scale of several elements runs along; negative from the end.
    std::int64_t axis = 1;
    /// How many elements along the axis share a scale, where that has the rank of the codes. Otherwise 0.
    std::int64_t blockSize = 0;
    /// The codes are exact sums of products of other codes, so nothing was rounded or clipped to make them.
    bool isSum = false;
};

struct NumberForm {
    enum class Layout : std::uint8_t {
        Plain,
        ChannelsLast, ///< The second axis has moved to the end.
        Blocked,      ///< Of the sizes [N, C, ...], but laid out as [N, C / block, ..., block], and C may be padded.
        Unknown,      ///< Or of an unknown scale. Only a value of the same form can be held against it.
    };

    std::optional<Coding> coding;
    Layout layout = Layout::Plain;
    std::int64_t channelBlock = 0;
    /// The operand whose numbers it holds in another form, if that is all that its node does.
    ValueId source;
};

/// How an operand that is no float was rounded, or is going to be.
struct OperandRounding {
    /// Its elements are codes of this dtype, which may be packed into wider ones.
    DType codes = DType::Unknown;
    /// The node rounds it to 8 bits over its range before it computes.
    bool isQuantizedInside = false;
};

class NumberRules {
public:
    virtual ~NumberRules() = default;

    /// By the index of the value.
    virtual std::vector<NumberForm> formsOf(const Model& model) const = 0;
    /// `dtype` is what the operand has in a run.
    virtual OperandRounding roundingOf(const Node& node, std::size_t slot, DType dtype) const = 0;
    /// Whether the node rounds to integer codes or reads them, be it only inside.
    virtual bool isQuantized(const Node& node) const = 0;
    /// As `NumberForm::source`, for the node's first result.
    virtual ValueId recodedBy(const Model& model, const Node& node) const = 0;
};

/// The operand whose numbers the value holds in another form: quantised, dequantised, cast or reordered. Or none.
ValueId recodedFrom(const Model& model, ValueId value);
/// By the index of the value, in any dialect.
std::vector<NumberForm> numberForms(const Model& model);

} // namespace graphloupe
