#include "core/passes/simplify/equal_weights.h"

#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/passes/simplify/editor.h"

namespace graphloupe::simplification {
namespace {

constexpr std::int64_t leadingElements = 256;

std::size_t hashOfElements(const Tensor& tensor, std::int64_t count, Progress& progress) {
    constexpr std::int64_t piece = 1 << 20;
    std::size_t hash = std::hash<std::string>()(typeText(tensor.type()));
    for (std::int64_t first = 0; first < count; first += piece) {
        progress.throwIfCancelled();
        const Tensor part = tensor.loadedRange(first, std::min(piece, count - first));
        hash = hash * 31 + std::hash<std::string_view>()(part.bytes().view());
    }
    return hash;
}

struct Weight {
    ValueId value;
    Tensor data;
};

/// Outer graphs come first.
bool mergeAmong(Rewriter& rewriter, const std::vector<Weight>& weights) {
    Model& model = rewriter.model();
    std::map<std::pair<GraphId, std::size_t>, const Weight*> firsts;
    bool hasMerged = false;
    for (const Weight& weight : weights) {
        const std::size_t hash = hashOfElements(weight.data, weight.data.elementCount(), rewriter.progress());
        auto first = firsts.end();
        for (GraphId graph = model[weight.value].graph; graph && first == firsts.end(); graph = model[graph].parent) {
            first = firsts.find({graph, hash});
        }
        if (first == firsts.end()) {
            firsts[{model[weight.value].graph, hash}] = &weight;
        } else if (!isPinned(model, weight.value) && sameTensor(first->second->data, weight.data)) {
            redirectReaders(model, weight.value, first->second->value);
            hasMerged = true;
        }
    }
    return hasMerged;
}

} // namespace

bool mergeEqualWeights(Rewriter& rewriter, GraphId root, std::uint64_t mostBytes) {
    const Model& model = rewriter.model();
    // Only weights that begin alike are read in full.
    std::map<std::size_t, std::vector<Weight>> alike;
    for (const GraphId graph : graphTree(model, root)) {
        for (const ValueId value : definedValues(model, graph)) {
            const std::optional<Tensor> data = model[value].uses.empty() ? std::nullopt : steadyTensor(model, value);
            if (data && bitsPerElement(data->dtype) > 0 && !std::holds_alternative<SparseData>(data->storage) &&
                data->byteCount() <= mostBytes) {
                const std::int64_t count = std::min(leadingElements, data->elementCount());
                alike[hashOfElements(*data, count, rewriter.progress())].push_back({value, *data});
            }
        }
    }
    bool hasMerged = false;
    for (const auto& [hash, weights] : alike) {
        hasMerged |= weights.size() > 1 && mergeAmong(rewriter, weights);
    }
    return hasMerged;
}

} // namespace graphloupe::simplification
