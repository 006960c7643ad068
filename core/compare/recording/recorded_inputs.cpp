#include "core/compare/recording/recorded_inputs.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/recorded_side.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"

#include <algorithm>

namespace graphloupe {
namespace {

/// The declared shape with the sizes that the user gave.
std::optional<Shape> knownShape(const Value& input, const RunSetup& setup) {
    std::optional<Shape> shape = input.type.shape;
    for (std::size_t axis = 0; shape && axis < shape->size(); ++axis) {
        Dim& dim = (*shape)[axis];
        const auto given = setup.dims.find(dim.symbol.empty() ? fmt::format("{}[{}]", input.name, axis) : dim.symbol);
        dim = dim.isFixed() || given == setup.dims.end() ? dim : Dim{given->second};
    }
    return shape;
}

/// The sizes of `shape` that hold `count` elements, where at most one is open.
std::optional<Sizes> solvedSizes(const Shape& shape, std::int64_t count) {
    Sizes sizes;
    std::ranges::transform(shape, std::back_inserter(sizes),
                           [](const Dim& dim) { return dim.isFixed() ? dim.size : 1; });
    const auto isOpen = [](const Dim& dim) { return !dim.isFixed(); };
    const std::int64_t fixed = elementCount(sizes);
    if (std::ranges::count_if(shape, isOpen) > 1) {
        return std::nullopt;
    }
    if (const auto open = std::ranges::find_if(shape, isOpen); open != shape.end() && fixed > 0) {
        sizes[open - shape.begin()] = count / fixed;
    }
    return sizes;
}

std::vector<Reading> inputReadings(const Model& model, const Value& input, const RunSetup& setup,
                                   const RecordedTensor& recorded) {
    const std::optional<Shape> shape = knownShape(input, setup);
    const Sizes& stored = recorded.tensor.sizes;
    const DType dtype = input.type.dtype != DType::Unknown ? input.type.dtype
                        : recorded.isHeaderless            ? DType::Float32
                                                           : recorded.tensor.dtype;
    std::vector<Reading> readings;
    for (const auto layout : {Reading::Layout::Same, Reading::Layout::ChannelsLast, Reading::Layout::ChannelsFirst}) {
        const std::vector<std::int64_t> axes = storedAxes(layout, stored.size());
        if (recorded.isHeaderless || axes.size() != stored.size() || (shape && shape->size() != stored.size())) {
            continue;
        }
        Sizes sizes(stored.size());
        bool fits = true;
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            sizes[axes[axis]] = stored[axis];
            fits &= !shape || !(*shape)[axes[axis]].isFixed() || (*shape)[axes[axis]].size == stored[axis];
        }
        if (fits) {
            readings.push_back({recorded.tensor.dtype, sizes, layout});
        }
    }
    if (readings.empty() && shape) {
        const std::int64_t count = recorded.tensor.elementCount();
        const int bytes = recorded.isHeaderless ? std::max(bitsPerElement(dtype) / 8, 1) : 1;
        const std::optional<Sizes> sizes = solvedSizes(*shape, count / bytes);
        readings = sizes ? readingsAs(recorded, dtype, *sizes) : readings;
    }
    if (readings.empty() && !recorded.isHeaderless && !conventionsOf(model).enforcesInputTypes) {
        readings.push_back({recorded.tensor.dtype, stored});
    }
    return readings;
}

[[noreturn]] void failForMisfit(const Value& input, const RunSetup& setup, const RecordedTensor& recorded) {
    const std::optional<Shape> shape = knownShape(input, setup);
    const bool lacksShape = recorded.isHeaderless || recorded.tensor.sizes.size() == 1;
    fail("the recorded '{}', {}, does not fit the input '{}', {}{}", printable(recorded.name),
         recorded.isHeaderless ? fmt::format("{} bytes", recorded.tensor.byteCount())
                               : typeText(recorded.tensor.type()),
         printable(input.name), printable(typeText(input.type)),
         !lacksShape               ? ""
         : !shape                  ? ": neither gives the shape, so give the input as an .npy file"
         : !solvedSizes(*shape, 0) ? ": give the open sizes with --dim, or in the Inputs panel"
                                   : "");
}

} // namespace

std::vector<RecordedInput> recordedInputs(const Model& model, const RunSetup& setup,
                                          const std::vector<RecordedTensor>& tensors,
                                          const std::vector<NameHint>& hints) {
    std::vector<RecordedInput> found;
    for (const ValueId input : model[model.entry].inputs) {
        std::vector<std::size_t> named;
        auto strongest = NameHint::Strength::Guess;
        for (std::size_t index = 0; index < tensors.size(); ++index) {
            if (!hints[index].isOfModule && std::ranges::count(hints[index].values, input) > 0) {
                named.push_back(index);
                strongest = std::max(strongest, hints[index].strength);
            }
        }
        std::erase_if(named, [&](std::size_t index) { return hints[index].strength < strongest; });
        const bool isGuess = strongest == NameHint::Strength::Guess;
        if (named.empty() || givenInput(model, input, setup) || (isGuess && named.size() > 1)) {
            continue;
        }
        if (named.size() > 1) {
            fail("the recording holds the input '{}' twice, as '{}' and '{}': compare one sample at a time",
                 printable(model[input].name), printable(tensors[named[0]].name), printable(tensors[named[1]].name));
        }
        std::vector<Reading> readings = inputReadings(model, model[input], setup, tensors[named[0]]);
        if (!readings.empty()) {
            found.push_back({named[0], input, std::move(readings)});
        } else if (!isGuess) {
            failForMisfit(model[input], setup, tensors[named[0]]);
        }
    }
    return found;
}

Datum inputValue(const Value& input, const RecordedTensor& recorded, const Reading& reading) {
    const Tensor tensor = datumOf(reading.applyTo(recorded, {})).tensor().loaded();
    if (!input.type.isTensor() && input.type.isKnown() && tensor.elementCount() == 1) {
        const double number = toDoubles(tensor)[0];
        return input.type.kind == Type::Kind::Int    ? Datum::ofInt(toInts(tensor)[0])
               : input.type.kind == Type::Kind::Bool ? Datum::ofBool(number != 0)
                                                     : Datum::ofFloat(number);
    }
    return Datum::ofTensor(input.type.dtype == DType::Unknown ? tensor : castTensor(tensor, input.type.dtype));
}

} // namespace graphloupe
