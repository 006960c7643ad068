#pragma once

#include "core/base/progress.h"
#include "core/formats/byte_source.h"
#include "core/ir/tensor.h"

#include <functional>

namespace google::protobuf {
class MessageLite;
}

/// Keeps weights out of protobuf messages. In memory, a message holds a short token in place of each large field; the
/// fields are cut out of the wire format on reading, and streamed back in on writing.
namespace graphloupe {

/// One field on the way from the root message to the large fields. Message kinds are the caller's own numbers, with
/// 0 for the root.
struct BlobRoute {
    /// As `leadsTo`: the field is bytes, or packed floats or doubles.
    static constexpr int blob = -1;

    int message;
    int field;
    int leadsTo;
};

/// Data up to this size is kept in memory, and within messages.
inline constexpr std::uint64_t smallTensorBytes = 1024;

class BlobTable {
public:
    /// The token for the tensor's bytes, whose length is a multiple of 8.
    std::string add(Tensor tensor);
    /// Null where the field holds data of its own. Of a field that was cut out, only `storage` has a meaning.
    const Tensor* find(std::string_view field) const;
    std::size_t size() const { return tensors_.size(); }

private:
    std::vector<Tensor> tensors_;
};

/// The message without its large fields, which are not read. Throws where it is cut off or is no protobuf message.
std::string cutOutBlobs(const ByteSource& source, std::span<const BlobRoute> routes, BlobTable& blobs,
                        Progress& progress = Progress::unwatched());

/// False where the bytes are no such message, or are nested beyond the limit.
bool parseMessage(std::string_view bytes, google::protobuf::MessageLite& message);
/// Throws past 2 GiB, where protobuf itself would give an empty string.
std::string serializeMessage(const google::protobuf::MessageLite& message);

using ByteSink = std::function<void(std::string_view)>;

/// Writes a serialised message with the data in place of its tokens, a few megabytes at a time.
void writeWithBlobs(std::string_view message, std::span<const BlobRoute> routes, const BlobTable& blobs,
                    const ByteSink& sink, Progress& progress = Progress::unwatched());

/// The size of a tensor's dense bytes as they are stored, even where that does not fit its shape.
std::uint64_t storedByteCount(const Tensor& tensor);
/// Those bytes, a few megabytes at a time.
void streamTensor(const Tensor& tensor, const ByteSink& sink);

} // namespace graphloupe
