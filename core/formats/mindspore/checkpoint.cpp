#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/mindir.pb.h"
#include "core/formats/protobuf_blobs.h"

#include <google/protobuf/io/coded_stream.h>

namespace graphloupe::mindspore {
namespace {

using mindir::Checkpoint;

constexpr BlobRoute routes[] = {
    {0, Checkpoint::kEntryFieldNumber, 1},
    {1, Checkpoint::Entry::kTensorFieldNumber, 2},
    {2, Checkpoint::Data::kContentFieldNumber, BlobRoute::blob},
};

/// A checkpoint saved with `crc_check` ends in `crc_num` and ten bytes, which are no protobuf.
ByteSource withoutChecksum(const ByteSource& source) {
    constexpr std::uint64_t trailer = 17;
    const bool hasChecksum = source.size() > trailer && source.read(source.size() - trailer, 7).view() == "crc_num";
    return hasChecksum ? ByteSource{.memory = source.read(0, source.size() - trailer)} : source;
}

/// A large tensor is split over consecutive entries with the same tag.
Datum joinParts(std::span<const Checkpoint::Entry* const> parts, const BlobTable& blobs) {
    const Checkpoint::Data& first = parts[0]->tensor();
    Tensor tensor{dtypeOfName(first.dtype()), Sizes(first.dims().begin(), first.dims().end())};
    if (const Tensor* blob = blobs.find(first.content()); blob && parts.size() == 1 && tensor.dtype != DType::Unknown) {
        tensor.storage = blob->storage;
    } else {
        std::string bytes;
        for (const Checkpoint::Entry* part : parts) {
            const std::string& content = part->tensor().content();
            const Tensor* stored = blobs.find(content);
            stored ? streamTensor(*stored, [&](std::string_view piece) { bytes += piece; }) : void(bytes += content);
        }
        tensor.storage = Bytes::fromString(std::move(bytes));
    }
    if (tensor.dtype == DType::Unknown) {
        return {};
    }
    if (tensor.sizes == Sizes{0} && storedByteCount(tensor) > 0) {
        tensor.sizes.clear();
    }
    if (storedByteCount(tensor) != tensor.byteCount()) {
        fail("'{}' has {} bytes, but its shape needs {}", printable(parts[0]->tag()), storedByteCount(tensor),
             tensor.byteCount());
    }
    return Datum::ofTensor(std::move(tensor));
}

} // namespace

bool isCheckpoint(const ByteSource& source) {
    const Bytes start = source.read(0, 4096);
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(start.data()),
                                                  static_cast<int>(start.size()));
    std::uint64_t number = 0;
    const auto field = [&](std::uint32_t tag) { return stream.ExpectTag(tag) && stream.ReadVarint64(&number); };
    // The first entry's tag and tensor, then its sizes, and then a dtype's name.
    if (!field(0x0A) || !field(0x0A) || number > start.size() || !stream.Skip(static_cast<int>(number)) ||
        !field(0x12)) {
        return false;
    }
    while (field(0x08)) {
    }
    std::string dtype;
    return field(0x12) && number < 16 && stream.ReadString(&dtype, static_cast<int>(number)) &&
           (dtypeOfName(dtype) != DType::Unknown || dtype == "str");
}

std::vector<NamedDatum> readCheckpoint(const ByteSource& source) {
    BlobTable blobs;
    Checkpoint checkpoint;
    if (!checkpoint.ParseFromString(cutOutBlobs(withoutChecksum(source), routes, blobs))) {
        fail("it begins like a MindSpore checkpoint, but is damaged");
    }
    std::vector<NamedDatum> weights;
    const std::vector<const Checkpoint::Entry*> entries(checkpoint.entry().pointer_begin(),
                                                        checkpoint.entry().pointer_end());
    for (auto first = entries.begin(); first != entries.end();) {
        const auto end =
            std::find_if(first, entries.end(), [&](const auto* entry) { return entry->tag() != (*first)->tag(); });
        weights.push_back({(*first)->tag(), joinParts({first, end}, blobs)});
        first = end;
    }
    return weights;
}

} // namespace graphloupe::mindspore
