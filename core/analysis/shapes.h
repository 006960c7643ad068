#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

namespace graphloupe {

/// The type of every value, as far as it can be told without running.
struct InferredShapes {
    /// By value index. A dimension's symbol is one of the model's own, or an expression of them: `2*batch`.
    std::vector<Type> types;
    /// Nodes whose inputs do not fit them, and declared types that the graph contradicts. Only the latter have a
    /// `value`, and `typeOf` gives what they should be.
    std::vector<Diagnostic> conflicts;

    /// Unknown for an id that names nothing, or that is newer than this.
    const Type& typeOf(ValueId value) const {
        static const Type unknown;
        return value.index < types.size() ? types[value.index] : unknown;
    }
};

/// Also in nested graphs and functions. Where the dialect infers none, the declared types.
InferredShapes inferShapes(const Model& model, Progress& progress = Progress::unwatched());

} // namespace graphloupe
