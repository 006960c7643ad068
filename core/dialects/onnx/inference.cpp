#include "core/dialects/onnx/inference.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/fact_table.h"
#include "core/dialects/onnx/inference_observer.h"
#include "core/dialects/onnx/node_inference.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/type_merging.h"
#include "core/formats/onnx/proto.h"
#include "core/ir/traversal.h"

#include <set>

namespace graphloupe {
namespace {

using namespace inference;

// Each call is inferred afresh, and calls within calls multiply.
constexpr std::size_t mostNodesInCalls = 1'000'000;
constexpr std::size_t deepestCall = 64;

/// The attributes of the call that is being inferred. Null in a function that nothing calls.
using Bindings = const std::vector<Attribute>*;

/// Follows the types of an ONNX model, and the elements of its shape tensors, from the inputs down.
class Inferrer {
public:
    Inferrer(const Model& model, Progress& progress, Observer* observer = nullptr)
        : model_(model), main_(mainGraph(model)), progress_(progress), observer_(observer), facts_(model.valueLimit()),
          visits_(model.graphLimit()), orders_(model.graphLimit()) {}

    InferredShapes infer() {
        inferGraph(main_, {}, nullptr);
        for (const GraphId graph : model_.topLevelGraphs()) {
            if (visits_[graph.index] == 0) {
                inferGraph(graph, {}, nullptr);
            }
        }
        std::set<std::pair<NodeId, ValueId>> places;
        std::erase_if(result_.conflicts, [&](const Diagnostic& d) { return !places.emplace(d.node, d.value).second; });
        Type type;
        for (ValueId id{0}; id.index < model_.valueLimit(); ++id.index) {
            const Value& value = model_[id];
            const auto general = inAllCalls_.find(id);
            type = general == inAllCalls_.end() ? facts_[id].type : general->second;
            dropPlaceholders(type);
            if (places.contains({value.producer, id})) {
                complete(type, withoutSizes(value.type));
            } else {
                complete(type, value.type);
            }
            result_.setType(id, type);
        }
        return std::move(result_);
    }

private:
    std::vector<Facts> inferGraph(GraphId id, std::vector<Facts> arguments, Bindings bindings) {
        const Graph& graph = model_[id];
        if (++visits_[id.index] == 1) {
            orders_[id.index] = executionOrder(model_, id).sorted;
        }
        for (const ValueId constant : graph.constants) {
            if (model_[constant].role == Value::Role::Constant) {
                record(constant, factsOfConstant(*model_[constant].constant));
            }
        }
        for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
            applyDeclaration(graph.inputs[slot],
                             slot < arguments.size() ? std::move(arguments[slot]) : defaultOf(graph.inputs[slot]));
        }
        if (id == main_) {
            noteOpenSizes(graph.inputs);
        }
        for (const NodeId node : orders_[id.index]) {
            progress_.throwIfCancelled();
            inferNode(node, bindings);
        }
        std::vector<Facts> outputs;
        for (const ValueId output : graph.outputs) {
            outputs.push_back(output ? facts_[output] : Facts());
        }
        return outputs;
    }

    /// A default stands for its input, unless the input is declared to take other shapes as well.
    Facts defaultOf(ValueId input) const {
        const Value& value = model_[input];
        Facts facts = value.constant ? factsOfConstant(*value.constant) : Facts();
        const bool isOneOfMany = value.type.shape && !value.type.fixedSizes() && !contradict(facts.type, value.type);
        return isOneOfMany ? Facts() : facts;
    }

    void noteOpenSizes(const std::vector<ValueId>& inputs) {
        for (const ValueId input : inputs) {
            for (const Dim& dim : facts_[input].type.shape.value_or(Shape())) {
                if (!dim.isFixed()) {
                    openSizes_.insert(dim.symbol);
                }
            }
        }
    }

    /// Whether the size is an open one, or an expression with one.
    bool variesWithInputs(const Dim& dim) const {
        const std::string_view text = dim.symbol;
        for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
            end = std::min(text.find_first_of("+-*/(),", begin), text.size());
            if (openSizes_.contains(text.substr(begin, end - begin))) {
                return true;
            }
        }
        return !text.empty() && openSizes_.contains(text);
    }

    /// A runtime takes a declared number at its word, and so gives wrong results for all other sizes.
    bool fixesOpenSize(const Type& declared, const Type& inferred) const {
        const auto holds = [&](const Dim& claim, const Dim& dim) { return !claim.isFixed() || !variesWithInputs(dim); };
        return declared.shape && inferred.shape && !std::ranges::equal(*declared.shape, *inferred.shape, holds);
    }

    /// Brings in what the value declares, unless the graph says otherwise.
    void applyDeclaration(ValueId id, Facts facts) {
        const Value& value = model_[id];
        if (contradict(facts.type, value.type) || fixesOpenSize(value.type, facts.type)) {
            Type shown = facts.type;
            dropPlaceholders(shown);
            result_.conflicts.push_back(
                {.message = printable(fmt::format("'{}' is declared as {}, but is {}", value.name, typeText(value.type),
                                                  typeText(shown))),
                 .node = value.producer,
                 .value = id});
        } else {
            complete(facts.type, value.type);
        }
        record(id, std::move(facts));
    }

    void record(ValueId id, Facts facts) {
        if (observer_) {
            observer_->define(id, facts);
        }
        if (facts.type.shape) {
            for (Dim& dim : *facts.type.shape) {
                // Exporters write these for sizes that have nothing to do with each other.
                if (dim == Dim() || dim.symbol == "?" || dim.symbol == "None") {
                    dim = symbols_.placeholder();
                }
            }
        }
        if (visits_[model_[id].graph.index] != 1) {
            generalise(inAllCalls_.try_emplace(id, facts_[id].type).first->second, facts.type);
        }
        facts_.set(id, std::move(facts));
    }

    void inferNode(NodeId id, Bindings bindings) {
        const Node& node = model_[id];
        const std::vector<GraphId> nested = subgraphs(model_, id);
        std::vector<Facts> results;
        try {
            const auto refers = [](const Attribute& attribute) { return !attribute.reference.empty(); };
            if (std::ranges::none_of(node.attributes, refers)) {
                results = inferResults(id, node, bindings);
            } else if (bindings) {
                results = inferResults(id, bound(node, *bindings), bindings);
            }
        } catch (const std::runtime_error& error) {
            result_.conflicts.push_back(nodeProblem(model_, id, error.what()));
        }
        for (const GraphId graph : nested) {
            if (visits_[graph.index] < visits_[node.graph.index]) {
                inferGraph(graph, {}, bindings);
            }
        }
        results.resize(node.outputs.size());
        for (std::size_t slot = 0; slot < results.size(); ++slot) {
            if (node.outputs[slot]) {
                applyDeclaration(node.outputs[slot], std::move(results[slot]));
            }
        }
    }

    static Node bound(Node node, const std::vector<Attribute>& bindings) {
        for (Attribute& attribute : node.attributes) {
            if (const auto found = std::ranges::find(bindings, attribute.reference, &Attribute::name);
                !attribute.reference.empty() && found != bindings.end()) {
                attribute = {attribute.name, found->value};
            }
        }
        std::erase_if(node.attributes, [](const Attribute& attribute) { return attribute.value.isNone(); });
        return node;
    }

    std::vector<Facts> inferResults(NodeId id, const Node& node, Bindings bindings) {
        NodeView view{model_, node, effectiveOpset(model_, node.graph, node.domain), {}, symbols_};
        view.inputs.reserve(node.inputs.size());
        for (const ValueId input : node.inputs) {
            view.inputs.push_back(input && !facts_[input].omitted ? &facts_[input] : nullptr);
        }
        if (observer_) {
            observer_->meet(id, view);
        }
        if (model_.contains(node.callee)) {
            return inferCall(view);
        }
        if (auto taken = inferTakenBranch(view, bindings)) {
            return std::move(*taken);
        }
        const auto nested = [&](GraphId graph, const std::vector<Type>& types) {
            return inferBody(graph, types, bindings);
        };
        const auto infer = [&] {
            return inferOperator(view, registeredSchema(node.op, node.domain, view.opset), std::ref(nested));
        };
        // An observer may have put other operands into the view.
        std::vector<Facts> results = observer_ ? infer() : facts_.resultsOf(view, std::ref(infer));
        if (const Datum* body = node.op == "Loop" && node.domain.empty() ? node.attribute("body") : nullptr) {
            keepCarriedShapes(view, model_[body->graph()].outputs, results);
        }
        if (node.op == "Reshape" && view.has(0) && !results.empty()) {
            noteBakedSize(id, view.inputs[0]->type, results[0].type);
        }
        return results;
    }

    void noteBakedSize(NodeId reshape, const Type& data, const Type& result) {
        const auto isOpen = [&](const Dim& dim) { return openSizes_.contains(dim.symbol); };
        if (data.shape && result.fixedSizes() && std::ranges::any_of(*data.shape, isOpen)) {
            Type shown = data;
            dropPlaceholders(shown);
            result_.conflicts.push_back(
                {.severity = Severity::Warning,
                 .message =
                     printable(fmt::format("its data is {}, yet its target is always {}, which fits one size "
                                           "alone; set-dimension opens a fixed input with its constants",
                                           shapeText(shown.shape.value_or(Shape())), sizesText(*result.fixedSizes()))),
                 .node = reshape});
        }
    }

    /// libonnx gives up on them. Each is the initial value or the body's last result, so what both share holds.
    void keepCarriedShapes(const NodeView& view, const std::vector<ValueId>& returned,
                           std::vector<Facts>& results) const {
        for (std::size_t slot = 0; slot < results.size() && slot + 1 < returned.size(); ++slot) {
            if (view.has(slot + 2) && returned[slot + 1] && view.inputs[slot + 2]->type.isTensor()) {
                Type shared = view.inputs[slot + 2]->type;
                generalise(shared, facts_[returned[slot + 1]].type);
                complete(results[slot].type, shared);
            }
        }
    }

    std::vector<Type> inferBody(GraphId graph, const std::vector<Type>& types, Bindings bindings) {
        const std::vector<ValueId>& inputs = model_[graph].inputs;
        const auto required = std::ranges::count_if(inputs, [&](ValueId input) { return !model_[input].constant; });
        if (required != std::ssize(types)) {
            fail("its graph has {} inputs, but is given {}", required, types.size());
        }
        std::vector<Facts> arguments;
        std::ranges::transform(types, std::back_inserter(arguments), [](const Type& type) { return Facts{type}; });
        std::vector<Type> outputs;
        std::ranges::transform(inferGraph(graph, std::move(arguments), bindings), std::back_inserter(outputs),
                               &Facts::type);
        return outputs;
    }

    /// Exporters guard code by tests of shapes. Where the test is decided, the other branch need not even fit.
    std::optional<std::vector<Facts>> inferTakenBranch(const NodeView& view, Bindings bindings) {
        const auto condition =
            view.node.op == "If" && view.node.domain.empty() ? view.numbers(0, {}, {}) : std::nullopt;
        const Datum* taken = view.node.attribute("then_branch");
        const Datum* skipped = view.node.attribute("else_branch");
        if (!condition || condition->size() != 1 || !taken || !skipped) {
            return std::nullopt;
        }
        if (condition->front() == 0) {
            std::swap(taken, skipped);
        }
        const std::size_t conflictsBefore = result_.conflicts.size();
        inferGraph(skipped->graph(), {}, bindings);
        result_.conflicts.resize(conflictsBefore);
        return inferGraph(taken->graph(), {}, bindings);
    }

    std::vector<Facts> inferCall(const NodeView& view) {
        const GraphId callee = view.node.callee;
        const Graph& function = model_[callee];
        nodesInCalls_ += function.nodes.size();
        if (nodesInCalls_ > mostNodesInCalls || calls_.size() >= deepestCall ||
            std::ranges::count(calls_, callee) > 0) {
            return {};
        }
        std::vector<Facts> arguments;
        for (std::size_t slot = 0; slot < function.inputs.size(); ++slot) {
            arguments.push_back(view.has(slot) ? *view.inputs[slot] : Facts{.omitted = true});
        }
        std::vector<Attribute> bindings = view.node.attributes;
        bindings.insert(bindings.end(), function.attributes.begin(), function.attributes.end());
        calls_.push_back(callee);
        std::vector<Facts> results = inferGraph(callee, std::move(arguments), &bindings);
        calls_.pop_back();
        return results;
    }

    const Model& model_;
    GraphId main_;
    Progress& progress_;
    Observer* observer_;
    InferredShapes result_;
    DimSymbols symbols_;
    /// The symbols of the sizes that the model's caller chooses.
    std::set<std::string, std::less<>> openSizes_;
    /// For the latest visit of the value's graph.
    FactTable facts_;
    /// Of the values of a function that is called more than once: what holds in all calls.
    std::unordered_map<ValueId, Type> inAllCalls_;
    // By graph index.
    std::vector<std::size_t> visits_;
    std::vector<std::vector<NodeId>> orders_;
    std::vector<GraphId> calls_;
    std::size_t nodesInCalls_ = 0;
};

} // namespace

InferredShapes inferOnnxShapes(const Model& model, Progress& progress) {
    return Inferrer(model, progress).infer();
}

InferredShapes inference::inferObserved(const Model& model, Observer& observer, Progress& progress) {
    return Inferrer(model, progress, &observer).infer();
}

} // namespace graphloupe
