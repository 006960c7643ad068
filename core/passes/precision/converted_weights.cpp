#include "core/passes/precision/converted_weights.h"

#include "core/analysis/statistics.h"
#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/formats/onnx/tensor_codec.h"
#include "core/ir/elements.h"

#include <QTemporaryFile>

#include <ranges>

namespace graphloupe::passes::precision {
namespace {

constexpr std::int64_t mostElementsInMemory = 1 << 14;
constexpr std::int64_t elementsInPiece = 1 << 20;

class WeightFile {
public:
    /// Its `file` is null until `close`.
    FileData append(const Tensor& weight, DType dtype, Progress& progress) {
        constexpr qint64 alignment = 64;
        require(file_.isOpen() || file_.open());
        require(file_.seek((file_.pos() + alignment - 1) / alignment * alignment));
        const FileData place{nullptr, static_cast<std::uint64_t>(file_.pos()), byteCount(dtype, weight.elementCount())};
        for (std::int64_t first = 0; first < weight.elementCount(); first += elementsInPiece) {
            progress.throwIfCancelled();
            const std::int64_t count = std::min(elementsInPiece, weight.elementCount() - first);
            const Tensor piece = castTensor(weight.loadedRange(first, count), dtype);
            const std::string_view bytes = piece.bytes().view();
            require(file_.write(bytes.data(), std::ssize(bytes)) == std::ssize(bytes));
        }
        return place;
    }

    std::shared_ptr<const SourceFile> close() {
        require(!file_.isOpen() || file_.flush());
        return file_.isOpen() ? SourceFile::open(file_.filesystemFileName()) : nullptr;
    }

private:
    void require(bool hasWorked) const {
        if (!hasWorked) {
            fail("cannot keep the converted weights in a temporary file: {}", file_.errorString().toStdString());
        }
    }

    QTemporaryFile file_;
};

Tensor convertedTensor(const Tensor& weight, DType dtype, WeightFile& file, Progress& progress) {
    Tensor converted{dtype, weight.sizes};
    if (const auto* splat = std::get_if<SplatData>(&weight.storage)) {
        converted.storage = SplatData{castTensor({weight.dtype, {}, splat->element}, dtype).bytes()};
    } else if (weight.elementCount() <= mostElementsInMemory) {
        converted = castTensor(weight, dtype);
    } else {
        converted.storage = file.append(weight, dtype, progress);
    }
    if (onnx_format::isExternal(weight)) {
        converted.residue = weight.residue;
    }
    return converted;
}

} // namespace

ConvertedWeights convertWeights(const Ports& ports, Progress& progress) {
    ConvertedWeights weights;
    WeightFile file;
    for (const ValueId value : ports.values()) {
        if (!ports.weightIn(value)) {
            continue;
        }
        const Tensor weight = onnx_format::asTensor(*ports.weightIn(value));
        if (weight.isMissing()) {
            fail("the numbers of the weight '{}' are missing", printable(ports.model[value].name));
        }
        weights[value] = {convertedTensor(weight, ports.change.to, file, progress),
                          computeStatistics(weight, progress).largestMagnitude()};
    }
    const std::shared_ptr<const SourceFile> written = file.close();
    for (ConvertedWeight& weight : weights | std::views::values) {
        if (auto* place = std::get_if<FileData>(&weight.tensor.storage)) {
            place->file = written;
        }
    }
    return weights;
}

} // namespace graphloupe::passes::precision
