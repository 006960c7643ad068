#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/mindspore/rules/primitives.h"
#include "core/dialects/mindspore/rules/rule_support.h"
#include "core/dialects/mindspore/rules/unread_arguments.h"
#include "core/formats/mindspore/conventions.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/lower/graph_writer.h"

#include <deque>

namespace graphloupe::mindspore {
namespace {

constexpr std::size_t deepestCall = 400;

/// Follows calls from the entry graph and lowers each node where it is reached, so that one ONNX graph remains.
class Inliner {
public:
    Inliner(Builder& builder, const Model& model, Progress& progress)
        : builder_(builder), model_(model), progress_(progress) {}

    Operands lowerEntry(Operands inputs) {
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            const bool isToken = model_[model_[model_.entry].inputs[index]].type.spelling.ends_with("Monad");
            inputs[index] = isToken ? Datum::ofSymbol("U") : inputs[index];
        }
        std::vector<std::string> names;
        // All at once, so that both branches of an If see the same weights.
        for (const ValueId id : model_[model_.entry].constants) {
            const Value& value = model_[id];
            if (value.role == Value::Role::Constant && !value.name.empty() && value.constant->isTensor()) {
                weightHandles_[id] = makeHandle(weights_.size());
                names.push_back(parameterName(model_, id));
                weights_.push_back(builder_.addWeight(names.back(), *value.constant));
            }
        }
        const Operands initial = weights_;
        Operands outputs = lowerGraph({model_.entry}, inputs);
        for (std::size_t index = 0; index < weights_.size(); ++index) {
            if (weights_[index] != initial[index]) {
                builder_.nextState.emplace_back(names[index], weights_[index]);
            }
        }
        std::ranges::transform(outputs, outputs.begin(), [&](const Operand& output) { return read(output); });
        return outputs;
    }

private:
    struct Frame {
        GraphId graph;
        /// Where the search for outer values goes on.
        const Frame* outer = nullptr;
        std::unordered_map<ValueId, Operand> values;
    };
    struct Closure {
        GraphId graph;
        const Frame* frame = nullptr;
    };

    Operands lowerGraph(Closure closure, const Operands& arguments) {
        const Graph& graph = model_[closure.graph];
        checkArgumentCount(graph.name, graph.inputs.size(), arguments.size());
        enter(closure.graph);
        Frame& frame = frames_.emplace_back(Frame{closure.graph, closure.frame});
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            frame.values[graph.inputs[index]] = arguments[index];
        }
        const NodeOrder order = executionOrder(model_, closure.graph);
        if (!order.cyclic.empty()) {
            fail("the graph '{}' has a cycle", printable(graph.name));
        }
        for (const NodeId node : order.sorted) {
            lower::atNode(model_, node, [&] { lowerNode(frame, node); });
        }
        calls_.pop_back();
        return operandsOf(frame, graph.outputs);
    }

    void enter(GraphId graph) {
        const auto isBeyondBranch = [&](const auto& call) {
            return call.first == graph && call.second < openBranches_;
        };
        if (std::ranges::any_of(calls_, isBeyondBranch)) {
            fail("'{}' calls itself as often as the data say, and only recursion that constants bound can be exported",
                 printable(model_[graph].name));
        }
        if (calls_.size() == deepestCall) {
            fail("calls are nested more than {} deep", deepestCall);
        }
        calls_.emplace_back(graph, openBranches_);
    }

    void lowerNode(Frame& frame, NodeId id) {
        progress_.throwIfCancelled();
        const Node& node = model_[id];
        Operands operands = operandsOf(frame, node.inputs);
        const Operand result = node.op == callOperator ? lowerCall(frame, id, std::move(operands))
                                                       : lowerPrimitive(frame, id, std::move(operands));
        if (const ValueId output = node.outputs.empty() ? ValueId() : node.outputs[0]) {
            const std::string& name = model_[output].name;
            const bool isUnique = frame.graph == model_.entry || model_.format == formatNamed("mindir");
            builder_.name(result, isUnique ? name : fmt::format("{}:{}", model_[frame.graph].name, name));
            frame.values[output] = result.refined(model_[output].type);
        }
    }

    Operand lowerPrimitive(const Frame& frame, NodeId id, Operands operands) {
        const Node& node = model_[id];
        if (const Datum* constant = node.outputs.empty() ? nullptr : constantOf(model_, node.outputs[0])) {
            return constant->isTensor() ? builder_.addWeight(nodeLabel(model_, id), *constant)
                                        : withClosures(frame, *constant);
        }
        const std::optional<std::size_t> target = operands.empty() ? std::nullopt : weightIndex(operands[0]);
        for (std::size_t slot = 0; slot < operands.size(); ++slot) {
            operands[slot] = handsOn(node, slot) ? operands[slot] : read(operands[slot]);
        }
        Operand result = applyPrimitive(builder_, model_, id, std::move(operands));
        for (const std::string& name : unknownAttributes(node)) {
            builder_.writer().note(
                Severity::Warning,
                fmt::format("the rule for {} does not know the attribute '{}', and takes it to change no number",
                            printable(node.op), printable(name)));
        }
        if (assignsToWeight(node)) {
            if (!target) {
                fail("only an assignment to a weight can be exported");
            }
            weights_[*target] = result;
        }
        return result;
    }

    Operand lowerCall(const Frame& frame, NodeId id, Operands operands) {
        const Node& node = model_[id];
        if (node.callee) {
            return call(id, withClosures(frame, Datum::ofGraph(node.callee)), operands);
        }
        if (const Datum* missing = node.attribute(missingCalleeAttribute); missing || operands.empty()) {
            failToCall(missing ? Datum::ofSymbol('@' + missing->text()) : Datum());
        }
        return call(id, operands[0], {operands.begin() + 1, operands.end()});
    }

    Operand call(NodeId node, Operand function, Operands arguments) {
        while (isTagged(function, partialTag)) {
            const Operands parts = function.items();
            arguments.insert(arguments.begin(), parts.begin() + 2, parts.end());
            function = parts[1];
        }
        if (isTagged(function, switchTag)) {
            return callEither(node, function.items(), arguments);
        }
        const std::optional<std::size_t> index = handleIndex(function);
        if (!index || weightIndex(function)) {
            failToCall(read(function).constant());
        }
        const Operands results = lowerGraph(closures_[*index - weights_.size()], arguments);
        return results.size() == 1 ? results[0] : Operand::tuple(results);
    }

    /// A weight that a branch assigns to is one more result of the If.
    Operand callEither(NodeId node, const Operands& choice, const Operands& arguments) {
        const Operands before = weights_;
        const auto side = [&](const Operand& function) {
            weights_ = before;
            const Operand result = read(call(node, function, arguments));
            Operands results = weights_;
            results.push_back(result);
            return results;
        };
        builder_.setSource(model_, node);
        ++openBranches_;
        weights_ = builder_.branch(choice[1], [&] { return side(choice[2]); }, [&] { return side(choice[3]); });
        --openBranches_;
        Operand result = weights_.back();
        weights_.pop_back();
        return result;
    }

    Operands operandsOf(const Frame& frame, const std::vector<ValueId>& values) {
        Operands operands;
        for (const ValueId id : values) {
            operands.push_back(id ? operandOf(frame, id) : Operand());
        }
        return operands;
    }

    Operand operandOf(const Frame& frame, ValueId id) {
        const Value& value = model_[id];
        if (value.role == Value::Role::Constant) {
            const auto weight = weightHandles_.find(id);
            return weight != weightHandles_.end() ? weight->second : withClosures(frame, *value.constant);
        }
        const Frame* owner = &frame;
        while (owner && owner->graph != value.graph) {
            owner = owner->outer;
        }
        if (!owner || !owner->values.contains(id)) {
            fail("it needs '{}', which is not defined by then", printable(value.name));
        }
        return owner->values.at(id);
    }

    Operand withClosures(const Frame& frame, const Datum& constant) {
        if (constant.is(Datum::Kind::Graph)) {
            closures_.push_back({constant.graph(), &frame});
            return makeHandle(weights_.size() + closures_.size() - 1);
        }
        return mapItems(constant, [&](const Operand& item) { return withClosures(frame, item.constant()); });
    }

    /// Handles count through the weights, and then through the closures.
    std::optional<std::size_t> weightIndex(const Operand& operand) const {
        const std::optional<std::size_t> index = handleIndex(operand);
        return index && *index < weights_.size() ? index : std::nullopt;
    }

    /// With what each weight in it holds by now.
    Operand read(const Operand& operand) const {
        const std::optional<std::size_t> weight = weightIndex(operand);
        return weight ? weights_[*weight] : mapItems(operand, [&](const Operand& item) { return read(item); });
    }

    static Operand mapItems(const Operand& operand, const std::function<Operand(const Operand&)>& change) {
        if (!operand.hasItems()) {
            return operand;
        }
        Operands items = operand.items();
        std::ranges::transform(items, items.begin(), change);
        return Operand::tuple(std::move(items));
    }

    Builder& builder_;
    const Model& model_;
    Progress& progress_;
    /// A closure may outlive the call that made it, so frames stay to the end.
    std::deque<Frame> frames_;
    std::vector<Closure> closures_;
    Operands weights_;
    std::unordered_map<ValueId, Operand> weightHandles_;
    /// The graphs being lowered, each with the number of Ifs that were open when it began.
    std::vector<std::pair<GraphId, int>> calls_;
    int openBranches_ = 0;
};

std::vector<std::string> operatorsWithoutRule(const Model& model) {
    std::vector<std::string> operators;
    std::vector<GraphId> reached{model.entry};
    std::unordered_set<GraphId> seen{model.entry};
    const std::function<void(const Datum&)> noteFunction = [&](const Datum& datum) {
        if (datum.is(Datum::Kind::Graph) && seen.insert(datum.graph()).second) {
            reached.push_back(datum.graph());
        } else if (datum.hasItems()) {
            std::ranges::for_each(datum.items(), noteFunction);
        } else if (!missingGraphName(datum).empty()) {
            operators.push_back("call " + datum.text());
        }
    };
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const ValueId constant : model[reached[next]].constants) {
            noteFunction(model[constant].uses.empty() ? Datum() : *model[constant].constant);
        }
        for (const NodeId id : model[reached[next]].nodes) {
            const Node& node = model[id];
            if (node.op != callOperator && !ruleFor(node)) {
                operators.push_back(node.op);
            } else if (const Datum* missing = node.attribute(missingCalleeAttribute)) {
                operators.push_back("call @" + missing->text());
            } else if (node.callee) {
                noteFunction(Datum::ofGraph(node.callee));
            }
        }
    }
    return operators;
}

Operands lowerEntry(Builder& builder, const Model& model, const Operands& inputs, Progress& progress) {
    return Inliner(builder, model, progress).lowerEntry(inputs);
}

} // namespace

lower::Frontend frontend() {
    return {operatorsWithoutRule, lowerEntry, "TensorMove"};
}

} // namespace graphloupe::mindspore
