#include "core/passes/dimension/size_runs.h"

#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/elements.h"
#include "core/run/blocking_run.h"

namespace graphloupe::passes::dimension {
namespace {

using Numbers = std::vector<double>;

/// Each part is blocks of `before` rows, and the result blocks of `after` rows, taken from one part after the other.
Numbers joinedRows(const std::vector<Numbers>& parts, std::int64_t rowLength, std::int64_t before, std::int64_t after) {
    Numbers joined;
    for (std::int64_t block = 0; block < std::ssize(parts[0]); block += before * rowLength) {
        for (std::int64_t row = 0; row < after; ++row) {
            const auto first = parts[row / before % parts.size()].begin() + block + row % before * rowLength;
            joined.insert(joined.end(), first, first + rowLength);
        }
    }
    return joined;
}

double largestDifference(const Numbers& a, const Numbers& b) {
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
            const double difference = std::abs(a[i] - b[i]);
            largest = std::max(largest, std::isnan(difference) ? HUGE_VAL : difference);
        }
    }
    return largest;
}

/// An output may hardly depend on the inputs, so it must also agree far better than two parts do.
double allowedDifference(const std::vector<Numbers>& parts, DType dtype) {
    double magnitude = 0;
    for (const double number : parts[0]) {
        magnitude = std::max(magnitude, std::isfinite(number) ? std::abs(number) : 0);
    }
    const double rounding = !isFloat(dtype) ? 0 : magnitude * (bitsPerElement(dtype) < 32 ? 1e-2 : 2e-6);
    return rounding + std::min(100 * rounding, largestDifference(parts[0], parts[1]) / 100);
}

bool isJoinedFrom(const Datum& output, const std::vector<const Datum*>& sources, std::int64_t size) {
    std::vector<Numbers> parts;
    for (const Datum* source : sources) {
        if (!output.isTensor() || output.tensor().dtype == DType::String || source->type() != sources[0]->type()) {
            return false;
        }
        parts.push_back(toDoubles(source->tensor()));
    }
    const Sizes& sizes = sources[0]->tensor().sizes;
    const Numbers whole = toDoubles(output.tensor());
    const double allowed = allowedDifference(parts, output.tensor().dtype);
    if (output.tensor().sizes == sizes) {
        return std::ranges::all_of(parts,
                                   [&](const Numbers& part) { return largestDifference(part, whole) <= allowed; });
    }
    for (std::size_t axis = 0;
         axis < sizes.size() && std::ranges::any_of(whole, [](double x) { return !std::isnan(x); }); ++axis) {
        Sizes grown = sizes;
        grown[axis] *= SizeRuns::partCount;
        const std::int64_t stride = elementCount(std::span(sizes).subspan(axis + 1));
        for (std::int64_t inner = 1; grown == output.tensor().sizes && inner * size <= sizes[axis]; ++inner) {
            if (sizes[axis] % (inner * size) == 0 &&
                largestDifference(joinedRows(parts, inner * stride, size, size * SizeRuns::partCount), whole) <=
                    allowed) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

SizeRuns::SizeRuns(const Model& source, Opening opening, RunSetup setup, Progress& progress)
    : opening_(std::move(opening)), progress_(progress) {
    const auto fixed = std::make_shared<const Model>(withSize(source, opening_, {opening_.size}));
    for (const InputAxis& place : opening_.axes) {
        const Datum* given = givenInput(source, place.input, setup);
        if (given && !(given->isTensor() && place.axis < std::ssize(given->tensor().sizes) &&
                       given->tensor().sizes[place.axis] == opening_.size)) {
            setup.inputs.erase(source[place.input].name);
        }
    }
    parts_.push_back(setup);
    try {
        for (const ValueId input : requiredInputs(source)) {
            if (!givenInput(source, input, setup)) {
                parts_[0].inputs.emplace(source[input].name, generateInput(*fixed, input, setup));
            }
        }
        outputs_.push_back(runModel(fixed, parts_[0], progress));
        while (std::ssize(parts_) < partCount) {
            ++setup.seed;
            try {
                addPart(fixed, setup, true);
            } catch (const Error&) {
                hasAlikeParts_ = true;
                addPart(fixed, setup, false);
            }
        }
    } catch (const Error& error) {
        obstacle_ = error.what();
    }
}

/// Masks of ones would be the same in all parts, and hide that one part reads another's. So they get zeros too.
void SizeRuns::addPart(const Snapshot& source, RunSetup setup, bool variesMasks) {
    RunSetup part = parts_[0];
    for (const InputAxis& place : opening_.axes) {
        const Value& input = (*source)[place.input];
        if (input.type.dtype == DType::String || !part.inputs.contains(input.name)) {
            fail("no larger '{}' can be made", printable(input.name));
        }
        Generator& generator =
            setup.generators.try_emplace(input.name, suggestedGenerator(*source, place.input)).first->second;
        if (variesMasks && (generator.kind == Generator::Kind::Constant || generator.kind == Generator::Kind::Count)) {
            generator = {Generator::Kind::Uniform, 0, 1};
        }
        generator.sizes = part.inputs[input.name].tensor().sizes;
        part.inputs[input.name] = generateInput(*source, place.input, setup);
    }
    outputs_.push_back(runModel(source, part, progress_));
    parts_.push_back(std::move(part));
}

std::vector<Datum> SizeRuns::run(const Model& opened, std::int64_t size) const {
    std::vector<RunSetup> setups = parts_;
    for (const InputAxis& place : opening_.axes) {
        const std::string& name = opened[place.input].name;
        std::vector<Numbers> parts;
        std::ranges::transform(setups, std::back_inserter(parts),
                               [&](const RunSetup& setup) { return toDoubles(setup.inputs.at(name).tensor()); });
        const Tensor& first = setups[0].inputs.at(name).tensor();
        Sizes sizes = first.sizes;
        sizes[place.axis] = size;
        const Numbers numbers =
            joinedRows(parts, elementCount(std::span(sizes).subspan(place.axis + 1)), opening_.size, size);
        const Datum joined = Datum::ofTensor(tensorFromDoubles(first.dtype, sizes, numbers));
        // Another axis of the same input may follow.
        for (RunSetup& setup : setups) {
            setup.inputs[name] = joined;
        }
    }
    BlockingRun run(std::make_shared<const Model>(withSize(opened, opening_, {size})), setups[0], progress_);
    if (const RunState& state = run.resume(); state.status != RunStatus::Finished) {
        fail("at size {} it fails{}{}", size, state.node ? " at " : ": ", stopText(opened, state));
    }
    std::vector<Datum> outputs;
    for (const ValueId output : opened[opened.entry].outputs) {
        outputs.push_back(run.fetch(output, true));
    }
    return outputs;
}

bool SizeRuns::arePartsJoined(const std::vector<Datum>& outputs) const {
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        std::vector<const Datum*> sources;
        std::ranges::transform(outputs_, std::back_inserter(sources), [&](const auto& part) { return &part[slot]; });
        if (!isJoinedFrom(outputs[slot], sources, opening_.size)) {
            return false;
        }
    }
    return !hasAlikeParts_;
}

std::vector<std::size_t> SizeRuns::outputsLeftBehind(const std::vector<Datum>& outputs) const {
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        if (outputs[slot].isTensor() && outputs[slot].type() == outputs_[0][slot].type() &&
            std::ranges::count(outputs[slot].tensor().sizes, opening_.size) > 0) {
            slots.push_back(slot);
        }
    }
    return slots;
}

} // namespace graphloupe::passes::dimension
