#include "core/formats/csv.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/elements.h"
#include "core/ir/error.h"
#include "core/platform/atomic_file.h"

#include <QString>

namespace graphloupe {

std::optional<Tensor> asTensor(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::Tensor: return datum.tensor();
    case Datum::Kind::Bool: return tensorFromInts(DType::Bool, {}, std::array{datum.asInt()});
    case Datum::Kind::Int: return tensorFromInts(DType::Int64, {}, std::array{datum.asInt()});
    case Datum::Kind::Float: return tensorFromDoubles(DType::Float64, {}, std::array{datum.asFloat()});
    case Datum::Kind::String: return Tensor::fromStrings({}, {datum.text()});
    default: return std::nullopt;
    }
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor, Progress& progress) {
    AtomicFile file(path);
    streamNpy(tensor, [&](std::string_view bytes) { file.write(bytes); }, progress);
    file.commit();
}

void writeCsv(const std::filesystem::path& path, const Tensor& tensor, Progress& progress) {
    constexpr std::int64_t pieceSize = 1 << 16;
    const std::int64_t count = tensor.elementCount();
    const std::int64_t columns = tensor.sizes.empty() ? 1 : tensor.sizes.back();
    AtomicFile file(path);
    for (std::int64_t first = 0; first < count; first += pieceSize) {
        progress.report(static_cast<double>(first), static_cast<double>(count));
        const Tensor piece = tensor.loadedRange(first, std::min(pieceSize, count - first));
        std::string text;
        for (std::int64_t i = 0; i < piece.sizes[0]; ++i) {
            text += piece.dtype == DType::String ? csvField(piece.strings()[i]) : elementText(piece, i);
            text += (first + i + 1) % columns == 0 ? '\n' : ',';
        }
        file.write(text);
    }
    file.commit();
}

void writeTensorFile(const std::filesystem::path& path, const std::string& name, const Datum& value,
                     Progress& progress) {
    const std::filesystem::path extension = path.extension();
    const auto tensor = asTensor(value);
    if (extension == ".npz") {
        NpzWriter writer(path);
        writer.add(name, value, progress);
        writer.finish();
    } else if (extension == ".pb") {
        writeValueProto(path, name, value);
    } else if (extension != ".npy" && extension != ".csv") {
        fail("cannot write {}: the name must end in .npy, .npz, .pb or .csv", path.string());
    } else if (!tensor) {
        fail("cannot write {}: {} fits only .npz and .pb", path.string(), typeText(value.type()));
    } else {
        (extension == ".npy" ? writeNpy : writeCsv)(path, *tensor, progress);
    }
}

} // namespace graphloupe
