#include "core/analysis/check.h"
#include "core/base/error.h"
#include "core/edit/command_text.h"
#include "core/edit/edits.h"
#include "core/edit/history.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/core/edit/sample.h"

#include <random>
#include <set>

namespace graphloupe {
namespace {

class RandomEdits {
public:
    explicit RandomEdits(unsigned seed) : random_(seed) {}

    /// Throws an Error where the model has nothing left for the kind of edit that was drawn.
    Edit next(const Model& model) {
        const GraphId graph = pick(model.graphs());
        const NodeId node = pick(model[graph].nodes);
        const ValueId value = pick(definedValues(model, pick(std::vector{graph, model.entry})));
        const Datum data = Datum::ofTensor(filledTensor(DType::Float32, {2}, 7));
        const std::string name = fmt::format("name{}", random_() % 20);
        switch (random_() % 24) {
        case 0: return edits::renameValue(model, value, name);
        case 1: return edits::renameNode(model, node, name);
        case 2: return edits::setAttribute(model, node, "alpha", Datum::ofFloat(0.25));
        case 3: return edits::removeAttribute(model, node, pick(model[node].attributes).name);
        case 4: return edits::setArgument(model, node, 0, data);
        case 5: return edits::setOperator(model, node, pick(std::vector{"Relu", "Mul", "If"}));
        case 6: return edits::addNode(model, graph, {.op = "Add", .inputs = {value}});
        case 7: return edits::insertNode(model, value, std::nullopt, "Neg");
        case 8: return edits::insertNode(model, value, pick(model[value].uses), "Abs");
        case 9: return edits::rewire(model, {node, graph, 0}, value);
        case 10: return edits::bypass(model, node);
        case 11:
            return random_() % 3 == 0 ? parseEditCommand(fmt::format("delete node.id={}", node.index))
                                      : edits::deleteNodes(model, {&node, 1}, random_() % 4 == 0);
        case 12: return edits::paste(model, pick(model.graphs()), model, {&node, 1}).at(0);
        case 13: return edits::addInput(model, graph, name, data.type());
        case 14: return edits::removeInput(model, value);
        case 15: return edits::addOutput(model, value);
        case 16: return edits::removeOutput(model, graph, value);
        case 17: return edits::setShape(model, value, Shape{{.symbol = "n"}});
        case 18: return edits::setWeight(model, value, data);
        case 19: return edits::freeze(model, value, data);
        case 20: return edits::makeInput(model, value);
        case 21: return edits::extractNodes(model, model[graph].nodes);
        case 22: return edits::removeDeadNodes();
        default: return edits::inlineFunctions();
        }
    }

private:
    template <typename Item>
    Item pick(const std::vector<Item>& items) {
        if (items.empty()) {
            fail("nothing to pick");
        }
        return items[random_() % items.size()];
    }

    std::mt19937 random_;
};

/// Empty if each slot and each value know of one another, and each node stands after those that it reads.
std::string inconsistency(const Model& model) {
    std::size_t slots = 0;
    const auto isKnownTo = [&](ValueId value, Use use) {
        slots += value ? 1 : 0;
        return !value || (model.contains(value) && std::ranges::count(model[value].uses, use) == 1 &&
                          isWithin(model, use.graph, model[value].graph));
    };
    for (const GraphId graph : model.graphs()) {
        for (const NodeId node : model[graph].nodes) {
            for (std::uint32_t slot = 0; slot < model[node].inputs.size(); ++slot) {
                if (!isKnownTo(model[node].inputs[slot], {node, graph, slot})) {
                    return "an input of " + nodeLabel(model, node);
                }
            }
            for (const ValueId output : model[node].outputs) {
                if (output && (!model.contains(output) || model[output].producer != node)) {
                    return "an output of " + nodeLabel(model, node);
                }
            }
        }
        for (std::uint32_t slot = 0; slot < model[graph].outputs.size(); ++slot) {
            if (!isKnownTo(model[graph].outputs[slot], {{}, graph, slot})) {
                return "an output of " + graphLabel(model, graph);
            }
        }
        std::set<NodeId> earlier;
        for (const NodeId node : model[graph].nodes) {
            for (const ValueId value : dependencies(model, node)) {
                if (model[value].graph == graph && model[value].producer && !earlier.contains(model[value].producer)) {
                    return "the place of " + nodeLabel(model, node);
                }
            }
            earlier.insert(node);
        }
    }
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        slots -= model.contains(value) ? model[value].uses.size() : 0;
    }
    return slots == 0 ? "" : "a use without a slot";
}

} // namespace

TEST_CASE("random edits keep the model whole, replay from their script, and undo to the original", "[edit]") {
    const Snapshot original = std::make_shared<Model>(test::editSample());
    const std::string originalBytes = test::serialized(*original);
    std::size_t applied = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
        RandomEdits edits(seed);
        History history(original);
        std::vector<std::string> states{originalBytes};
        for (int attempt = 0; attempt < 25; ++attempt) {
            try {
                const Edit edit = edits.next(*history.current());
                history.push({"", {edit}, std::make_shared<Model>(applyEdits(*history.current(), {&edit, 1}))});
            } catch (const Error&) {
                continue;
            }
            INFO(editScriptText(history.appliedEdits()));
            const std::string fault = inconsistency(*history.current());
            INFO(fault);
            REQUIRE(fault.empty());
            states.push_back(test::serialized(*history.current()));
        }
        const std::string script = editScriptText(history.appliedEdits());
        INFO(script);
        applied += history.position();
        REQUIRE_NOTHROW(checkModel(*history.current(), inferShapes(*history.current())));
        REQUIRE(test::serialized(applyEdits(*original, parseEditScript(script))) == states.back());
        while (history.canUndo()) {
            history.undo();
            REQUIRE(test::serialized(*history.current()) == states[history.position()]);
        }
    }
    CHECK(applied > 1500);
}

TEST_CASE("a long script gives the names and the order that its edits give one by one", "[edit]") {
    const Model original = test::editSample();
    for (unsigned seed = 0; seed < 10; ++seed) {
        std::mt19937 random(seed);
        Model model = original;
        std::vector<Edit> script;
        while (script.size() < 150) {
            const std::vector<NodeId>& nodes = model[model.entry].nodes;
            const std::vector<ValueId> values = definedValues(model, model.entry);
            const NodeId node = nodes[random() % nodes.size()];
            const ValueId value = values[random() % values.size()];
            const Use use{node, model.entry, 0};
            const std::array choices{edits::insertNode(model, value, std::nullopt, "Neg"),
                                     edits::addNode(model, model.entry, {.op = "Neg", .inputs = {value}}),
                                     edits::rewire(model, use, value),
                                     edits::bypass(model, node),
                                     edits::setArgument(model, node, 0, Datum::ofFloat(1)),
                                     edits::renameNode(model, node, fmt::format("Neg_{}", random() % 40))};
            const Edit& edit = choices[random() % choices.size()];
            try {
                model = applyEdits(model, {&edit, 1});
            } catch (const Error&) {
                continue;
            }
            script.push_back(edit);
        }
        INFO(editScriptText(script));
        const Model atOnce = applyEdits(original, script);
        CHECK(inconsistency(atOnce).empty());
        CHECK(atOnce[atOnce.entry].nodes == model[model.entry].nodes);
        CHECK(test::serialized(atOnce) == test::serialized(model));
    }
}

TEST_CASE("nodes keep a valid order when many are inserted at one place", "[edit]") {
    const std::vector before(100, parseEditCommand("insert-node operator=Neg value=x"));
    const std::vector after(100, parseEditCommand("insert-node operator=Abs node=a input=0"));
    for (const std::vector<Edit>& script : {before, after}) {
        const Model model = applyEdits(test::editSample(), script);
        CHECK(inconsistency(model).empty());
        CHECK(model[model.entry].nodes[100] == findNode(model, "a"));
    }
}

} // namespace graphloupe
