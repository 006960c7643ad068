#include "core/dialects/onnx/node_view.h"

#include <cmath>
#include <numeric>

namespace graphloupe::inference {
namespace {

using Folded = std::optional<Contents>;

/// The output whose elements are wanted.
struct Target {
    std::size_t slot;
    const Sizes& sizes;
    DType dtype;
};

/// `elementAt(index)` for each index of the target, in order.
template <typename ElementAt>
Contents generate(const Target& target, ElementAt elementAt) {
    Contents contents(elementCount(target.sizes));
    Sizes index(target.sizes.size(), 0);
    for (Element& element : contents) {
        element = elementAt(index);
        for (std::size_t axis = index.size(); axis-- > 0 && ++index[axis] == target.sizes[axis];) {
            index[axis] = 0;
        }
    }
    return contents;
}

/// An input with its elements.
struct Operand {
    Sizes sizes;
    Contents contents;

    static std::optional<Operand> of(const NodeView& view, std::size_t slot) {
        Folded contents = view.contents(slot);
        return contents ? std::optional(Operand{view.inputs[slot]->type.fixedSizes().value(), std::move(*contents)})
                        : std::nullopt;
    }

    /// An index of a larger rank, or beyond a size of 1, broadcasts.
    const Element& at(const Sizes& index) const {
        std::int64_t position = 0;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            position = position * sizes[axis] + (sizes[axis] == 1 ? 0 : index.at(index.size() - sizes.size() + axis));
        }
        return contents.at(position);
    }
};

Folded sameElements(const NodeView& view, const Target&) {
    return view.inputs.at(0)->contents;
}

Folded shape(const NodeView& view, const Target& target) {
    const auto sizes = view.shape(0);
    if (!sizes) {
        return std::nullopt;
    }
    const std::int64_t start = view.integer("start", 0);
    const std::int64_t first = start < 0 ? std::max<std::int64_t>(start + std::ssize(*sizes), 0) : start;
    return generate(target, [&](const Sizes& index) { return Element{sizes->at(first + index.at(0))}; });
}

Folded size(const NodeView& view, const Target&) {
    const auto sizes = view.shape(0);
    return sizes ? Folded(Contents{{product(*sizes)}}) : std::nullopt;
}

Folded constantOfShape(const NodeView& view, const Target& target) {
    const Datum* value = view.node.attribute("value");
    const Folded fill = value ? factsOfConstant(*value).contents : Contents{{0}};
    return fill ? Folded(Contents(elementCount(target.sizes), fill->at(0))) : std::nullopt;
}

Folded range(const NodeView& view, const Target& target) {
    const auto start = view.operand(0);
    const auto delta = view.operand(2);
    if (!start || !delta) {
        return std::nullopt;
    }
    return generate(target, [&](const Sizes& index) { return Element{start->at(0) + delta->at(0) * index.at(0)}; });
}

Folded concat(const NodeView& view, const Target& target) {
    const std::size_t axis = view.axis(target.sizes.size(), 1);
    std::vector<Operand> parts;
    for (std::size_t slot = 0; slot < view.inputs.size(); ++slot) {
        auto part = Operand::of(view, slot);
        if (!part) {
            return std::nullopt;
        }
        parts.push_back(std::move(*part));
    }
    return generate(target, [&](Sizes index) {
        std::size_t part = 0;
        for (; index[axis] >= parts.at(part).sizes.at(axis); ++part) {
            index[axis] -= parts[part].sizes[axis];
        }
        return parts[part].at(index);
    });
}

Folded gather(const NodeView& view, const Target& target) {
    const auto data = Operand::of(view, 0);
    const auto indices = Operand::of(view, 1);
    if (!data || !indices) {
        return std::nullopt;
    }
    const std::size_t axis = view.axis(data->sizes.size(), 0);
    return generate(target, [&](Sizes index) {
        const auto first = index.begin() + static_cast<std::ptrdiff_t>(axis);
        const auto last = first + std::ssize(indices->sizes);
        const auto picked = indices->at({first, last}).numerator.number();
        if (!picked || *picked >= data->sizes[axis] || *picked < -data->sizes[axis]) {
            return Element();
        }
        index.insert(index.erase(first, last), *picked < 0 ? *picked + data->sizes[axis] : *picked);
        return data->at(index);
    });
}

Folded slice(const NodeView& view, const Target& target) {
    const auto data = Operand::of(view, 0);
    const auto ranges = data ? sliceRanges(view) : std::nullopt;
    if (!ranges || !std::ranges::all_of(*ranges, [](const SliceRange& range) { return bool(range.start.number()); })) {
        return std::nullopt;
    }
    return generate(target, [&](Sizes index) {
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            index[axis] = *ranges->at(axis).start.number() + index[axis] * (*ranges)[axis].step;
        }
        return data->at(index);
    });
}

Folded split(const NodeView& view, const Target& target) {
    const auto data = Operand::of(view, 0);
    if (!data) {
        return std::nullopt;
    }
    const std::size_t axis = view.axis(target.sizes.size(), 0);
    Symbolic start = 0;
    for (std::size_t slot = 0; slot < target.slot; ++slot) {
        start = start + symbolicShape(view, slot).value().at(axis);
    }
    return generate(target, [&](Sizes index) {
        index[axis] += start.number().value();
        return data->at(index);
    });
}

Folded transpose(const NodeView& view, const Target& target) {
    const auto data = Operand::of(view, 0);
    Sizes reversed(target.sizes.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const Sizes order = view.integers("perm", reversed);
    if (!data) {
        return std::nullopt;
    }
    return generate(target, [&](const Sizes& index) {
        Sizes source(index.size());
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            source.at(order.at(axis)) = index[axis];
        }
        return data->at(source);
    });
}

Folded expand(const NodeView& view, const Target& target) {
    const auto data = Operand::of(view, 0);
    return data ? Folded(generate(target, [&](const Sizes& index) { return data->at(index); })) : std::nullopt;
}

Folded reduceProd(const NodeView& view, const Target& target) {
    const auto factors = view.operand(0);
    return factors && elementCount(target.sizes) == 1 ? Folded(Contents{{product(*factors)}}) : std::nullopt;
}

Element fraction(const Symbolic& numerator, const Symbolic& denominator) {
    const auto divisor = denominator.number();
    if (!divisor || *divisor <= 0) {
        return {};
    }
    const Symbolic whole = floorDivide(numerator, *divisor);
    return (whole * *divisor).isSurely(numerator) ? Element{whole} : Element{numerator, *divisor};
}

/// Has the sign of `a - b`.
Symbolic difference(const Element& a, const Element& b) {
    return a.numerator * b.denominator - b.numerator * a.denominator;
}

Element truth(bool holds, bool fails) {
    return {holds ? 1 : fails ? 0 : Symbolic()};
}

Element isLess(const Element& a, const Element& b) {
    return truth(difference(b, a).isSurelyAtLeast(1), difference(a, b).isSurelyAtLeast(0));
}

Element isEqual(const Element& a, const Element& b) {
    return truth(difference(a, b).number() == 0,
                 difference(a, b).isSurelyAtLeast(1) || difference(b, a).isSurelyAtLeast(1));
}

/// Towards zero. An expression of sizes is taken to be positive unless it surely is not.
Symbolic truncatedQuotient(const Symbolic& a, const Symbolic& b) {
    const Symbolic zero = 0;
    return zero.isSurelyAtLeast(a) != zero.isSurelyAtLeast(b) ? 0 - floorDivide(0 - a, b) : floorDivide(a, b);
}

Element cast(const Element& x, DType dtype) {
    if (dtype == DType::Bool) {
        return {1 - isEqual(x, {0}).numerator};
    }
    return isFloat(dtype) || x.denominator == 1 ? x : Element{truncatedQuotient(x.numerator, x.denominator)};
}

/// As a run rounds it: in float32, 41 times the 41st part of 1 is less than 1.
Element roundedToFloat(std::int64_t numerator, std::int64_t denominator, DType dtype) {
    constexpr std::int64_t largestExact = std::int64_t{1} << 53;
    if (numerator < -largestExact || numerator > largestExact || denominator > largestExact) {
        return {};
    }
    const double quotient = static_cast<double>(numerator) / static_cast<double>(denominator);
    double scaled = dtype == DType::Float32 ? static_cast<float>(quotient) : quotient;
    for (std::int64_t power = 1; power <= largestExact; power *= 2, scaled *= 2) {
        if (scaled == std::floor(scaled)) {
            return {static_cast<std::int64_t>(scaled), power};
        }
    }
    return {};
}

/// What a tensor of the dtype holds of an exact result. An integer that it would wrap becomes unknown.
Element storedAs(const Element& x, DType dtype) {
    const auto number = x.numerator.number();
    switch (dtype) {
    case DType::Bool:
    case DType::Int64: return x;
    case DType::Int32: return !number || (*number >= INT32_MIN && *number <= INT32_MAX) ? x : Element();
    case DType::Float32:
    case DType::Float64: return number ? roundedToFloat(*number, x.denominator, dtype) : x;
    default: return {};
    }
}

struct Operands {
    const NodeView& view;
    DType dtype;
    Contents items;

    const Element& operator[](std::size_t slot) const { return items.at(slot); }
    const Symbolic& top(std::size_t slot) const { return items.at(slot).numerator; }
    Symbolic bottom(std::size_t slot) const { return items.at(slot).denominator; }
};

Element divide(const Operands& x) {
    return isFloat(x.dtype) ? fraction(x.top(0) * x.bottom(1), x.bottom(0) * x.top(1))
                            : Element{truncatedQuotient(x.top(0), x.top(1))};
}

Element modulo(const Operands& x) {
    const Symbolic quotient =
        x.view.integer("fmod", 0) != 0 ? truncatedQuotient(x.top(0), x.top(1)) : floorDivide(x.top(0), x.top(1));
    return {isFloat(x.dtype) ? Symbolic() : x.top(0) - quotient * x.top(1)};
}

template <Symbolic (*pick)(const Symbolic&, const Symbolic&)>
Element extreme(const Operands& x) {
    Symbolic best = x.top(0);
    for (const Element& item : x.items) {
        best = item.denominator == 1 ? pick(best, item.numerator) : Symbolic();
    }
    return {best};
}

Element where(const Operands& x) {
    const auto condition = x.top(0).number();
    return condition ? x[*condition != 0 ? 1 : 2] : difference(x[1], x[2]).number() == 0 ? x[1] : Element();
}

using Arithmetic = Element (*)(const Operands&);

Arithmetic arithmeticOf(std::string_view op) {
    using X = const Operands&;
    static const std::unordered_map<std::string_view, Arithmetic> table{
        {"Abs", [](X x) { return fraction(maximum(x.top(0), 0 - x.top(0)), x.bottom(0)); }},
        {"Add",
         [](X x) { return fraction(x.top(0) * x.bottom(1) + x.top(1) * x.bottom(0), x.bottom(0) * x.bottom(1)); }},
        {"And", [](X x) { return Element{x.top(0) * x.top(1)}; }},
        {"Cast", [](X x) { return cast(x[0], x.dtype); }},
        {"Ceil", [](X x) { return Element{ceilDivide(x.top(0), x.bottom(0))}; }},
        {"Div", divide},
        {"Equal", [](X x) { return isEqual(x[0], x[1]); }},
        {"Floor", [](X x) { return Element{floorDivide(x.top(0), x.bottom(0))}; }},
        {"Greater", [](X x) { return isLess(x[1], x[0]); }},
        {"GreaterOrEqual", [](X x) { return Element{1 - isLess(x[0], x[1]).numerator}; }},
        {"Less", [](X x) { return isLess(x[0], x[1]); }},
        {"LessOrEqual", [](X x) { return Element{1 - isLess(x[1], x[0]).numerator}; }},
        {"Max", extreme<maximum>},
        {"Min", extreme<minimum>},
        {"Mod", modulo},
        {"Mul", [](X x) { return fraction(x.top(0) * x.top(1), x.bottom(0) * x.bottom(1)); }},
        {"Neg", [](X x) { return fraction(0 - x.top(0), x.bottom(0)); }},
        {"Not", [](X x) { return Element{1 - x.top(0)}; }},
        {"Or", [](X x) { return Element{maximum(x.top(0), x.top(1))}; }},
        {"Sub", [](X x) { return fraction(difference(x[0], x[1]), x.bottom(0) * x.bottom(1)); }},
        {"Where", where},
    };
    const auto found = table.find(op);
    return found == table.end() ? nullptr : found->second;
}

Folded elementwise(const NodeView& view, const Target& target, Arithmetic arithmetic) {
    std::vector<Operand> operands;
    for (std::size_t slot = 0; slot < view.inputs.size(); ++slot) {
        operands.push_back(Operand::of(view, slot).value_or(Operand{{}, {{}}}));
    }
    Operands current{view, target.dtype, Contents(operands.size())};
    return generate(target, [&](const Sizes& index) {
        std::ranges::transform(operands, current.items.begin(),
                               [&](const Operand& operand) { return operand.at(index); });
        return storedAs(arithmetic(current), target.dtype);
    });
}

} // namespace

std::optional<Contents> foldContents(const NodeView& view, std::size_t slot, const Sizes& sizes, DType dtype) {
    static const std::unordered_map<std::string_view, Folded (*)(const NodeView&, const Target&)> rules{
        {"Concat", concat},
        {"ConstantOfShape", constantOfShape},
        {"Expand", expand},
        {"Flatten", sameElements},
        {"Gather", gather},
        {"Identity", sameElements},
        {"Range", range},
        {"ReduceProd", reduceProd},
        {"Reshape", sameElements},
        {"Shape", shape},
        {"Size", size},
        {"Slice", slice},
        {"Split", split},
        {"Squeeze", sameElements},
        {"Transpose", transpose},
        {"Unsqueeze", sameElements}};
    const std::string& op = view.node.op;
    const auto hasContents = [](const Facts* input) { return input && input->contents; };
    if (op != "Shape" && op != "Size" && std::ranges::none_of(view.inputs, hasContents)) {
        return std::nullopt;
    }
    const Target target{slot, sizes, dtype};
    if (const auto rule = rules.find(op); rule != rules.end()) {
        return rule->second(view, target);
    }
    const Arithmetic arithmetic = arithmeticOf(op);
    return arithmetic ? elementwise(view, target, arithmetic) : std::nullopt;
}

} // namespace graphloupe::inference
