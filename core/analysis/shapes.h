#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <deque>
#include <unordered_map>

namespace graphloupe {

/// Holds each type once. Even a huge model has few.
class DistinctTypes {
public:
    /// From 0, in the order in which they were first seen.
    std::uint32_t indexOf(const Type& type);
    /// The reference stays good when more are added.
    const Type& operator[](std::uint32_t index) const { return types_[index]; }

private:
    std::deque<Type> types_;
    std::unordered_multimap<std::size_t, std::uint32_t> indicesByHash_;
};

/// The type of every value, as far as it can be told without running.
struct InferredShapes {
    /// Nodes whose inputs do not fit them, and declared types that the graph contradicts. Only the latter have a
    /// `value`, and `typeOf` gives what they should be.
    std::vector<Diagnostic> conflicts;

    /// Unknown for an id that names nothing, or that is newer than this. A dimension's symbol is one of the model's
    /// own, or an expression of them: `2*batch`.
    const Type& typeOf(ValueId value) const {
        static const Type unknown;
        return value.index < indices_.size() ? types_[indices_[value.index]] : unknown;
    }
    void setType(ValueId value, const Type& type);
    /// One more than the largest id that has been given a type.
    std::uint32_t valueLimit() const { return static_cast<std::uint32_t>(indices_.size()); }

private:
    DistinctTypes types_;
    /// By value index.
    std::vector<std::uint32_t> indices_;
};

/// Also in nested graphs and functions. Where the dialect infers none, the declared types.
InferredShapes inferShapes(const Model& model, Progress& progress = Progress::unwatched());

} // namespace graphloupe
