#include "core/dialects/aten/kernels/writes.h"

#include "core/dialects/aten/kernels/vmap.h"

namespace graphloupe::libtorch {
namespace {

struct Writes {
    std::uint64_t count = 0;
    /// When each storage or container was last written to. An address that is used again does no harm, since all
    /// entries of its last user are older than its new one.
    std::unordered_map<const void*, std::uint64_t> last;
    /// A ring.
    std::vector<Write> recent = std::vector<Write>(1 << 14);

    void add(const Write& write) {
        recent[count++ % recent.size()] = write;
        last[write.addresses[0]] = last[write.addresses[1]] = count;
    }

    bool touched(const void* address, std::uint64_t since) const {
        const auto found = last.find(address);
        return found != last.end() && found->second > since;
    }
};

Writes& writes() {
    static Writes all;
    return all;
}

} // namespace

std::array<const void*, 2> addressesOf(const IValue& value) {
    const at::Tensor tensor = value.isTensor() ? withBatchAxes(value.toTensor()) : at::Tensor();
    const void* own = value.internalToPointer();
    return {own, tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : own};
}

bool anyPart(const IValue& value, const std::function<bool(const IValue&)>& test) {
    if (value.isGenericDict()) {
        const c10::impl::GenericDict dict = value.toGenericDict();
        return std::any_of(dict.begin(), dict.end(), [&](const auto& entry) { return test(entry.value()); });
    }
    return (value.isList() && std::ranges::any_of(value.toListRef(), test)) ||
           (value.isTuple() && std::ranges::any_of(value.toTupleRef().elements(), test)) ||
           (value.isObject() && std::ranges::any_of(value.toObjectRef().slots(), test));
}

// A value that contains itself was written to, so the recursion ends there.
bool writtenSince(const IValue& value, std::uint64_t time) {
    if (!value.isPtrType() || time == writes().count) {
        return false;
    }
    const auto [own, storage] = addressesOf(value);
    return writes().touched(own, time) || writes().touched(storage, time) ||
           anyPart(value, [time](const IValue& part) { return writtenSince(part, time); });
}

void announceWrite(const IValue& target) {
    if (!target.isPtrType()) {
        return;
    }
    if (target.isTensor()) {
        prepareToWrite(withBatchAxes(target.toTensor()));
    }
    markAsChanged(target);
}

void announceAppend(const IValue& list) {
    writes().add({addressesOf(list), true});
}

void markAsChanged(const IValue& target) {
    writes().add({addressesOf(target)});
}

std::uint64_t writeCount() {
    return writes().count;
}

const Write* writeAt(std::uint64_t time) {
    const Writes& all = writes();
    return all.count - time <= all.recent.size() ? &all.recent[time % all.recent.size()] : nullptr;
}

} // namespace graphloupe::libtorch
