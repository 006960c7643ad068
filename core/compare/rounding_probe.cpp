#include "core/compare/rounding_probe.h"

#include "core/compare/tensor_pieces.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/run/seeds.h"

#include <cmath>

namespace graphloupe {
namespace {

// Moving every third element by a step makes twice the error of rounding them all.
constexpr std::uint64_t oneInRounded = 3;
// Two kernels for one operator differ by less than this share, which tips a few results over to the next code.
constexpr double kernelDisagreement = 0x1p-11;
constexpr std::int64_t fewestLeftToChance = 32;
constexpr double largestExactWhole = 256;

/// For each position -1, 0 or 1.
struct Steps {
    std::uint64_t seed;
    std::int64_t count;

    double signAt(std::int64_t position) const { return mixSeed(seed, position) & 1 ? 1 : -1; }
    double at(std::int64_t position) const {
        return count < fewestLeftToChance || (mixSeed(seed, position) >> 1) % oneInRounded == 0 ? signAt(position) : 0;
    }
};

/// `format` may be narrower than the tensor's dtype.
Tensor steppedFloats(const Tensor& tensor, DType format, const Steps& steps) {
    const Precision precision = precisionOf(format);
    return mapElements(tensor, tensor.dtype, [&](std::int64_t position, double number) {
        const double step = steps.at(position);
        // Small whole numbers are exact, and may be exponents or indices.
        if (step == 0 || !std::isfinite(number) ||
            (std::abs(number) <= largestExactWhole && number == std::trunc(number))) {
            return number;
        }
        const double distance = std::max(std::ldexp(precision.relativeStep, std::ilogb(number)), precision.step);
        const double moved = number + step * distance;
        return std::abs(moved) <= precision.largestFinite ? moved : number;
    });
}

/// `codes` may be packed into the tensor's dtype.
Tensor steppedCodes(const Tensor& tensor, DType codes, std::uint64_t seed) {
    const std::int64_t count = tensor.elementCount() * (bitsPerElement(tensor.dtype) / bitsPerElement(codes));
    const Steps steps{seed, count};
    const Precision range = precisionOfCodes(codes);
    const Tensor moved = mapElements(Tensor::fromBytes(codes, {count}, tensor.loaded().bytes()), codes,
                                     [&](std::int64_t position, double code) {
                                         return std::clamp(code + steps.at(position), range.lowest, range.highest);
                                     });
    return Tensor::fromBytes(tensor.dtype, tensor.sizes, moved.bytes());
}

Tensor steppedAsEightBits(const Tensor& tensor, const Steps& steps) {
    double lowest = 0;
    double highest = 0;
    forEachElement(std::array{tensor}, [&](double number) {
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
    });
    const double step = (highest - lowest) / 255;
    return mapElements(tensor, tensor.dtype,
                       [&](std::int64_t position, double number) { return number + steps.at(position) * step; });
}

} // namespace

RoundingProbe::RoundingProbe(const ComparedRun& side, Options options)
    : side_(side), options_(std::move(options)), undisturbedRun_(side), disturbedRun_(side),
      undisturbed_(side.backEnd().canIsolate ? &side.numbers() : &undisturbedRun_.run({})) {}

void RoundingProbe::run() {
    ++runs_;
    disturbed_ =
        &disturbedRun_.run([this](const OperandRead& read, const Datum& own) { return standInFor(read, own); });
}

std::optional<Datum> RoundingProbe::standInFor(const OperandRead& read, const Datum& own) const {
    if (!own.isTensor() || own.tensor().elementCount() == 0) {
        return std::nullopt;
    }
    std::optional<Datum> known;
    for (const ValueRef value : {read.operand, read.origin}) {
        if (!known && value.value && options_.isKnown(value.value)) {
            known = undisturbed_->values.fetchOccurrence(value);
        }
    }
    if (known && !known->isTensor()) {
        return std::nullopt;
    }
    const std::optional<Tensor> moved = roundedOtherwise(read, known.value_or(own).tensor(), known.has_value());
    return moved ? Datum::ofTensor(*moved) : known;
}

std::optional<Tensor> RoundingProbe::roundedOtherwise(const OperandRead& read, const Tensor& tensor,
                                                      bool isKnown) const {
    const Model& model = side_.model();
    const Node& node = model[read.node];
    const ValueId operand = read.operand.value;
    const bool isWeight = constantOf(model, operand) != nullptr;
    if (operatorKind(model, node) == OperatorKind::Control ||
        (options_.sharesRounding && isWeight && options_.assumedFloat == DType::Unknown)) {
        return std::nullopt;
    }
    const NumberRules* rules = model.dialect().numberRules();
    const OperandRounding rounding = rules ? rules->roundingOf(node, read.slot, tensor.dtype) : OperandRounding();
    const std::uint64_t seed = mixSeed(mixSeed(runs_, operand.index), read.operand.ordinal);
    const Steps steps{seed, tensor.elementCount()};
    if (rounding.isQuantizedInside) {
        return steppedAsEightBits(tensor, steps);
    }
    if (isKnown && !options_.roundsKnown) {
        return std::nullopt;
    }
    if (isInteger(rounding.codes)) {
        return options_.sharesRounding ? std::nullopt : std::optional(steppedCodes(tensor, rounding.codes, seed));
    }
    const NumberForm result =
        node.outputs.empty() || !node.outputs[0] ? NumberForm() : side_.numbers().forms[node.outputs[0].index];
    if (options_.sharesRounding && result.coding && result.source == operand && tensor.dtype == DType::Float32) {
        // Two runs in a row push each element both ways, so that one of them tips it if it lies on an edge.
        const Steps signs{mixSeed((runs_ + 1) / 2, operand.index)};
        const double push = runs_ % 2 == 0 ? kernelDisagreement : -kernelDisagreement;
        return mapElements(tensor, tensor.dtype, [&](std::int64_t position, double number) {
            return number * (1 + push * signs.signAt(position));
        });
    }
    const DType format = isNarrowFloat(tensor.dtype) ? tensor.dtype : options_.assumedFloat;
    return isFloat(tensor.dtype) && isNarrowFloat(format) ? std::optional(steppedFloats(tensor, format, steps))
                                                          : std::nullopt;
}

void RoundingProbe::addSpread(ValueRef value, Spread& spread) const {
    const auto numbers = alignedNumbers(*undisturbed_, value, *disturbed_, value, false);
    const std::vector<Tensor> before = realTensorsIn(numbers ? numbers->first : Datum());
    const std::vector<Tensor> after = realTensorsIn(numbers ? numbers->second : Datum());
    if (!std::ranges::equal(before, after, {}, &Tensor::sizes, &Tensor::sizes)) {
        return;
    }
    const bool hasMasks = !std::isnan(options_.tolerance.maskLevel);
    for (std::size_t i = 0; i < before.size(); ++i) {
        forEachElement(std::array{before[i], after[i]}, [&](double undisturbed, double disturbed) {
            const double distance = std::abs(disturbed - undisturbed);
            if (std::isfinite(distance) && !(hasMasks && undisturbed <= Tolerance::highestClampedMask)) {
                spread = {spread.squares + distance * distance, spread.count + 1, std::max(spread.largest, distance)};
            }
        });
    }
}

} // namespace graphloupe
