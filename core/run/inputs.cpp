#include "core/run/inputs.h"

#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/run/input_guesses.h"
#include "core/run/input_sizes.h"
#include "core/run/map_tensors.h"
#include "core/run/open_sizes.h"
#include "core/run/seeds.h"

#include <numbers>
#include <ranges>

namespace graphloupe {
namespace {

using Kind = Generator::Kind;

/// Not the standard distributions, whose numbers differ from library to library.
class Numbers {
public:
    explicit Numbers(std::uint64_t seed) : seed_(seed) {}

    double uniform() { return static_cast<double>(mixSeed(seed_, drawn_++) >> 11) * 0x1p-53; }
    double normal() {
        const auto radius = static_cast<float>(1 - uniform());
        return std::sqrt(-2 * std::log(radius)) * std::cos(static_cast<float>(2 * std::numbers::pi * uniform()));
    }
    double next(const Generator& generator, bool isWhole, std::int64_t column) {
        switch (generator.kind) {
        case Kind::Uniform:
            return isWhole ? std::floor(generator.low + uniform() * (generator.high - generator.low + 1))
                           : generator.low + uniform() * (generator.high - generator.low);
        case Kind::Normal: return generator.low + normal() * generator.high;
        case Kind::Count: return generator.low + static_cast<double>(column);
        default: return generator.low;
        }
    }

private:
    std::uint64_t seed_;
    std::uint64_t drawn_ = 0;
};

std::size_t positionAmong(const std::vector<ValueId>& inputs, ValueId input) {
    // Unless they have been edited, their ids follow one another.
    const std::size_t likely = inputs.empty() ? 0 : input.index - inputs[0].index;
    return likely < inputs.size() && inputs[likely] == input ? likely
                                                             : std::ranges::find(inputs, input) - inputs.begin();
}

Tensor generateTensor(DType dtype, const Sizes& sizes, const Generator& generator, Numbers& numbers) {
    const std::int64_t count = elementCount(sizes);
    const std::int64_t columns = sizes.empty() ? 1 : sizes.back();
    if (dtype == DType::String) {
        std::vector<std::string> strings(count);
        for (std::int64_t index = 0; index < count; ++index) {
            strings[index] = fmt::format("{}", numbers.next(generator, true, index % columns));
        }
        return Tensor::fromStrings(sizes, std::move(strings));
    }
    if (byteCount(dtype, count) > availableMemory()) {
        fail("there is not enough memory for a tensor of shape {}", sizesText(sizes));
    }
    const bool isWhole = isInteger(dtype) || dtype == DType::Bool;
    const auto fill = [&](std::span<std::byte> out) {
        constexpr std::int64_t pieceSize = 1 << 16;
        std::vector<double> piece;
        for (std::int64_t first = 0; first < count; first += pieceSize) {
            piece.resize(std::min(pieceSize, count - first));
            for (std::int64_t index = 0; index < std::ssize(piece); ++index) {
                piece[index] = numbers.next(generator, isWhole, (first + index) % columns);
            }
            const Tensor part = tensorFromDoubles(dtype, {std::ssize(piece)}, piece);
            std::ranges::copy(part.bytes().span, out.data() + byteCount(dtype, first));
        }
    };
    return Tensor::fromBytes(dtype, sizes, Bytes::build(byteCount(dtype, count), fill));
}

/// It starts over along each axis that grows.
Tensor repeatedTo(const Tensor& sample, const Sizes& sizes) {
    const std::vector<std::int64_t> elements = toInts(sample);
    std::vector<std::int64_t> repeated(elementCount(sizes));
    for (std::int64_t index = 0; index < std::ssize(repeated); ++index) {
        std::int64_t source = 0;
        std::int64_t stride = 1;
        std::int64_t remaining = index;
        for (std::size_t axis = sizes.size(); axis-- > 0; remaining /= sizes[axis]) {
            source += remaining % sizes[axis] % sample.sizes[axis] * stride;
            stride *= sample.sizes[axis];
        }
        repeated[index] = elements[source];
    }
    return tensorFromInts(sample.dtype, sizes, repeated);
}

class InputMaker {
public:
    InputMaker(const Model& model, ValueId input, const RunSetup& setup)
        : model_(model), input_(model[input]), setup_(setup),
          generator_(setup.generators.contains(input_.name) ? setup.generators.at(input_.name)
                                                            : suggestedGenerator(model, input)),
          // By position and not by name, so that a model and its export get the same numbers.
          numbers_(mixSeed(setup.seed, positionAmong(model[model.entry].inputs, input))),
          sample_(setup.seed == 0 && !setup.generators.contains(input_.name) ? sampleOf(model, input) : nullptr),
          symbols_(model.inputRules.ranges.empty() ? SymbolSizes() : symbolSizes(model, setup)), id_(input) {}

    Datum make(const Type& type) {
        const auto item = [&](std::size_t index) {
            return make(index < type.items.size() ? type.items[index] : Type());
        };
        switch (type.kind) {
        case Type::Kind::Unknown:
        case Type::Kind::SparseTensor:
        case Type::Kind::Tensor: return Datum::ofTensor(tensor(type));
        case Type::Kind::Int:
            return Datum::ofInt(evaluateSize(setup_.generators.contains(input_.name) ? "" : formulaOf(type), symbols_)
                                    .value_or(std::llround(numbers_.next(generator_, true, 0))));
        case Type::Kind::Float: return Datum::ofFloat(numbers_.next(generator_, false, 0));
        case Type::Kind::Bool: return Datum::ofBool(numbers_.next(generator_, true, 0) != 0);
        case Type::Kind::String: return Datum::ofString(fmt::format("{}", numbers_.next(generator_, true, 0)));
        case Type::Kind::None: return {};
        case Type::Kind::Optional: return item(0);
        case Type::Kind::List: return Datum::ofList({item(0), item(0)});
        case Type::Kind::Dict: return Datum::ofDict({entry(type, 0)}, {entry(type, 1)});
        case Type::Kind::Tuple: {
            std::vector<Datum> items;
            while (items.size() < type.items.size()) {
                items.push_back(item(items.size()));
            }
            return Datum::ofTuple(std::move(items));
        }
        default: fail("input '{}' is of type {}, which cannot be generated", printable(input_.name), typeText(type));
        }
    }

private:
    Datum entry(const Type& map, std::size_t part) {
        Type type = part < map.items.size() ? map.items[part] : Type();
        // Without plain numbers, the scalars in a map are declared as tensors of any shape.
        if (conventionsOf(model_).holdsOnlyTensors && type.isTensor() && !type.shape) {
            type.shape.emplace();
        }
        return make(type);
    }

    Tensor tensor(const Type& type) {
        const DType dtype = type.dtype == DType::Unknown ? DType::Float32 : type.dtype;
        Sizes sizes = type.shape ? Sizes() : guessedSizes();
        for (const Dim& dim : type.shape.value_or(Shape())) {
            sizes.push_back(dim.isFixed() ? dim.size : sizeOf(dim, sizes.size()));
        }
        // Only the sample is known to hold valid ids and masks, so at other sizes it is repeated.
        const bool repeats = sample_ && (isInteger(dtype) || dtype == DType::Bool) && sample_->elementCount() > 0 &&
                             byteCount(DType::Int64, elementCount(sizes)) < availableMemory();
        if (sample_ && (sample_->sizes == sizes || repeats)) {
            return sample_->sizes == sizes ? sample_->loaded() : repeatedTo(*sample_, sizes);
        }
        if (generator_.kind == Kind::Count && !setup_.generators.contains(input_.name) && !sizes.empty()) {
            // More positions than the table has cannot count up.
            if (const std::optional<std::int64_t> length = shortestTable(model_, id_);
                length > 1 && length < sizes.back()) {
                generator_ = {Kind::Uniform, 0, static_cast<double>(*length - 1)};
            }
        }
        return generateTensor(dtype, generator_.sizes.value_or(sizes), generator_, numbers_);
    }

    /// Where not even the rank is declared, the first layer's weight tells. Else a square suits the most operators.
    Sizes guessedSizes() const {
        for (const Use use : input_.uses) {
            const Node* user = use.node && use.slot == 0 ? &model_[use.node] : nullptr;
            const Datum* weight = user && user->inputs.size() > 1 ? constantOf(model_, user->inputs[1]) : nullptr;
            const Sizes sizes = weight && weight->isTensor() ? weight->tensor().sizes : Sizes();
            const ProductForm form = sizes.size() > 1 ? traitsOf(model_, *user).product : ProductForm::None;
            if (form == ProductForm::Linear || form == ProductForm::Convolution ||
                form == ProductForm::GeneralConvolution) {
                Sizes guessed(sizes.size(), sizes.size() == 4 ? 224 : 32);
                guessed[0] = 1;
                guessed[1] = sizes[1];
                return guessed;
            }
        }
        return {4, 4};
    }

    std::int64_t sizeOf(const Dim& dim, std::size_t axis) {
        if (const std::optional<std::int64_t> size =
                symbols_.empty() ? std::nullopt : evaluateSize(dim.symbol, symbols_)) {
            return *size;
        }
        const std::string key = dimensionKey(input_, axis, dim);
        if (setup_.dims.contains(key)) {
            return setup_.dims.at(key);
        }
        if (!openSizes_) {
            const OpenSizes open(model_);
            openSizes_ = open.completed(open.givenSizes(setup_));
        }
        return openSizes_->contains(key) ? openSizes_->at(key) : defaultDimension(key);
    }

    const Model& model_;
    const Value& input_;
    const RunSetup& setup_;
    Generator generator_;
    Numbers numbers_;
    const Tensor* sample_;
    SymbolSizes symbols_;
    ValueId id_;
    /// Made once an open dimension needs them.
    std::optional<SymbolSizes> openSizes_;
};

/// Checkpoints leave out the `self.` that a dump may print before a parameter's name.
const Datum* findWeight(const RunSetup& setup, std::string_view name) {
    auto found = setup.weights.find(std::string(name));
    if (found == setup.weights.end() && name.starts_with("self.")) {
        found = setup.weights.find(std::string(name.substr(5)));
    }
    return found == setup.weights.end() ? nullptr : &found->second;
}

Tensor conformedWeight(const Tensor& declared, const Datum& given, std::string_view name) {
    const bool sizesKnown = std::get<MissingData>(declared.storage).sizesKnown;
    if (!given.isTensor() || (sizesKnown && given.tensor().sizes != declared.sizes)) {
        fail("the weight '{}' is declared as {}, but is given as {}", printable(name), typeText(declared.type()),
             typeText(given.type()));
    }
    const bool casts = declared.dtype != DType::Unknown && declared.dtype != given.tensor().dtype;
    return casts ? castTensor(given.tensor(), declared.dtype) : given.tensor();
}

/// Scaled so that activations keep their size from layer to layer. A vector may be a variance, and so is positive.
Tensor madeUpWeight(const Tensor& declared, std::string_view name, std::uint64_t seed) {
    if (!std::get<MissingData>(declared.storage).sizesKnown) {
        fail("the file gives neither the numbers of '{}' nor its shape; supply it as a weight", printable(name));
    }
    for (const char letter : name) {
        seed = mixSeed(seed, static_cast<unsigned char>(letter));
    }
    const DType dtype = declared.dtype == DType::Unknown ? DType::Float32 : declared.dtype;
    Generator generator{Kind::Uniform, 0.5, 1};
    if (!isFloat(dtype) && !isComplex(dtype)) {
        generator = {Kind::Uniform, 0, 1};
    } else if (declared.sizes.size() > 1) {
        const std::int64_t fanIn = elementCount(std::span(declared.sizes).subspan(1));
        generator = {Kind::Normal, 0, 1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(fanIn, 1)))};
    } else if (name.ends_with("bias") || name.ends_with("beta") || name.ends_with("mean")) {
        generator = {Kind::Normal, 0, 0.1};
    }
    Numbers numbers(seed);
    return generateTensor(dtype, declared.sizes, generator, numbers);
}

} // namespace

std::vector<std::string> symbolicDimensions(const Model& model) {
    return model.inputRules.ranges.empty() ? OpenSizes(model).free() : inputSymbols(model);
}

std::string sourceName(const Model& model, ValueId value) {
    return model.dialect().sourceName(model, value);
}

std::string weightName(const Model& model, ValueId value, const RunSetup& setup) {
    if (setup.weights.contains(model[value].name)) {
        return model[value].name;
    }
    std::string name = sourceName(model, value);
    if (name == model[value].name || setup.weights.contains(name)) {
        return name;
    }
    // A name that had to be an identifier has lost its dots and capitals.
    const auto isSpeltAs = [](unsigned char inKey, char inName) {
        return inKey == static_cast<unsigned char>(inName) ||
               (std::isalnum(inKey) ? std::tolower(inKey) : '_') == inName;
    };
    auto keys = setup.weights | std::views::keys |
                std::views::filter([&](const std::string& key) { return std::ranges::equal(key, name, isSpeltAs); });
    return std::ranges::distance(keys) == 1 ? keys.front() : name;
}

const Datum* givenInput(const Model& model, ValueId input, const RunSetup& setup) {
    const auto found = setup.inputs.find(model[input].name);
    return found != setup.inputs.end() ? &found->second : findWeight(setup, weightName(model, input, setup));
}

void checkInput(const Model& model, ValueId input, const Datum& given) {
    const Type& declared = model[input].type;
    if (!conventionsOf(model).enforcesInputTypes || !declared.isTensor()) {
        return;
    }
    const auto fits = [](const Dim& dim, std::int64_t size) { return !dim.isFixed() || dim.size == size; };
    if (!given.isTensor() || (declared.dtype != DType::Unknown && declared.dtype != given.tensor().dtype) ||
        (declared.shape && !std::ranges::equal(*declared.shape, given.tensor().sizes, fits))) {
        fail("input '{}' is declared as {}, but is given as {}", printable(model[input].name), typeText(declared),
             typeText(given.type()));
    }
}

RunSetup withSettledSizes(const Model& model, RunSetup setup) {
    if (model.inputRules.ranges.empty()) {
        const OpenSizes open(model);
        setup.dims = open.completed(open.givenSizes(setup));
    }
    return setup;
}

Datum generateInput(const Model& model, ValueId input, const RunSetup& setup) {
    return InputMaker(model, input, setup).make(model[input].type);
}

Datum completeWeight(const Datum& stored, std::string_view name, const RunSetup& setup, bool& madeUp) {
    if (stored.isTensor() && stored.tensor().isMissing()) {
        if (const Datum* given = findWeight(setup, name)) {
            return Datum::ofTensor(conformedWeight(stored.tensor(), *given, name));
        }
        madeUp = true;
        return Datum::ofTensor(madeUpWeight(stored.tensor(), name, setup.seed));
    }
    return mapItems(stored, [&](const Datum& item, std::size_t index) {
        if (!item.isTensor() && !item.hasItems()) {
            return item;
        }
        const std::string part = stored.is(Datum::Kind::Object) ? stored.keys()[index].text() : std::to_string(index);
        return completeWeight(item, name.empty() ? part : fmt::format("{}.{}", name, part), setup, madeUp);
    });
}

std::uint64_t memoryBudget(const RunSetup& setup) {
    return setup.memory > 0 ? setup.memory : installedMemory() / 4;
}

} // namespace graphloupe
