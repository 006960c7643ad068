#include "core/workflows/other_sizes.h"

#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/lower/operand.h"
#include "core/run/input_sizes.h"
#include "core/run/map_tensors.h"

namespace graphloupe {
namespace {

/// Never 0 or 1, which broadcast and are squeezed.
std::int64_t otherSize(std::int64_t size) {
    return size > 2 ? size - 1 : size + 1;
}

bool canResize(const Datum& datum) {
    return datum.isTensor() && datum.tensor().elementCount() > 0 &&
           (isFloat(datum.tensor().dtype) || isInteger(datum.tensor().dtype) || datum.tensor().dtype == DType::Bool);
}

/// It starts over where it grows, so that ids and masks stay valid. `vary` changes what is repeated.
template <typename Number, typename Vary>
std::vector<Number> resizedElements(const std::vector<Number>& elements, const Sizes& sizes, const InputAxis& place,
                                    Vary vary) {
    const std::size_t axis = place.axis;
    const std::int64_t stride = elementCount(Sizes(sizes.begin() + static_cast<std::ptrdiff_t>(axis) + 1, sizes.end()));
    const std::int64_t length = sizes[axis] * stride;
    std::vector<Number> result;
    for (std::int64_t start = 0; start < std::ssize(elements); start += length) {
        for (std::int64_t offset = 0; offset < place.otherSize * stride; ++offset) {
            result.push_back(offset < length ? elements[start + offset] : vary(result[result.size() - length]));
        }
    }
    return result;
}

Tensor resizedTensor(const Tensor& tensor, const InputAxis& place) {
    Sizes sizes = tensor.sizes;
    sizes[place.axis] = place.otherSize;
    if (!isFloat(tensor.dtype)) {
        return tensorFromInts(tensor.dtype, sizes,
                              resizedElements(toInts(tensor), tensor.sizes, place, std::identity()));
    }
    // Equal elements would make ties, which two right implementations may break differently.
    const auto shrink = [](double number) { return number * 0.8125; };
    return tensorFromDoubles(tensor.dtype, sizes, resizedElements(toDoubles(tensor), tensor.sizes, place, shrink));
}

Datum resizedInput(const Datum& datum, const std::string& name, const InputAxis& place) {
    if (name == place.input && canResize(datum)) {
        return Datum::ofTensor(resizedTensor(datum.tensor(), place));
    }
    if (!datum.hasItems() || !place.input.starts_with(name + '.')) {
        return datum;
    }
    const auto items = lower::namedItems(datum, name);
    return mapItems(datum, [&](const Datum& item, std::size_t index) {
        return index < items.size() ? resizedInput(item, items[index].first, place) : item;
    });
}

/// A group for each symbol, where the source tells how its sizes hang together and which it takes.
std::vector<AxisGroup> axesBySymbol(const Model& source, const std::map<std::string, Datum>& inputs) {
    std::vector<AxisGroup> groups;
    SymbolSizes sizes = symbolSizes(source, {.inputs = inputs});
    for (const std::string& symbol : inputSymbols(source)) {
        const SymbolSizes other = withOtherSize(source, sizes, symbol);
        AxisGroup group;
        for (const ValueId input : source[source.entry].inputs) {
            for (std::size_t axis = 0; const Dim& dim : source[input].type.shape.value_or(Shape())) {
                if (const auto size = evaluateSize(dim.symbol, other);
                    size && size != evaluateSize(dim.symbol, sizes)) {
                    group.push_back({source[input].name, axis, *size});
                }
                ++axis;
            }
        }
        if (!group.empty()) {
            groups.push_back(std::move(group));
            sizes = other;
        }
    }
    return groups;
}

Dim declaredDim(const Model& model, const InputAxis& place) {
    for (const ValueId input : model[model.entry].inputs) {
        const std::optional<Shape>& shape = model[input].type.shape;
        if (model[input].name == place.input && shape && place.axis < shape->size()) {
            return (*shape)[place.axis];
        }
    }
    return {};
}

} // namespace

void dropFixedAxes(const Model& model, std::vector<AxisGroup>& groups) {
    if (conventionsOf(model).enforcesInputTypes) {
        for (AxisGroup& group : groups) {
            std::erase_if(group, [&](const InputAxis& place) { return declaredDim(model, place).isFixed(); });
        }
        std::erase_if(groups, [](const AxisGroup& group) { return group.empty(); });
    }
}

AxisGroup withSymbolsApart(const Model& model, const std::vector<AxisGroup>& groups) {
    AxisGroup axes;
    bool mixesSymbols = false;
    for (const AxisGroup& group : groups) {
        std::map<std::string, std::int64_t> offsets;
        for (InputAxis place : group) {
            // In steps of two, past the size that they started with.
            place.otherSize +=
                offsets.try_emplace(declaredDim(model, place).symbol, 2 * std::ssize(offsets)).first->second;
            axes.push_back(std::move(place));
        }
        mixesSymbols |= offsets.size() > 1;
    }
    return mixesSymbols ? axes : AxisGroup();
}

std::vector<AxisGroup> openAxes(const Model& source, const Model& exported,
                                const std::map<std::string, Datum>& inputs) {
    if (!source.inputRules.ranges.empty()) {
        return axesBySymbol(source, inputs);
    }
    std::vector<AxisGroup> groups;
    std::map<std::int64_t, std::size_t> groupOfSize;
    for (const ValueId id : exported[exported.entry].inputs) {
        const Value& input = exported[id];
        const auto given = inputs.find(input.name);
        if (given == inputs.end() || !canResize(given->second) || !input.type.shape) {
            continue;
        }
        const Sizes& sizes = given->second.tensor().sizes;
        for (std::size_t axis = 0; axis < std::min(sizes.size(), input.type.shape->size()); ++axis) {
            if (!(*input.type.shape)[axis].isFixed()) {
                const auto [group, isNew] = groupOfSize.try_emplace(sizes[axis], groups.size());
                (isNew ? groups.emplace_back() : groups[group->second])
                    .push_back({input.name, axis, otherSize(sizes[axis])});
            }
        }
    }
    return groups;
}

RunSetup withOtherSizes(RunSetup setup, const AxisGroup& axes) {
    for (const InputAxis& place : axes) {
        for (auto& [name, datum] : setup.inputs) {
            datum = resizedInput(datum, name, place);
        }
    }
    return setup;
}

} // namespace graphloupe
