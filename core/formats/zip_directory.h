#pragma once

#include "core/formats/byte_range.h"

#include <map>
#include <string>
#include <vector>

namespace graphloupe {

/// The entries of a zip archive, and where they lie. libzip does not tell that, and weights must stay in their file.
class ZipDirectory {
public:
    struct Entry {
        std::string name;
        /// Once unpacked.
        std::uint64_t size = 0;
        std::uint64_t packedSize = 0;
        std::uint64_t headerOffset = 0;
        std::uint32_t checksum = 0;
        std::uint16_t method = 0;
        bool isEncrypted = false;

        bool isStored() const { return method == 0; }
    };

    /// Throws where the list of contents is damaged, or would unpack to more than the limit.
    explicit ZipDirectory(ByteRange archive);

    /// In the archive's order.
    const std::vector<Entry>& entries() const { return entries_; }
    /// Null where there is none.
    const Entry* find(std::string_view name) const;
    /// A stored entry is not read, and so its checksum is not compared. A deflated one is unpacked into memory.
    ByteRange contents(const Entry& entry) const;
    /// In memory, and with its checksum compared.
    Bytes verifiedContents(const Entry& entry) const;
    /// Throws where there is no such entry.
    ByteRange contents(std::string_view name) const;

private:
    ByteRange archive_;
    std::vector<Entry> entries_;
    std::map<std::string, std::size_t, std::less<>> indices_;
};

bool beginsLikeZip(const ByteRange& bytes);

} // namespace graphloupe
