#include "core/passes/simplify/weight_store.h"

#include "core/base/error.h"
#include "core/base/source_file.h"

#include <QTemporaryFile>

#include <algorithm>

namespace graphloupe::simplification {
namespace {

constexpr std::uint64_t mostBytesInMemory = 256 << 20;
// Each file stays open, so small weights get none.
constexpr std::uint64_t leastBytesInFile = 1 << 20;

void forEachPiece(const Tensor& like, const WeightStore::Piece& piece, const std::function<void(const Bytes&)>& take) {
    constexpr std::int64_t pieceElements = 1 << 18;
    for (std::int64_t first = 0; first < like.elementCount(); first += pieceElements) {
        take(piece(first, std::min(pieceElements, like.elementCount() - first)).bytes());
    }
}

FileData writeToTemporaryFile(const Tensor& like, const WeightStore::Piece& piece) {
    QTemporaryFile file;
    const auto require = [&](bool succeeded) {
        if (!succeeded) {
            fail("cannot keep a new weight in a temporary file: {}", file.errorString().toStdString());
        }
    };
    require(file.open());
    forEachPiece(like, piece, [&](const Bytes& bytes) {
        require(file.write(bytes.view().data(), std::ssize(bytes.span)) == std::ssize(bytes.span));
    });
    require(file.flush());
    return {SourceFile::open(file.filesystemFileName()), 0, like.byteCount()};
}

} // namespace

bool WeightStore::staysInMemory(std::uint64_t bytes) {
    const bool stays = bytes < leastBytesInFile || bytesInMemory_ + bytes <= mostBytesInMemory;
    bytesInMemory_ += stays ? bytes : 0;
    return stays;
}

Tensor WeightStore::build(Tensor like, const Piece& piece) {
    if (staysInMemory(like.byteCount())) {
        like.storage = Bytes::build(like.byteCount(), [&](std::span<std::byte> out) {
            auto next = out.begin();
            forEachPiece(like, piece, [&](const Bytes& bytes) { next = std::ranges::copy(bytes.span, next).out; });
        });
    } else {
        like.storage = writeToTemporaryFile(like, piece);
    }
    return like;
}

Tensor WeightStore::keep(const Tensor& tensor) {
    Tensor kept = tensor;
    if (std::holds_alternative<Bytes>(tensor.storage) && !staysInMemory(tensor.byteCount())) {
        kept.storage = writeToTemporaryFile(
            tensor, [&](std::int64_t first, std::int64_t count) { return tensor.loadedRange(first, count); });
    }
    return kept;
}

} // namespace graphloupe::simplification
