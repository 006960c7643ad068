#include "core/base/atomic_file.h"
#include "core/base/csv.h"
#include "core/base/error.h"
#include "core/formats/tensor_files/plain_files.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/elements.h"

#include <QString>

namespace graphloupe {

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
    const std::string extension = lowerCaseExtension(path);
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
