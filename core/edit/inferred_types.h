#pragma once

#include "core/analysis/shapes.h"

namespace graphloupe::edits {

/// The inferred types of a model that is being edited. It infers again only after an edit that may have changed them.
class InferredTypes {
public:
    /// How much of a type is asked for, or is still true.
    enum class Detail : std::uint8_t { Nothing, DType, Whole };

    InferredTypes(const Model& model, Progress& progress) : model_(model), progress_(progress) {}

    Type typeOf(ValueId value, Detail needed = Detail::Whole);
    /// The present edit leaves this much as it is, of the values that were there before. By default that is nothing.
    void keep(Detail detail) { kept_ = detail; }
    void finishEdit();

private:
    const Model& model_;
    Progress& progress_;
    InferredShapes shapes_;
    Detail valid_ = Detail::Nothing;
    Detail kept_ = Detail::Nothing;
};

} // namespace graphloupe::edits
