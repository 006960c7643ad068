#include "core/formats/limit_checks.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::size_t highestRank(const Type& type) {
    std::size_t rank = type.shape ? type.shape->size() : 0;
    for (const Type& item : type.items) {
        rank = std::max(rank, highestRank(item));
    }
    return rank;
}

} // namespace

void requireShallow(const Model& model, GraphId graph) {
    std::size_t depth = 0;
    for (GraphId outer = model[graph].parent; outer; outer = model[outer].parent) {
        if (++depth > limits::graphNesting) {
            fail("its graphs are nested more than {} deep", limits::graphNesting);
        }
    }
}

void requireWithinLimits(const Model& model) {
    for (const GraphId graph : model.graphs()) {
        requireShallow(model, graph);
    }
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (const std::size_t rank = highestRank(model[id].type); rank > limits::rank) {
            fail("'{}' has {} dimensions, and the limit is {}", printable(model[id].name), rank, limits::rank);
        }
    }
}

} // namespace graphloupe
