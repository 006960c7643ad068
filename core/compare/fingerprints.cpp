#include "core/compare/fingerprints.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <bit>

namespace graphloupe {
namespace {

constexpr std::int64_t sampledElements = 16;

std::uint64_t hashText(std::string_view text) {
    return std::hash<std::string_view>()(text);
}

std::uint64_t hashTensor(const Tensor& tensor) {
    std::uint64_t hash = hashText(typeText(tensor.type()));
    try {
        const Tensor sample = tensor.loadedRange(0, std::min(sampledElements, tensor.elementCount()));
        return mixHashes(
            hash, hashText(tensor.dtype == DType::String ? datumText(Datum::ofTensor(sample)) : sample.bytes().view()));
    } catch (const Error&) {
        // Without its data a weight is known by its type alone.
        return hash;
    }
}

std::uint64_t hashDatum(const Datum& datum) {
    auto hash = static_cast<std::uint64_t>(datum.kind());
    if (datum.hasItems()) {
        for (const Datum& item : datum.items()) {
            hash = mixHashes(hash, hashDatum(item));
        }
        return hash;
    }
    return mixHashes(hash, datum.isTensor()   ? hashTensor(datum.tensor())
                           : datum.isNumber() ? std::bit_cast<std::uint64_t>(datum.asFloat())
                                              : hashText(datumText(datum)));
}

class Fingerprinter {
public:
    Fingerprinter(const Model& model, std::span<const std::uint64_t> inputKeys)
        : model_(model), prints_(model.nodeLimit()), sources_(model.valueLimit()), outputSlots_(model.valueLimit()) {
        for (const GraphId graph : model.graphs()) {
            for (const NodeId node : model[graph].nodes) {
                for (std::uint32_t slot = 0; slot < model[node].outputs.size(); ++slot) {
                    if (const ValueId output = model[node].outputs[slot]) {
                        outputSlots_[output.index] = slot;
                    }
                }
            }
            const std::vector<ValueId>& inputs = model[graph].inputs;
            for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
                sources_[inputs[slot].index] = mixHashes(1, graph == model.entry ? inputKeys[slot] : slot);
            }
            for (const ValueId constant : model[graph].constants) {
                sources_[constant.index] = hashDatum(*model[constant].constant);
            }
        }
    }

    std::vector<Fingerprint> compute() && {
        std::vector<NodeId> order;
        for (const GraphId root : model_.topLevelGraphs()) {
            for (const GraphId graph : graphTree(model_, root)) {
                const NodeOrder sorted = executionOrder(model_, graph);
                order.insert(order.end(), sorted.sorted.begin(), sorted.sorted.end());
                order.insert(order.end(), sorted.cyclic.begin(), sorted.cyclic.end());
            }
        }
        for (const NodeId node : order) {
            addUpstream(node);
        }
        for (auto node = order.rbegin(); node != order.rend(); ++node) {
            addDownstream(*node);
        }
        return std::move(prints_);
    }

private:
    void addUpstream(NodeId id) {
        const Node& node = model_[id];
        Fingerprint& print = prints_[id.index];
        print.op = hashText(traitsOf(model_, node).commonName);
        print.own = hashText(node.op);
        for (const Attribute& attribute : node.attributes) {
            print.own += mixHashes(hashText(attribute.name), hashDatum(attribute.value));
        }
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
            const ValueId input = node.inputs[slot];
            const NodeId producer = input ? model_[input].producer : NodeId();
            const std::uint64_t source = !input     ? 0
                                         : producer ? prints_[producer.index].upstream
                                                    : sources_[input.index];
            const Datum* constant = constantOf(model_, input);
            print.upstream = mixHashes(print.upstream, source + (input ? outputSlots_[input.index] : 0));
            print.upstreamOps += mixHashes(2, producer ? prints_[producer.index].upstreamOps : constant ? 0 : source);
            if (constant) {
                print.own += mixHashes(slot, source);
                if (constant->isTensor() && !constant->tensor().isMissing() && constant->tensor().sizes.size() > 1) {
                    print.weights = mixHashes(print.weights, source);
                }
            }
        }
        print.upstream = mixHashes(print.upstream, print.own);
        print.upstreamOps = mixHashes(print.upstreamOps, print.op);
    }

    void addDownstream(NodeId id) {
        Fingerprint& print = prints_[id.index];
        const std::vector<ValueId>& outputs = model_[id].outputs;
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            if (!outputs[slot]) {
                continue;
            }
            for (const Use use : model_[outputs[slot]].uses) {
                const Fingerprint user = use.node ? prints_[use.node.index] : Fingerprint{.downstreamOps = use.slot};
                print.downstream += mixHashes(mixHashes(slot, use.slot), user.downstream);
                print.downstreamOps += mixHashes(slot, user.downstreamOps);
            }
        }
        print.downstream = mixHashes(print.downstream, print.own);
        print.downstreamOps = mixHashes(print.downstreamOps, print.op);
    }

    const Model& model_;
    std::vector<Fingerprint> prints_;
    /// Of the values that no node defines.
    std::vector<std::uint64_t> sources_;
    /// Of the others.
    std::vector<std::uint32_t> outputSlots_;
};

} // namespace

std::uint64_t mixHashes(std::uint64_t a, std::uint64_t b) {
    std::uint64_t mixed = (std::rotl(a, 23) + 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9 ^ b;
    mixed = (mixed ^ mixed >> 31) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 29;
}

std::vector<Fingerprint> fingerprints(const Model& model, std::span<const std::uint64_t> inputKeys) {
    return Fingerprinter(model, inputKeys).compute();
}

} // namespace graphloupe
