#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

namespace graphloupe {

/// A hash map that only grows, for the tables in which a reader enters every name of a graph. With a million names,
/// std::unordered_map's scattered nodes take half of the reading time. Values never move.
template <typename Key, typename Mapped>
class FlatMap {
public:
    std::size_t size() const { return entries_.size(); }

    /// Null where the key is absent.
    const Mapped* find(const Key& key) const {
        const std::uint32_t entry = slots_[slotOf(key, hashOf(key))].entry;
        return entry == 0 ? nullptr : &entries_[entry - 1].second;
    }

    /// Adds `initial` where the key is absent.
    Mapped& emplace(const Key& key, Mapped initial = {}) {
        if (entries_.size() * 2 >= slots_.size()) {
            grow();
        }
        const std::uint32_t hash = hashOf(key);
        Slot& slot = slots_[slotOf(key, hash)];
        if (slot.entry == 0) {
            entries_.emplace_back(key, std::move(initial));
            slot = {hash, static_cast<std::uint32_t>(entries_.size())};
        }
        return entries_[slot.entry - 1].second;
    }

    Mapped& operator[](const Key& key) { return emplace(key); }

private:
    struct Slot {
        std::uint32_t hash = 0;
        /// From 1; 0 in an empty slot.
        std::uint32_t entry = 0;
    };

    // The multiplication spreads pointers, whose hash is their address.
    static std::uint32_t hashOf(const Key& key) { return (std::hash<Key>()(key) * 0x9E3779B97F4A7C15ULL) >> 32; }

    std::size_t slotOf(const Key& key, std::uint32_t hash) const {
        std::size_t index = hash & (slots_.size() - 1);
        while (slots_[index].entry != 0 &&
               (slots_[index].hash != hash || entries_[slots_[index].entry - 1].first != key)) {
            index = (index + 1) & (slots_.size() - 1);
        }
        return index;
    }

    void grow() {
        std::vector<Slot> larger(slots_.size() * 2);
        for (const Slot slot : slots_) {
            std::size_t index = slot.hash & (larger.size() - 1);
            while (slot.entry != 0 && larger[index].entry != 0) {
                index = (index + 1) & (larger.size() - 1);
            }
            if (slot.entry != 0) {
                larger[index] = slot;
            }
        }
        slots_ = std::move(larger);
    }

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    std::deque<std::pair<Key, Mapped>> entries_;
};

} // namespace graphloupe
