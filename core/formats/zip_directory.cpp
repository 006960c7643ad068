#include "core/formats/zip_directory.h"

#include "core/base/limits.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/ir/packed_bits.h"

#include <zlib.h>

namespace graphloupe {
namespace {

/// In a field of 32 bits: the number is in the zip64 fields.
constexpr std::uint64_t seeZip64 = 0xFFFF'FFFF;

[[noreturn]] void failOnDirectory() {
    fail("this zip archive is cut short or damaged: its list of contents cannot be read");
}

std::string_view zipField(std::string_view record, std::size_t offset, std::size_t length) {
    if (offset > record.size() || length > record.size() - offset) {
        failOnDirectory();
    }
    return record.substr(offset, length);
}

std::uint64_t zipNumber(std::string_view record, std::size_t offset, int bytes) {
    return readBits(reinterpret_cast<const std::byte*>(zipField(record, offset, bytes).data()), bytes * 8, 0);
}

Bytes centralDirectory(const ByteRange& archive) {
    constexpr std::size_t endBytes = 22;
    constexpr std::size_t locatorBytes = 20;
    constexpr std::uint64_t longestTail = locatorBytes + endBytes + 0xFFFF;
    const Bytes tailBytes = archive.read(archive.size() - std::min(archive.size(), longestTail), longestTail);
    const std::string_view tail = tailBytes.view();
    const std::size_t end = tail.size() < endBytes ? tail.npos : tail.rfind("PK\5\6", tail.size() - endBytes);
    if (end == tail.npos) {
        failOnDirectory();
    }
    std::uint64_t size = zipNumber(tail, end + 12, 4);
    std::uint64_t offset = zipNumber(tail, end + 16, 4);
    if (end >= locatorBytes && tail.substr(end - locatorBytes).starts_with("PK\6\7")) {
        const Bytes wideEnd = archive.read(zipNumber(tail, end - locatorBytes + 8, 8), 56);
        if (!wideEnd.view().starts_with("PK\6\6")) {
            failOnDirectory();
        }
        size = zipNumber(wideEnd.view(), 40, 8);
        offset = zipNumber(wideEnd.view(), 48, 8);
    }
    if (offset > archive.size() || size > archive.size() - offset) {
        failOnDirectory();
    }
    return archive.read(offset, size);
}

void takeZip64Fields(std::string_view extras, ZipDirectory::Entry& entry) {
    while (extras.size() >= 4) {
        const std::string_view fields = zipField(extras, 4, zipNumber(extras, 2, 2));
        if (zipNumber(extras, 0, 2) == 1) {
            std::size_t next = 0;
            for (std::uint64_t* number : {&entry.size, &entry.packedSize, &entry.headerOffset}) {
                if (*number == seeZip64) {
                    *number = zipNumber(fields, 8 * next++, 8);
                }
            }
            return;
        }
        extras.remove_prefix(4 + fields.size());
    }
}

ZipDirectory::Entry takeZipEntry(std::string_view& records) {
    constexpr std::size_t fixedBytes = 46;
    if (!records.starts_with("PK\1\2")) {
        failOnDirectory();
    }
    const std::string_view name = zipField(records, fixedBytes, zipNumber(records, 28, 2));
    const std::string_view extras = zipField(records, fixedBytes + name.size(), zipNumber(records, 30, 2));
    ZipDirectory::Entry entry{.name = std::string(name),
                              .size = zipNumber(records, 24, 4),
                              .packedSize = zipNumber(records, 20, 4),
                              .headerOffset = zipNumber(records, 42, 4),
                              .checksum = static_cast<std::uint32_t>(zipNumber(records, 16, 4)),
                              .method = static_cast<std::uint16_t>(zipNumber(records, 10, 2)),
                              .isEncrypted = (zipNumber(records, 8, 2) & 1) != 0};
    takeZip64Fields(extras, entry);
    const std::size_t commentBytes = zipNumber(records, 32, 2);
    records.remove_prefix(zipField(records, 0, fixedBytes + name.size() + extras.size() + commentBytes).size());
    return entry;
}

void requireChecksum(std::span<const std::byte> contents, const ZipDirectory::Entry& entry) {
    if (crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size()) != entry.checksum) {
        fail("the entry '{}' is damaged: its checksum is wrong", printable(entry.name));
    }
}

Bytes inflated(const ByteRange& packed, const ZipDirectory::Entry& entry) {
    return Bytes::build(entry.size, [&](std::span<std::byte> out) {
        z_stream stream{};
        if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
            throw std::bad_alloc();
        }
        const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
        constexpr std::uint64_t pieceBytes = 1 << 20;
        stream.next_out = reinterpret_cast<Bytef*>(out.data());
        Bytes piece;
        int status = Z_OK;
        while (status == Z_OK) {
            if (stream.avail_in == 0) {
                piece = packed.read(stream.total_in, pieceBytes);
                stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(piece.data()));
                stream.avail_in = static_cast<uInt>(piece.size());
            }
            stream.avail_out = static_cast<uInt>(std::min(pieceBytes, out.size() - stream.total_out));
            status = inflate(&stream, Z_NO_FLUSH);
        }
        if (status != Z_STREAM_END || stream.total_out != out.size()) {
            fail("the entry '{}' is damaged: it does not unpack to what the archive lists", printable(entry.name));
        }
        requireChecksum(out, entry);
    });
}

} // namespace

ZipDirectory::ZipDirectory(ByteRange archive) : archive_(std::move(archive)) {
    const Bytes directory = centralDirectory(archive_);
    std::uint64_t allowance = std::max(limits::unpackedBytes, archive_.size() * limits::unpackedRatio);
    // An array of zeros is packed as far as deflate goes, and needs no more memory than the array did before.
    constexpr std::uint64_t deflateRatio = 1032;
    std::uint64_t forArrays = std::min(archive_.size() * deflateRatio, installedMemory() / 2);
    for (std::string_view records = directory.view(); !records.empty();) {
        Entry entry = takeZipEntry(records);
        std::uint64_t& left = entry.name.ends_with(".npy") && entry.size <= forArrays ? forArrays : allowance;
        if (entry.size > left) {
            fail("the archive would unpack to more than {} and {} times its size, which is the limit; if it is "
                 "genuine, save it without compression",
                 byteCountText(limits::unpackedBytes), limits::unpackedRatio);
        }
        left -= entry.size;
        indices_.insert_or_assign(entry.name, entries_.size());
        entries_.push_back(std::move(entry));
    }
}

const ZipDirectory::Entry* ZipDirectory::find(std::string_view name) const {
    const auto found = indices_.find(name);
    return found == indices_.end() ? nullptr : &entries_[found->second];
}

ByteRange ZipDirectory::contents(const Entry& entry) const {
    if (entry.isEncrypted || (!entry.isStored() && entry.method != Z_DEFLATED)) {
        fail("the entry '{}' is {}", printable(entry.name),
             entry.isEncrypted ? "encrypted" : "compressed with another method than deflate");
    }
    constexpr std::size_t fixedBytes = 30;
    const Bytes header = archive_.read(entry.headerOffset, fixedBytes);
    if (header.size() < fixedBytes || !header.view().starts_with("PK\3\4") ||
        (entry.isStored() && entry.size != entry.packedSize)) {
        fail("the entry '{}' is damaged: it is not where the archive lists it", printable(entry.name));
    }
    const std::uint64_t nameAndExtras = zipNumber(header.view(), 26, 2) + zipNumber(header.view(), 28, 2);
    const ByteRange packed = archive_.part(entry.headerOffset + fixedBytes + nameAndExtras, entry.packedSize);
    return entry.isStored() ? packed : ByteRange(inflated(packed, entry));
}

Bytes ZipDirectory::verifiedContents(const Entry& entry) const {
    Bytes bytes = contents(entry).readAll();
    if (entry.isStored()) {
        requireChecksum(bytes.span, entry);
    }
    return bytes;
}

ByteRange ZipDirectory::contents(std::string_view name) const {
    const Entry* entry = find(name);
    if (!entry) {
        fail("the archive has no entry '{}'", printable(name));
    }
    return contents(*entry);
}

bool beginsLikeZip(const ByteRange& bytes) {
    const Bytes start = bytes.read(0, 4);
    return start.view() == "PK\3\4" || start.view() == "PK\5\6";
}

} // namespace graphloupe
