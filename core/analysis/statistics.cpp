#include "core/analysis/statistics.h"

#include "core/ir/elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace graphloupe {
namespace {

constexpr std::int64_t pieceSize = 1 << 20;
// Short enough that sums in float32 lanes keep their precision.
constexpr std::size_t blockSize = 4096;

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] auto withAvx2(Work work) {
    return work();
}
#endif

/// Runs `work` as compiled for the widest vectors that this processor has.
template <typename Work>
auto vectorised(Work work) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        return withAvx2(work);
    }
#endif
    return work();
}

struct BlockTotals {
    double min;
    double max;
    double sum;
    std::int64_t zeros;
};

/// Takes no care of NaN and infinity: either shows in the sum.
template <typename Number>
[[gnu::always_inline]] inline BlockTotals totalsInLanes(std::span<const Number> block) {
    typedef Number Lanes __attribute__((vector_size(32)));
    constexpr std::size_t width = sizeof(Lanes) / sizeof(Number);
    // Several chains, since each step of one must wait for the step before.
    constexpr std::size_t chains = 2;
    const Lanes first = Lanes{} + block[0];
    Lanes low[chains]{first, first};
    Lanes high[chains]{first, first};
    Lanes sum[chains]{};
    decltype(first == first) zeros{};
    std::size_t i = 0;
    for (; i + chains * width <= block.size(); i += chains * width) {
        for (std::size_t chain = 0; chain < chains; ++chain) {
            Lanes next;
            std::memcpy(&next, &block[i + chain * width], sizeof next);
            low[chain] = next < low[chain] ? next : low[chain];
            high[chain] = next > high[chain] ? next : high[chain];
            sum[chain] += next;
            zeros -= next == 0;
        }
    }
    BlockTotals totals{block[0], block[0], 0, 0};
    for (std::size_t lane = 0; lane < width; ++lane) {
        totals.min = std::min<double>(totals.min, std::min<Number>(low[0][lane], low[1][lane]));
        totals.max = std::max<double>(totals.max, std::max<Number>(high[0][lane], high[1][lane]));
        totals.sum += static_cast<double>(sum[0][lane]) + sum[1][lane];
        totals.zeros += zeros[lane];
    }
    for (const double number : block.subspan(i)) {
        totals = {std::min(totals.min, number), std::max(totals.max, number), totals.sum + number,
                  totals.zeros + (number == 0)};
    }
    return totals;
}

template <typename Number>
Statistics oneByOne(std::span<const Number> block) {
    Statistics result{.count = std::ssize(block)};
    // Scaled down, the sum of a block cannot overflow.
    double scaledSum = 0;
    for (std::int64_t i = 0; i < result.count; ++i) {
        const double number = block[i];
        if (std::isnan(number)) {
            result.firstNan = result.nanCount++ == 0 ? i : result.firstNan;
        } else if (std::isinf(number)) {
            result.firstInf = result.infCount++ == 0 ? i : result.firstInf;
        } else {
            ++result.finiteCount;
            result.zeroCount += number == 0;
            result.min = std::fmin(result.min, number);
            result.max = std::fmax(result.max, number);
            scaledSum += number / blockSize;
        }
    }
    if (result.finiteCount > 0) {
        result.mean = scaledSum / static_cast<double>(result.finiteCount) * blockSize;
    }
    return result;
}

template <typename Number>
void appendNumbers(Statistics& result, std::span<const Number> numbers) {
    for (std::size_t first = 0; first < numbers.size(); first += blockSize) {
        const auto block = numbers.subspan(first, std::min(blockSize, numbers.size() - first));
        const BlockTotals totals = vectorised([&] { return totalsInLanes(block); });
        const auto count = std::ssize(block);
        result.append(std::isfinite(totals.sum) ? Statistics{count, count, 0, 0, totals.zeros, totals.min, totals.max,
                                                             totals.sum / static_cast<double>(count)}
                                                : oneByOne(block));
    }
}

template <typename Element>
std::span<const Element> elementsOf(const Tensor& loaded) {
    return {reinterpret_cast<const Element*>(loaded.bytes().data()), loaded.bytes().size() / sizeof(Element)};
}

void appendPiece(Statistics& result, const Tensor& piece) {
    if (piece.dtype == DType::Float32) {
        appendNumbers(result, elementsOf<float>(piece));
        return;
    }
    std::array<double, blockSize> buffer;
    const std::int64_t count = piece.elementCount();
    for (std::int64_t first = 0; first < count; first += blockSize) {
        const auto block = std::span(buffer).first(std::min<std::size_t>(blockSize, count - first));
        readDoubles(piece, first, block);
        appendNumbers<double>(result, block);
    }
}

/// Whether some element has all the bits of the exponent set.
template <typename Bits>
bool anyFullExponent(std::span<const Bits> elements, Bits exponent) {
    return vectorised([=] {
        Bits largest = 0;
        for (const Bits bits : elements) {
            largest = std::max<Bits>(largest, bits & exponent);
        }
        return largest == exponent;
    });
}

bool pieceHasNonFinite(const Tensor& piece) {
    switch (piece.dtype) {
    case DType::Float32:
    case DType::Complex64: return anyFullExponent<std::uint32_t>(elementsOf<std::uint32_t>(piece), 0x7F800000);
    case DType::Float64:
    case DType::Complex128: return anyFullExponent<std::uint64_t>(elementsOf<std::uint64_t>(piece), 0x7FFULL << 52);
    case DType::Float16: return anyFullExponent<std::uint16_t>(elementsOf<std::uint16_t>(piece), 0x7C00);
    case DType::BFloat16: return anyFullExponent<std::uint16_t>(elementsOf<std::uint16_t>(piece), 0x7F80);
    default: break;
    }
    const Statistics statistics = computeStatistics(piece);
    return statistics.finiteCount != statistics.count;
}

} // namespace

double Statistics::largestMagnitude() const {
    return finiteCount == 0 ? 0 : std::max(std::abs(min), std::abs(max));
}

void Statistics::append(const Statistics& next) {
    if (firstNan < 0 && next.firstNan >= 0) {
        firstNan = count + next.firstNan;
    }
    if (firstInf < 0 && next.firstInf >= 0) {
        firstInf = count + next.firstInf;
    }
    if (finiteCount == 0) {
        std::tie(min, max, mean) = std::tie(next.min, next.max, next.mean);
    } else if (next.finiteCount > 0) {
        const double share =
            static_cast<double>(next.finiteCount) / static_cast<double>(finiteCount + next.finiteCount);
        min = std::min(min, next.min);
        max = std::max(max, next.max);
        mean += next.mean * share - mean * share;
    }
    count += next.count;
    finiteCount += next.finiteCount;
    nanCount += next.nanCount;
    infCount += next.infCount;
    zeroCount += next.zeroCount;
}

Statistics computeStatistics(std::span<const double> numbers) {
    Statistics result;
    appendNumbers(result, numbers);
    return result;
}

Statistics computeStatistics(const Tensor& tensor, Progress& progress) {
    if (tensor.isMissing()) {
        return {};
    }
    const std::int64_t count = tensor.elementCount();
    if (bitsPerElement(tensor.dtype) == 0) {
        return {.count = count};
    }
    Statistics result;
    for (std::int64_t first = 0; first < count; first += pieceSize) {
        progress.report(static_cast<double>(first), static_cast<double>(count));
        appendPiece(result, tensor.loadedRange(first, std::min(pieceSize, count - first)));
    }
    return result;
}

Statistics computeStatistics(const Datum& datum, Progress& progress) {
    if (datum.isTensor()) {
        return computeStatistics(datum.tensor(), progress);
    }
    Statistics result;
    if (datum.isNumber()) {
        const double number = datum.asFloat();
        appendNumbers<double>(result, {&number, 1});
    } else if (datum.hasItems()) {
        for (const Datum& item : datum.itemsInPlace()) {
            result.append(computeStatistics(item, progress));
        }
    }
    return result;
}

bool hasNonFinite(const Tensor& tensor) {
    if (tensor.isMissing() || !(isFloat(tensor.dtype) || isComplex(tensor.dtype))) {
        return false;
    }
    const std::int64_t count = tensor.elementCount();
    for (std::int64_t first = 0; first < count; first += pieceSize) {
        if (pieceHasNonFinite(tensor.loadedRange(first, std::min(pieceSize, count - first)))) {
            return true;
        }
    }
    return false;
}

bool hasNonFinite(const Datum& datum) {
    if (datum.hasItems()) {
        return std::ranges::any_of(datum.itemsInPlace(), [](const Datum& item) { return hasNonFinite(item); });
    }
    return datum.isTensor() ? hasNonFinite(datum.tensor())
                            : datum.is(Datum::Kind::Float) && !std::isfinite(datum.asFloat());
}

} // namespace graphloupe
