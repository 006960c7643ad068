#include "core/compare/plain_numbers.h"

#include "core/compare/tensor_pieces.h"
#include "core/ir/lookup.h"

#include <cmath>

namespace graphloupe {
namespace {

using StoredLayout = NumberForm::Layout;

std::vector<double> numbersOf(ValueId value, const FetchValue& fetch) {
    const std::optional<Tensor> tensor = value ? asTensor(fetch(value).value_or(Datum())) : std::nullopt;
    return tensor ? toDoubles(*tensor) : std::vector<double>();
}

std::int64_t elementsAfter(const Sizes& sizes, std::size_t axis) {
    return elementCount(std::span(sizes).subspan(axis + 1));
}

/// Between [N, C, S] and [N, C / block, S, block]. `plainSizes` are those of the former.
Bytes reordered(const Tensor& tensor, const Sizes& plainSizes, std::int64_t block, bool toPlain) {
    const Bytes source = tensor.loaded().bytes();
    const std::size_t width = bitsPerElement(tensor.dtype) / 8;
    const std::int64_t places = elementsAfter(plainSizes, 1);
    return Bytes::build(source.size(), [&](std::span<std::byte> target) {
        for (std::int64_t plain = 0, count = tensor.elementCount(); plain < count; ++plain) {
            const std::int64_t row = plain / places;
            const std::int64_t blocked = (row / block * places + plain % places) * block + row % block;
            std::memcpy(&target[(toPlain ? plain : blocked) * width],
                        source.data() + (toPlain ? blocked : plain) * width, width);
        }
    });
}

Tensor inLayout(const Tensor& tensor, const NumberForm& form, bool toPlain) {
    if (form.layout == StoredLayout::Blocked) {
        return Tensor::fromBytes(tensor.dtype, tensor.sizes,
                                 reordered(tensor, tensor.sizes, form.channelBlock, toPlain));
    }
    if (form.layout != StoredLayout::ChannelsLast) {
        return tensor;
    }
    Sizes sizes = tensor.sizes;
    std::rotate(sizes.begin() + 1, toPlain ? sizes.end() - 1 : sizes.begin() + 2, sizes.end());
    const Sizes& plainSizes = toPlain ? sizes : tensor.sizes;
    return Tensor::fromBytes(tensor.dtype, sizes, reordered(tensor, plainSizes, plainSizes[1], toPlain));
}

bool layoutFits(const Tensor& tensor, const NumberForm& form) {
    const bool isMoved = form.layout == StoredLayout::Blocked || form.layout == StoredLayout::ChannelsLast;
    return !isMoved || (tensor.sizes.size() >= 3 && (form.coding || bitsPerElement(tensor.dtype) >= 8) &&
                        (form.channelBlock == 0 || tensor.sizes[1] % form.channelBlock == 0));
}

/// Cut down to that many channels, or padded with zeros.
Tensor withChannels(const Tensor& tensor, std::int64_t channels) {
    Sizes sizes = tensor.sizes;
    sizes[1] = channels;
    const Bytes source = tensor.loaded().bytes();
    const std::uint64_t channelBytes = byteCount(tensor.dtype, elementsAfter(sizes, 1));
    const auto fill = [&](std::span<std::byte> target) {
        std::ranges::fill(target, std::byte{});
        for (std::int64_t item = 0; item < sizes[0]; ++item) {
            std::copy_n(source.data() + item * tensor.sizes[1] * channelBytes,
                        std::min(channels, tensor.sizes[1]) * channelBytes,
                        target.data() + item * channels * channelBytes);
        }
    };
    return Tensor::fromBytes(tensor.dtype, sizes, Bytes::build(byteCount(tensor.dtype, elementCount(sizes)), fill));
}

/// Whether `padded` is `sizes` with the channels filled up to a whole block.
bool isPaddingOf(const Sizes& padded, Sizes sizes, std::int64_t block) {
    if (block == 0 || sizes.size() < 2 || sizes == padded) {
        return false;
    }
    sizes[1] = (sizes[1] + block - 1) / block * block;
    return sizes == padded;
}

void dropPadding(Datum& padded, std::int64_t block, const Datum& other) {
    if (isPaddingOf(padded.tensor().sizes, other.tensor().sizes, block)) {
        padded = Datum::ofTensor(withChannels(padded.tensor(), other.tensor().sizes[1]));
    }
}

} // namespace

StoredNumbers::StoredNumbers(Datum stored, const NumberForm& form, const FetchValue& fetch)
    : stored_(std::move(stored)), form_(stored_.isTensor() ? form : NumberForm()) {
    // A recording may hold the numbers themselves.
    if (form_.coding && !form_.coding->isSum && isFloat(stored_.tensor().dtype) &&
        bitsPerElement(stored_.tensor().dtype) > 8) {
        form_.coding.reset();
    }
    if (form_.coding) {
        scales_ = numbersOf(form_.coding->scale, fetch);
        zeroPoints_ = numbersOf(form_.coding->zeroPoint, fetch);
        zeroPoints_.resize(scales_.size(), zeroPoints_.empty() ? 0 : zeroPoints_[0]);
    }
    if (stored_.isTensor() && ((form_.coding && !scaleFits()) || !layoutFits(stored_.tensor(), form_))) {
        form_ = {.layout = StoredLayout::Unknown};
    }
}

bool StoredNumbers::scaleFits() const {
    const Sizes& sizes = stored_.tensor().sizes;
    const std::int64_t axis = form_.coding->axis + (form_.coding->axis < 0 ? std::ssize(sizes) : 0);
    if (scales_.size() <= 1 || axis < 0 || axis >= std::ssize(sizes)) {
        return scales_.size() == 1;
    }
    Sizes ofScale = sizes;
    const std::int64_t block = form_.coding->blockSize;
    ofScale[axis] = block > 0 ? (sizes[axis] + block - 1) / block : sizes[axis];
    return std::ssize(scales_) == (block > 0 ? elementCount(ofScale) : sizes[axis]);
}

template <typename Convert>
Tensor StoredNumbers::throughScale(const Tensor& tensor, DType dtype, Convert convert) const {
    if (scales_.size() == 1) {
        return mapElements(tensor, dtype,
                           [&](std::int64_t, double number) { return convert(number, scales_[0], zeroPoints_[0]); });
    }
    const std::int64_t axis = form_.coding->axis + (form_.coding->axis < 0 ? std::ssize(tensor.sizes) : 0);
    const std::int64_t inner = elementsAfter(tensor.sizes, axis);
    const std::int64_t length = tensor.sizes[axis];
    const std::int64_t block = form_.coding->blockSize;
    return mapElements(tensor, dtype, [&](std::int64_t position, double number) {
        std::int64_t index = position / inner % length;
        if (block > 0) {
            const std::int64_t blocks = (length + block - 1) / block;
            index = (position / inner / length * blocks + index / block) * inner + position % inner;
        }
        return convert(number, scales_[index], zeroPoints_[index]);
    });
}

Datum StoredNumbers::plain() const {
    if (!form_.coding && form_.layout == StoredLayout::Plain) {
        return stored_;
    }
    const auto decode = [](double code, double scale, double zeroPoint) { return (code - zeroPoint) * scale; };
    const Tensor& tensor = stored_.tensor();
    return Datum::ofTensor(inLayout(form_.coding ? throughScale(tensor, DType::Float32, decode) : tensor, form_, true));
}

std::optional<Datum> StoredNumbers::holding(const Datum& numbers) const {
    if (!stored_.isTensor() || !numbers.isTensor()) {
        return std::nullopt;
    }
    const Tensor& own = stored_.tensor();
    Tensor tensor = numbers.tensor();
    if (isPaddingOf(own.sizes, tensor.sizes, form_.channelBlock)) {
        tensor = withChannels(tensor, own.sizes[1]);
    }
    if (tensor.elementCount() != own.elementCount()) {
        return std::nullopt;
    }
    tensor.sizes = own.sizes;
    if (form_.layout == StoredLayout::ChannelsLast) {
        std::rotate(tensor.sizes.begin() + 1, tensor.sizes.end() - 1, tensor.sizes.end());
    }
    tensor = inLayout(tensor, form_, false);
    if (!form_.coding) {
        return Datum::ofTensor((tensor.dtype == own.dtype ? tensor : castTensor(tensor, own.dtype)).loaded());
    }
    const Precision codes = precisionOfCodes(own.dtype);
    const bool isWhole = isInteger(own.dtype);
    return Datum::ofTensor(throughScale(tensor, own.dtype, [&](double number, double scale, double zeroPoint) {
        const double code = (isWhole ? std::nearbyint(number / scale) : number / scale) + zeroPoint;
        return std::isnan(code) ? zeroPoint : std::clamp(code, codes.lowest, codes.highest);
    }));
}

Precision StoredNumbers::precision() const {
    if (!form_.coding) {
        const std::vector<Tensor> tensors = realTensorsIn(stored_);
        const auto ofTensor = [](const Tensor& tensor) { return precisionOf(tensor.dtype).relativeStep; };
        return tensors.empty() ? Precision() : precisionOf(std::ranges::max(tensors, {}, ofTensor).dtype);
    }
    if (form_.coding->isSum) {
        return {};
    }
    const Precision codes = precisionOfCodes(stored_.tensor().dtype);
    Precision precision{.relativeStep = codes.relativeStep, .lowest = 0, .highest = 0};
    for (std::size_t i = 0; i < scales_.size(); ++i) {
        precision.step = std::max(precision.step, codes.step * std::abs(scales_[i]));
        for (const double end : {codes.lowest, codes.highest}) {
            precision.lowest = std::min(precision.lowest, (end - zeroPoints_[i]) * scales_[i]);
            precision.highest = std::max(precision.highest, (end - zeroPoints_[i]) * scales_[i]);
        }
    }
    return precision;
}

void StoredNumbers::borrowScale(const StoredNumbers& other) {
    if (!form_.coding && other.form_.coding && stored_.isTensor() && isInteger(stored_.tensor().dtype) &&
        stored_.type() == other.stored_.type()) {
        const Datum codes = stored_;
        *this = other;
        stored_ = codes;
    }
}

std::optional<std::pair<Datum, Datum>> StoredNumbers::align(StoredNumbers a, StoredNumbers b, bool mayReshape) {
    a.borrowScale(b);
    b.borrowScale(a);
    if ((a.form_.layout == StoredLayout::Unknown) != (b.form_.layout == StoredLayout::Unknown)) {
        return std::nullopt;
    }
    Datum ofA = a.plain();
    Datum ofB = b.plain();
    if (ofA.isTensor() && ofB.isTensor()) {
        dropPadding(ofA, a.form_.channelBlock, ofB);
        dropPadding(ofB, b.form_.channelBlock, ofA);
        const Sizes& sizes = ofA.tensor().sizes;
        if (Tensor reshaped = ofB.tensor(); mayReshape && !sizes.empty() && !reshaped.sizes.empty() &&
                                            sizes.back() == reshaped.sizes.back() &&
                                            elementCount(sizes) == reshaped.elementCount()) {
            reshaped.sizes = sizes;
            ofB = Datum::ofTensor(std::move(reshaped));
        }
    }
    return std::pair(ofA, ofB);
}

std::optional<StoredNumbers> RunNumbers::read(ValueRef value) const {
    if (!value.value) {
        return std::nullopt;
    }
    const auto fetch = [&](ValueId wanted) {
        const bool isOfFrame = value.ordinal >= 0 && values.fetchOccurrence && model[wanted].graph != model.entry &&
                               model[wanted].graph == model[value.value].graph;
        return isOfFrame ? values.fetchOccurrence({wanted, value.ordinal}) : values.fetch(wanted);
    };
    std::optional<Datum> stored = fetch(value.value);
    const auto fetchScale = [&](ValueId wanted) {
        const Datum* constant = constantOf(model, wanted);
        const std::optional<Datum> fetched = fetch(wanted);
        return fetched || !constant ? fetched : *constant;
    };
    return stored ? std::optional(StoredNumbers(std::move(*stored), forms[value.value.index], fetchScale))
                  : std::nullopt;
}

std::optional<std::pair<Datum, Datum>> alignedNumbers(const RunNumbers& a, ValueRef ofA, const RunNumbers& b,
                                                      ValueRef ofB, bool mayReshape) {
    std::optional<StoredNumbers> inA = a.read(ofA);
    std::optional<StoredNumbers> inB = inA ? b.read(ofB) : std::nullopt;
    return inB ? StoredNumbers::align(std::move(*inA), std::move(*inB), mayReshape) : std::nullopt;
}

} // namespace graphloupe
