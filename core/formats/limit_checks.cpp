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

void requireShallowNesting(const Model& model) {
    // One more than the count of graphs around each, and 0 until that is known.
    std::vector<std::size_t> levels(model.graphLimit());
    std::vector<GraphId> path;
    for (GraphId graph : model.graphs()) {
        for (; graph && levels[graph.index] == 0 && path.size() <= limits::graphNesting + 1;
             graph = model[graph].parent) {
            path.push_back(graph);
        }
        std::size_t level = graph ? levels[graph.index] : 0;
        for (; !path.empty(); path.pop_back()) {
            levels[path.back().index] = ++level;
        }
        if (level > limits::graphNesting + 1) {
            fail("its graphs are nested more than {} deep", limits::graphNesting);
        }
    }
}

} // namespace

void requireWithinLimits(const Model& model) {
    requireShallowNesting(model);
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (const std::size_t rank = highestRank(model[id].type); rank > limits::rank) {
            fail("'{}' has {} dimensions, and the limit is {}", printable(model[id].name), rank, limits::rank);
        }
    }
}

} // namespace graphloupe
