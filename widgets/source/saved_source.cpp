#include "widgets/source/saved_source.h"

#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <algorithm>
#include <unordered_map>

namespace graphloupe {

namespace {

class Locator {
public:
    Locator(Model& model, const Model& written) : model_(model), written_(written) {}

    void locate() {
        for (NodeId node{0}; node.index < model_.nodeLimit(); ++node.index) {
            if (model_.contains(node)) {
                model_.edit(node).span = {};
            }
        }
        for (ValueId value{0}; value.index < model_.valueLimit(); ++value.index) {
            if (model_.contains(value)) {
                model_.edit(value).span = {};
            }
        }
        std::unordered_map<std::string, GraphId> byName;
        for (const GraphId graph : written_.topLevelGraphs()) {
            byName.emplace(written_[graph].name, graph);
        }
        for (const GraphId graph : model_.topLevelGraphs()) {
            if (const auto found = byName.find(model_[graph].name); found != byName.end()) {
                waiting_.emplace_back(graph, found->second);
            } else if (graph == model_.entry) {
                waiting_.emplace_back(graph, written_.entry);
            }
        }
        while (!waiting_.empty()) {
            const auto [graph, written] = waiting_.back();
            waiting_.pop_back();
            locateGraph(graph, written);
        }
    }

private:
    void locateValues(std::vector<ValueId> values, const std::vector<ValueId>& written) {
        for (std::size_t slot = 0; slot < std::min(values.size(), written.size()); ++slot) {
            if (values[slot] && written[slot]) {
                model_.edit(values[slot]).span = written_[written[slot]].span;
                model_.edit(values[slot]).name = written_[written[slot]].name;
            }
        }
    }

    // A writer may sort nodes, add constants and change names, so names are tried first and then the order.
    void locateGraph(GraphId graph, GraphId written) {
        model_.edit(graph).span = written_[written].span;
        locateValues(model_[graph].inputs, written_[written].inputs);
        const std::vector<NodeId>& statements = written_[written].nodes;
        std::unordered_map<std::string, std::size_t> byLabel;
        for (std::size_t index = 0; index < statements.size(); ++index) {
            byLabel.emplace(nodeLabel(written_, statements[index]), index);
        }
        std::vector<bool> isTaken(statements.size());
        std::size_t next = 0;
        for (const NodeId node : std::vector(model_[graph].nodes)) {
            const auto fits = [&](std::size_t index) {
                return !isTaken[index] && written_[statements[index]].op == model_[node].op;
            };
            const auto named = byLabel.find(nodeLabel(model_, node));
            std::size_t index = named != byLabel.end() && fits(named->second) ? named->second : next;
            const std::size_t end = std::min(statements.size(), index + mostAddedInARow);
            while (index < end && !fits(index)) {
                ++index;
            }
            if (index < end) {
                isTaken[index] = true;
                next = index + 1;
                locateNode(node, statements[index]);
            }
        }
    }

    void locateNode(NodeId node, NodeId written) {
        model_.edit(node).span = written_[written].span;
        locateValues(model_[node].outputs, written_[written].outputs);
        for (const Attribute& attribute : model_[node].attributes) {
            const Datum* nested = written_[written].attribute(attribute.name);
            if (attribute.value.is(Datum::Kind::Graph) && nested && nested->is(Datum::Kind::Graph)) {
                waiting_.emplace_back(attribute.value.graph(), nested->graph());
            }
        }
    }

    static constexpr std::size_t mostAddedInARow = 64;

    Model& model_;
    const Model& written_;
    std::vector<std::pair<GraphId, GraphId>> waiting_;
};

} // namespace

Snapshot locatedIn(const std::filesystem::path& file, const Model& saved, Progress& progress) {
    const Model written = readModel(file, {}, progress);
    if (!written.sourceText) {
        return nullptr;
    }
    auto located = std::make_shared<Model>(saved);
    located->sourceText = written.sourceText;
    Locator(*located, written).locate();
    return located;
}

} // namespace graphloupe
