#include "core/edit/inferred_types.h"

#include "core/ir/dialect.h"

#include <utility>

namespace graphloupe::edits {

Type InferredTypes::typeOf(ValueId value, Detail needed) {
    if (!value) {
        return {};
    }
    const Value& declared = model_[value];
    if (!conventionsOf(model_).infersTypes) {
        return !declared.type.isKnown() && declared.constant ? declared.constant->type() : declared.type;
    }
    // A dtype that was unknown may have become known.
    const bool hasDType = valid_ == Detail::DType && shapes_.typeOf(value).dtype != DType::Unknown;
    if (value.index >= shapes_.valueLimit() || (valid_ != Detail::Whole && !(needed == Detail::DType && hasDType))) {
        shapes_ = inferShapes(model_, progress_);
        valid_ = Detail::Whole;
    }
    return shapes_.typeOf(value);
}

void InferredTypes::finishEdit() {
    valid_ = std::min(valid_, std::exchange(kept_, Detail::Nothing));
}

} // namespace graphloupe::edits
