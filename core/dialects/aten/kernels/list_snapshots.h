#pragma once

#include "core/dialects/aten/kernels/conversion.h"

#include <unordered_set>

namespace graphloupe::libtorch {

/// Takes the snapshots of one list. Where the list has only grown since the last, the new one shares the earlier items,
/// so a loop that appends costs the same in each iteration.
class ListSnapshots {
public:
    /// The same object for all who hold one for this list.
    static std::shared_ptr<ListSnapshots> of(const IValue& list);
    explicit ListSnapshots(IValue list) : list_(std::move(list)) {}
    ListSnapshots(const ListSnapshots&) = delete;
    ListSnapshots& operator=(const ListSnapshots&) = delete;
    ~ListSnapshots();

    Datum take();
    /// Whether its snapshots differ in length.
    bool hasChangedLength() const { return hasChangedLength_; }

private:
    bool hasOnlyGrown();
    bool holds(const void* address);
    void watch(const IValue& value);

    IValue list_;
    /// Kept only of a long list.
    Datum last_;
    std::optional<std::size_t> lastLength_;
    std::uint64_t takenAt_ = 0;
    bool hasChangedLength_ = false;
    /// The addresses within the first `watchedItems_` items.
    std::unordered_set<const void*> watched_;
    std::size_t watchedItems_ = 0;
};

} // namespace graphloupe::libtorch
