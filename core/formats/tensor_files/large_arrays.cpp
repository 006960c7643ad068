#include "core/formats/tensor_files/large_arrays.h"

#include "core/formats/onnx/tensor_codec.h"
#include "core/formats/tensor_files/readers.h"

#include <onnx/onnx_pb.h>
#include <zlib.h>

namespace graphloupe {
namespace {

std::uint32_t checksumOf(const ByteRange& contents) {
    constexpr std::uint64_t pieceBytes = 1 << 20;
    uLong checksum = 0;
    for (std::uint64_t offset = 0; offset < contents.size(); offset += pieceBytes) {
        const Bytes piece = contents.read(offset, pieceBytes);
        checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    }
    return static_cast<std::uint32_t>(checksum);
}

} // namespace

std::optional<Tensor> largeNpy(const ByteRange& npy) {
    return npy.size() >= smallestLeftInFile ? npyInPlace(npy) : std::nullopt;
}

std::optional<Tensor> largeNpzEntry(const ZipDirectory& archive, const ZipDirectory::Entry& entry) {
    const std::optional<Tensor> tensor = entry.isStored() ? largeNpy(archive.contents(entry)) : std::nullopt;
    // A damaged entry is left to the general reader, which says so.
    return tensor && checksumOf(archive.contents(entry)) == entry.checksum ? tensor : std::nullopt;
}

std::optional<NamedDatum> largeTensorProto(const std::shared_ptr<const SourceFile>& file) {
    static constexpr BlobRoute toElements[] = {{0, onnx::TensorProto::kRawDataFieldNumber, BlobRoute::blob}};
    if (file->size() < smallestLeftInFile) {
        return std::nullopt;
    }
    try {
        BlobTable blobs;
        onnx::TensorProto proto;
        if (!parseMessage(cutOutBlobs({file}, toElements, blobs), proto) || blobs.size() != 1 || proto.has_segment()) {
            return std::nullopt;
        }
        std::string name = proto.name();
        const Tensor tensor = onnx_format::TensorDecoder(file->path(), &blobs).decode(proto);
        const auto* stored = std::get_if<FileData>(&tensor.storage);
        if (stored && stored->length == tensor.byteCount()) {
            return NamedDatum{std::move(name), Datum::ofTensor({tensor.dtype, tensor.sizes, *stored})};
        }
    } catch (const Error&) {
        // It is no such message, and the general reader says what else it may be.
        return std::nullopt;
    }
    return std::nullopt;
}

} // namespace graphloupe
