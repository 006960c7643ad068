#include "core/formats/protobuf_blobs.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <climits>
#include <cstring>
#include <random>

namespace graphloupe {
namespace {

constexpr std::uint64_t windowBytes = 16 << 10;
constexpr std::uint64_t chunkBytes = 8 << 20;

/// Begins every token. It is random so that no file's own data can be taken for one.
std::string_view tokenPrefix() {
    static const std::string prefix = [] {
        std::random_device random;
        return fmt::format("{:08x}{:08x}", random(), random());
    }();
    return prefix;
}

void appendVarint(std::string& out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        out += static_cast<char>(number | 0x80);
    }
    out += static_cast<char>(number);
}

enum WireType : std::uint8_t { Varint, Fixed64, Delimited, GroupStart, GroupEnd, Fixed32 };

struct Field {
    std::uint64_t tag = 0;
    std::uint64_t begin = 0;
    std::uint64_t payload = 0;
    std::uint64_t end = 0;

    std::uint64_t length() const { return end - payload; }
    /// What would precede a payload of another length.
    std::string header(std::uint64_t newLength) const {
        std::string text;
        appendVarint(text, tag);
        appendVarint(text, newLength);
        return text;
    }
};

std::optional<int> follow(std::span<const BlobRoute> routes, int message, const Field& field) {
    for (const BlobRoute& route : routes) {
        if (route.message == message && field.tag == (static_cast<std::uint64_t>(route.field) << 3 | Delimited)) {
            return route.leadsTo;
        }
    }
    return std::nullopt;
}

/// Steps from field to field, and reads no more than a small window around where it is.
class FieldReader {
public:
    explicit FieldReader(const ByteSource& source) : source_(source) {}

    /// `limit` is the end of the enclosing message.
    Field fieldAt(std::uint64_t offset, std::uint64_t limit) {
        Field field{.begin = offset};
        field.tag = varint(offset, limit);
        std::uint64_t length = 0;
        switch (field.tag < 8 ? 7 : field.tag & 7) {
        case Varint: varint(offset, limit); break;
        case Fixed64: length = 8; break;
        case Fixed32: length = 4; break;
        case Delimited: length = varint(offset, limit); break;
        case GroupStart:
        case GroupEnd: break;
        default: failDamaged(field.begin);
        }
        require(offset, length, limit);
        field.payload = offset;
        field.end = offset + length;
        return field;
    }

    std::string_view view(std::uint64_t offset, std::uint64_t length) {
        if (offset < windowOffset_ || offset + length > windowOffset_ + window_.size()) {
            window_ = source_.read(offset, std::max(length, windowBytes));
            windowOffset_ = offset;
        }
        return window_.view().substr(offset - windowOffset_, length);
    }

private:
    [[noreturn]] static void failDamaged(std::uint64_t offset) {
        fail("the file is damaged: there is no valid protobuf field at byte {}", offset);
    }

    void require(std::uint64_t offset, std::uint64_t length, std::uint64_t limit) const {
        if (length <= limit - offset) {
            return;
        }
        if (limit != source_.size() || length >> 48 != 0) {
            failDamaged(offset);
        }
        fail("the file is truncated: it ends after {} bytes, in a part that runs to byte {}", limit, offset + length);
    }

    std::uint64_t varint(std::uint64_t& offset, std::uint64_t limit) {
        std::uint64_t number = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            require(offset, 1, limit);
            const auto byte = static_cast<std::uint8_t>(view(offset++, 1)[0]);
            number |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
            if (byte < 0x80) {
                return number;
            }
        }
        failDamaged(offset);
    }

    const ByteSource& source_;
    Bytes window_;
    std::uint64_t windowOffset_ = 0;
};

struct Cutter {
    const ByteSource& source;
    std::span<const BlobRoute> routes;
    BlobTable& blobs;
    Progress& progress;
    FieldReader reader{source};

    std::string cut(std::uint64_t offset, std::uint64_t end, int message, int depth) {
        if (depth > limits::messageNesting) {
            fail("its messages are nested more than {} deep", limits::messageNesting);
        }
        std::string out;
        while (offset < end) {
            const Field field = reader.fieldAt(offset, end);
            offset = field.end;
            const auto route = field.length() > smallTensorBytes ? follow(routes, message, field) : std::nullopt;
            if (!route) {
                out += reader.view(field.begin, field.end - field.begin);
                continue;
            }
            progress.report(static_cast<double>(field.begin), static_cast<double>(source.size()));
            const std::string payload = *route == BlobRoute::blob ? blobs.add(referTo(field))
                                                                  : cut(field.payload, field.end, *route, depth + 1);
            out += field.header(payload.size());
            out += payload;
        }
        return out;
    }

    Tensor referTo(const Field& field) const {
        if (source.file) {
            return {.storage = FileData{source.file, field.payload, field.length()}};
        }
        return {.storage = source.memory.slice(field.payload, field.length())};
    }
};

struct Expander {
    std::span<const BlobRoute> routes;
    const BlobTable& blobs;

    /// Calls `visit(field, payload, leadsTo)` for each field that is a token or holds one.
    template <typename Visit>
    void forFieldsWithTokens(std::string_view bytes, int message, Visit visit) const {
        const ByteSource source{.memory = {nullptr, std::as_bytes(std::span(bytes))}};
        FieldReader reader(source);
        for (std::uint64_t offset = 0; offset < bytes.size();) {
            const Field field = reader.fieldAt(offset, bytes.size());
            offset = field.end;
            const std::string_view payload = bytes.substr(field.payload, field.length());
            const auto route = follow(routes, message, field);
            if (route && (*route == BlobRoute::blob ? blobs.find(payload) != nullptr
                                                    : payload.find(tokenPrefix()) != std::string_view::npos)) {
                visit(field, payload, *route);
            }
        }
    }

    std::uint64_t size(std::string_view bytes, int message) const {
        if (message == BlobRoute::blob) {
            return storedByteCount(*blobs.find(bytes));
        }
        std::uint64_t total = bytes.size();
        forFieldsWithTokens(bytes, message, [&](const Field& field, std::string_view payload, int leadsTo) {
            const std::uint64_t length = size(payload, leadsTo);
            total += field.header(length).size() + length - (field.end - field.begin);
        });
        return total;
    }

    void write(std::string_view bytes, int message, const ByteSink& sink) const {
        if (message == BlobRoute::blob) {
            streamTensor(*blobs.find(bytes), sink);
            return;
        }
        std::uint64_t written = 0;
        forFieldsWithTokens(bytes, message, [&](const Field& field, std::string_view payload, int leadsTo) {
            sink(bytes.substr(written, field.begin - written));
            sink(field.header(size(payload, leadsTo)));
            write(payload, leadsTo, sink);
            written = field.end;
        });
        sink(bytes.substr(written));
    }
};

} // namespace

std::string BlobTable::add(Tensor tensor) {
    tensors_.push_back(std::move(tensor));
    return fmt::format("{}{:08x}", tokenPrefix(), tensors_.size() - 1);
}

const Tensor* BlobTable::find(std::string_view field) const {
    if (field.size() != tokenPrefix().size() + 8 || !field.starts_with(tokenPrefix())) {
        return nullptr;
    }
    std::size_t index = tensors_.size();
    std::from_chars(field.data() + tokenPrefix().size(), field.data() + field.size(), index, 16);
    return index < tensors_.size() ? &tensors_[index] : nullptr;
}

std::string cutOutBlobs(const ByteSource& source, std::span<const BlobRoute> routes, BlobTable& blobs,
                        Progress& progress) {
    return Cutter{source, routes, blobs, progress}.cut(0, source.size(), 0, 0);
}

bool parseMessage(std::string_view bytes, google::protobuf::MessageLite& message) {
    if (bytes.size() > INT_MAX) {
        fail("the model has over 2 GiB apart from its weights, which is more than protobuf can read");
    }
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  static_cast<int>(bytes.size()));
    stream.SetRecursionLimit(limits::messageNesting);
    return message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

std::string serializeMessage(const google::protobuf::MessageLite& message) {
    if (message.ByteSizeLong() > INT_MAX) {
        fail("the model has over 2 GiB apart from its weights, which is more than protobuf can write");
    }
    return message.SerializeAsString();
}

void writeWithBlobs(std::string_view message, std::span<const BlobRoute> routes, const BlobTable& blobs,
                    const ByteSink& sink, Progress& progress) {
    const Expander expander{routes, blobs};
    const auto total = static_cast<double>(expander.size(message, 0));
    double written = 0;
    expander.write(message, 0, [&](std::string_view bytes) {
        sink(bytes);
        progress.report(written += static_cast<double>(bytes.size()), total);
    });
}

std::uint64_t storedByteCount(const Tensor& tensor) {
    if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        return stored->length;
    }
    const auto* bytes = std::get_if<Bytes>(&tensor.storage);
    return bytes ? bytes->size() : tensor.byteCount();
}

void streamTensor(const Tensor& tensor, const ByteSink& sink) {
    if (const auto* bytes = std::get_if<Bytes>(&tensor.storage)) {
        for (std::uint64_t done = 0; done < bytes->size(); done += chunkBytes) {
            sink(bytes->view().substr(done, chunkBytes));
        }
    } else if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
        for (std::uint64_t done = 0; done < stored->length; done += chunkBytes) {
            sink(stored->file->read(stored->offset + done, std::min(chunkBytes, stored->length - done)).view());
        }
    } else {
        constexpr std::int64_t chunkElements = chunkBytes / 8;
        const std::int64_t count = tensor.elementCount();
        for (std::int64_t done = 0; done < count; done += chunkElements) {
            sink(tensor.loadedRange(done, std::min(chunkElements, count - done)).bytes().view());
        }
    }
}

} // namespace graphloupe
