#include "core/dialects/onnx/node_view.h"

#include "core/base/error.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"

#include <numeric>

namespace graphloupe::inference {
namespace {

/// Floats are followed only where they are exact as simple fractions, as scales of 0.5 or 2 are.
Element fromFloat(double number) {
    for (std::int64_t denominator = 1; denominator <= 1024 && std::abs(number) < 1 << 24; denominator *= 2) {
        if (const double scaled = number * static_cast<double>(denominator); scaled == std::floor(scaled)) {
            return {static_cast<std::int64_t>(scaled), denominator};
        }
    }
    return {};
}

std::optional<Contents> contentsOf(const Tensor& tensor) {
    Contents contents;
    if (tensor.isMissing() || tensor.elementCount() > mostElements) {
        return std::nullopt;
    }
    if (isInteger(tensor.dtype) || tensor.dtype == DType::Bool) {
        std::ranges::transform(toInts(tensor), std::back_inserter(contents), [](std::int64_t n) { return Element{n}; });
    } else if (tensor.dtype == DType::Float32 || tensor.dtype == DType::Float64) {
        std::ranges::transform(toDoubles(tensor), std::back_inserter(contents), fromFloat);
    } else {
        return std::nullopt;
    }
    return contents;
}

std::size_t axisWithin(std::int64_t axis, std::size_t rank) {
    const auto limit = static_cast<std::int64_t>(rank);
    if (axis < -limit || axis >= limit) {
        fail("a tensor of rank {} has no axis {}", rank, axis);
    }
    return axis < 0 ? axis + limit : axis;
}

} // namespace

Facts factsOfConstant(const Datum& constant) {
    Facts facts;
    try {
        facts.constant = onnx_format::asTensor(constant);
        facts.type = facts.constant->type();
        facts.contents = contentsOf(*facts.constant);
    } catch (const Error&) {
        // The checks report what is wrong with it.
        facts.constant.reset();
    }
    return facts;
}

std::optional<SymbolicShape> NodeView::shape(std::size_t slot) const {
    if (!has(slot) || !inputs[slot]->type.shape) {
        return std::nullopt;
    }
    SymbolicShape sizes;
    for (const Dim& dim : *inputs[slot]->type.shape) {
        sizes.push_back(symbols.fromDim(dim));
    }
    return sizes;
}

std::optional<Contents> NodeView::contents(std::size_t slot) const {
    if (!has(slot) || inputs[slot]->contents) {
        return has(slot) ? inputs[slot]->contents : std::nullopt;
    }
    const std::optional<Sizes> sizes = inputs[slot]->type.fixedSizes();
    if (!sizes || elementCount(*sizes) > mostElements) {
        return std::nullopt;
    }
    return Contents(elementCount(*sizes));
}

std::optional<SymbolicShape> NodeView::operand(std::size_t slot, std::string_view attributeName) const {
    if (const Datum* attribute = node.attribute(attributeName)) {
        const Sizes listed = attribute->asInts();
        return SymbolicShape(listed.begin(), listed.end());
    }
    const std::optional<Contents> elements = contents(slot);
    if (!elements) {
        return std::nullopt;
    }
    SymbolicShape whole;
    for (const Element& element : *elements) {
        whole.push_back(element.denominator == 1 ? element.numerator : Symbolic());
    }
    return whole;
}

std::optional<Sizes> NodeView::numbers(std::size_t slot, std::string_view attributeName, Sizes absent) const {
    if (!has(slot) && !node.attribute(attributeName)) {
        return absent;
    }
    const std::optional<SymbolicShape> items = operand(slot, attributeName);
    if (!items || !std::ranges::all_of(*items, [](const Symbolic& item) { return item.number().has_value(); })) {
        return std::nullopt;
    }
    Sizes all;
    std::ranges::transform(*items, std::back_inserter(all), [](const Symbolic& item) { return *item.number(); });
    return all;
}

std::optional<Sizes> NodeView::axes(std::size_t slot, std::size_t rank, std::size_t count) const {
    Sizes leading(count);
    std::iota(leading.begin(), leading.end(), 0);
    std::optional<Sizes> all = numbers(slot, "axes", std::move(leading));
    for (std::size_t i = 0; all && i < all->size(); ++i) {
        (*all)[i] = static_cast<std::int64_t>(axisWithin((*all)[i], rank));
    }
    return all;
}

std::int64_t NodeView::integer(std::string_view attributeName, std::int64_t absent) const {
    const Datum* attribute = node.attribute(attributeName);
    return attribute ? attribute->asInt() : absent;
}

Sizes NodeView::integers(std::string_view attributeName, Sizes absent) const {
    const Datum* attribute = node.attribute(attributeName);
    return attribute ? attribute->asInts() : std::move(absent);
}

std::string_view NodeView::text(std::string_view attributeName) const {
    const Datum* attribute = node.attribute(attributeName);
    return attribute ? std::string_view(attribute->text()) : std::string_view();
}

std::size_t NodeView::axis(std::size_t rank, std::int64_t absent) const {
    return axisWithin(integer("axis", absent), rank);
}

} // namespace graphloupe::inference
