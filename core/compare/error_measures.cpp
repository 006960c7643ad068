#include "core/compare/error_measures.h"

#include "core/base/error.h"
#include "core/ir/elements.h"

#include <algorithm>
#include <cmath>

namespace graphloupe {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t pieceSize = 1 << 16;
constexpr std::int64_t medianSamples = 255;

Sizes withoutOnes(Sizes sizes) {
    std::erase(sizes, 1);
    return sizes;
}

class Accumulator {
public:
    Accumulator(Tolerance tolerance, Progress& progress) : tolerance_(tolerance), progress_(progress) {}

    void add(const Datum& a, const Datum& b) {
        const std::optional<Tensor> tensorOfA = asTensor(a);
        const std::optional<Tensor> tensorOfB = asTensor(b);
        if (tensorOfA && tensorOfB) {
            addTensors(asReal(*tensorOfA), asReal(*tensorOfB));
        } else if (a.hasItems() && b.hasItems() && a.items().size() == b.items().size()) {
            for (std::size_t i = 0; i < a.items().size(); ++i) {
                add(a.items()[i], b.items()[i]);
            }
        } else if (a.kind() != b.kind() || a.hasItems()) {
            measures_.comparable = false;
        }
    }

    ErrorMeasures finish() {
        if (!measures_.comparable) {
            return {.comparable = false,
                    .withinTolerance = false,
                    .maxAbsolute = infinity,
                    .maxRelative = infinity,
                    .cosine = 0,
                    .snr = -infinity};
        }
        if (measures_.maxAbsolute > 0) {
            // Equal tensors are passed over quickly, and only count once another item is found to differ.
            for (const Tensor& tensor : std::exchange(equalTensors_, {})) {
                addNumbers(tensor, tensor);
            }
            measures_.maxRelative = measures_.maxAbsolute / largest_;
            measures_.cosine =
                squaresOfA_ > 0 && squaresOfB_ > 0 ? products_ / std::sqrt(squaresOfA_) / std::sqrt(squaresOfB_) : 0;
            measures_.snr =
                std::isinf(measures_.maxAbsolute) ? -infinity : 10 * std::log10(squaresOfA_ / squaredErrors_);
        }
        return measures_;
    }

private:
    void addTensors(const Tensor& a, Tensor b) {
        if (withoutOnes(a.sizes) != withoutOnes(b.sizes) || (a.dtype == DType::String) != (b.dtype == DType::String)) {
            measures_.comparable = false;
            return;
        }
        b.sizes = a.sizes;
        if (a.dtype == DType::String) {
            noteError(sameTensor(a, b) ? 0 : infinity, position_);
            measures_.withinTolerance &= sameTensor(a, b);
        } else if (sameTensor(a, b)) {
            equalTensors_.push_back(a);
        } else {
            addNumbers(a, b);
            // Past 2^53 different integers may be the same double.
            if (a.dtype == b.dtype && isInteger(a.dtype) && bitsPerElement(a.dtype) == 64) {
                noteError(1, position_);
                measures_.withinTolerance &= tolerance_.absolute >= 1;
            }
        }
        position_ += a.elementCount();
    }

    void addNumbers(const Tensor& a, const Tensor& b) {
        const std::int64_t count = a.elementCount();
        // Indices and counts are right or wrong, however large.
        const bool isExact = !isFloat(a.dtype) && !isFloat(b.dtype);
        const double scale = isExact ? 0 : medianMagnitude(a, tolerance_.maskLevel);
        const Tolerance tolerance = isExact ? Tolerance{0, tolerance_.absolute} : tolerance_;
        std::vector<double> ofA(std::min(count, pieceSize));
        std::vector<double> ofB(ofA.size());
        for (std::int64_t first = 0; first < count; first += pieceSize) {
            progress_.throwIfCancelled();
            const auto size = static_cast<std::size_t>(std::min(pieceSize, count - first));
            readDoubles(a, first, {ofA.data(), size});
            readDoubles(b, first, {ofB.data(), size});
            addPiece({ofA.data(), size}, ofB.data(), position_ + first, tolerance, scale);
        }
    }

    // Sums in locals, so that the loop stays in registers.
    void addPiece(std::span<const double> ofA, const double* ofB, std::int64_t first, Tolerance tolerance,
                  double scale) {
        double largest = largest_, squaresOfA = 0, squaresOfB = 0, products = 0, squaredErrors = 0;
        double worst = measures_.maxAbsolute;
        bool within = true;
        for (std::int64_t i = 0; i < std::ssize(ofA); ++i) {
            const double a = ofA[i];
            const double b = ofB[i];
            if (tolerance.isMasked(a, b)) [[unlikely]] {
                continue;
            }
            double error = std::abs(a - b);
            if (error < infinity) [[likely]] {
                largest = std::max(largest, std::abs(a));
                squaresOfA += a * a;
                squaresOfB += b * b;
                products += a * b;
                squaredErrors += error * error;
                within &= error <= tolerance.absolute + tolerance.relative * std::max(std::abs(a), scale);
            } else {
                error = a == b || (std::isnan(a) && std::isnan(b)) ? 0 : infinity;
                within &= error == 0;
            }
            if (error > worst) [[unlikely]] {
                worst = error;
                noteError(error, first + i);
            }
        }
        largest_ = largest;
        squaresOfA_ += squaresOfA;
        squaresOfB_ += squaresOfB;
        products_ += products;
        squaredErrors_ += squaredErrors;
        measures_.withinTolerance &= within;
    }

    void noteError(double error, std::int64_t position) {
        if (error > measures_.maxAbsolute) {
            measures_.maxAbsolute = error;
            measures_.worstIndex = position;
        }
    }

    Tolerance tolerance_;
    Progress& progress_;
    ErrorMeasures measures_;
    std::vector<Tensor> equalTensors_;
    std::int64_t position_ = 0;
    double largest_ = 0;
    double squaresOfA_ = 0;
    double squaresOfB_ = 0;
    double products_ = 0;
    double squaredErrors_ = 0;
};

} // namespace

std::optional<Tolerance> givenTolerance(std::optional<double> relative, std::optional<double> absolute) {
    const Tolerance usual;
    const Tolerance given{relative.value_or(usual.relative), absolute.value_or(usual.absolute)};
    return relative || absolute ? std::optional(given) : std::nullopt;
}

Tensor asReal(Tensor tensor) {
    if (isComplex(tensor.dtype)) {
        tensor = tensor.loaded();
        tensor.dtype = tensor.dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
        tensor.sizes.push_back(2);
    }
    return tensor;
}

double medianMagnitude(const Tensor& tensor, double maskLevel) {
    const std::int64_t count = tensor.elementCount();
    const std::int64_t stride = count / medianSamples | 1;
    std::vector<double> magnitudes;
    for (std::int64_t position = 0; position < count; position += stride) {
        double number = 0;
        readDoubles(tensor, position, {&number, 1});
        if (number != 0 && std::isfinite(number) && !(number <= maskLevel)) {
            magnitudes.push_back(std::abs(number));
        }
    }
    if (magnitudes.empty()) {
        return 0;
    }
    const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::ranges::nth_element(magnitudes, middle);
    return *middle;
}

ErrorMeasures measureError(const Datum& a, const Datum& b, Tolerance tolerance, Progress& progress) {
    Accumulator accumulator(tolerance, progress);
    accumulator.add(a, b);
    return accumulator.finish();
}

Tensor difference(const Datum& a, const Datum& b) {
    const std::optional<Tensor> ofA = asTensor(a);
    const std::optional<Tensor> ofB = asTensor(b);
    if (!ofA || !ofB || withoutOnes(asReal(*ofA).sizes) != withoutOnes(asReal(*ofB).sizes)) {
        fail("{} and {} have no difference by elements", typeText(a.type()), typeText(b.type()));
    }
    std::vector<double> numbers = toDoubles(asReal(*ofB));
    std::ranges::transform(numbers, toDoubles(asReal(*ofA)), numbers.begin(), std::minus());
    const bool isWide = bitsPerElement(ofA->dtype) > 32 || bitsPerElement(ofB->dtype) > 32;
    return tensorFromDoubles(isWide ? DType::Float64 : DType::Float32, asReal(*ofB).sizes, numbers);
}

} // namespace graphloupe
