#include "core/dialects/aten/rules/strides.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {

bool dependsOnStrides(const Operator& op) {
    return isAmong(op.name, "as_strided as_strided_copy as_strided_scatter sym_stride sym_storage_offset "
                            "sym_is_contiguous resize resize_as");
}

Operands withMemoryInOrder(Walk& walk, const Operator& op, Operands inputs) {
    Storage& storage = walk.storage;
    const Storage::Id elements = storage.elementsOf(inputs.empty() ? Operand() : inputs[0]);
    const Storage::Id anchor = storage.anchorOf(elements);
    const Storage::Entry& memory = storage[anchor];
    // A weight may be a part of a larger storage.
    const bool isWeight = memory.owner != Storage::Owner::Nobody &&
                          (memory.original.isConstant() || walk.builder.state.contains(memory.name));
    const bool isKnown =
        memory.kind == Storage::Kind::Memory && memory.layout.isContiguous && memory.origins.size() == 1 && !isWeight;
    const bool readsBase = isAmong(op.name, "as_strided as_strided_copy") && !op.target;
    if (!isKnown || (!storage[elements].isWhole && !readsBase)) {
        fail("it depends on the memory layout of its operand, which is not known; give it a contiguous clone()");
    }
    if (!storage[elements].isWhole) {
        constexpr std::size_t offset = 3;
        inputs.resize(std::max(inputs.size(), offset + 1));
        inputs[0] = storage.addTensor(anchor);
        if (inputs[offset].isNone()) {
            Builder& builder = walk.builder;
            const Operand positions = reshape(builder, storage.positionsInAnchor(elements), integers({-1}));
            // An empty view has no first element, and needs none.
            inputs[offset] = plainReduce(builder, "ReduceSum", slice(builder, positions, integer(0), {}, integer(1)),
                                         {}, boolean(false))
                                 .markedAsNumber();
        }
    }
    return inputs;
}

} // namespace graphloupe::aten
