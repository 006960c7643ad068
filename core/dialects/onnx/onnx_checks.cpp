#include "core/dialects/onnx/onnx_checks.h"

#include "core/base/text.h"
#include "core/dialects/onnx/registry.h"
#include "core/dialects/onnx/runtime_shapes.h"
#include "core/formats/flat_map.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/formats/onnx/metadata.h"
#include "core/formats/onnx/model_encoder.h"
#include "core/formats/onnx/residue.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/format.h>
#include <onnx/checker.h>

namespace graphloupe {
namespace {

using namespace onnx_format;
/// True for each that it holds.
using Names = FlatMap<std::string_view, bool>;
using OpsetMap = std::unordered_map<std::string, int>;

constexpr std::uint64_t largestSparseToCheck = 1 << 20;

/// The node with empty tensors and graphs in its attributes; those are checked by themselves.
void outline(const Node& node, std::int64_t irVersion, onnx::NodeProto& proto) {
    const auto emptyTensor = [](const Tensor&, onnx::TensorProto& tensor) {
        const int dtype = std::max(tensor.data_type(), 1);
        tensor.Clear();
        tensor.set_data_type(dtype);
        tensor.add_dims(0);
        return true;
    };
    proto.Clear();
    proto.set_op_type(node.op);
    proto.set_domain(canonicalDomain(node.domain));
    for (const ValueId input : node.inputs) {
        proto.add_input(input ? "x" : "");
    }
    for (const ValueId output : node.outputs) {
        proto.add_output(output ? "y" : "");
    }
    for (const Attribute& attribute : node.attributes) {
        // The first IR version left attributes without a type, which writing them afresh supplies.
        const bool lacksType = irVersion < 2 && !attribute.value.isNone();
        encodeAttribute(lacksType ? Attribute{attribute.name, attribute.value} : attribute, *proto.add_attribute(),
                        emptyTensor, [](GraphId, onnx::GraphProto& graph) { graph.set_name("g"); });
    }
}

OpsetMap opsetMap(const std::vector<Opset>& opsets) {
    OpsetMap versions;
    for (const Opset& opset : opsets) {
        versions[canonicalDomain(opset.domain)] = static_cast<int>(opset.version);
    }
    return opsets.empty() ? OpsetMap{{"", 1}} : versions;
}

class OnnxChecker {
public:
    OnnxChecker(const Model& model, std::vector<Diagnostic>& problems, Progress& progress)
        : model_(model), problems_(problems), progress_(progress), irVersion_(irVersion(model)),
          modelOpsets_(opsetMap(model.opsets)), keepsBadOrder_(isUnsortedOriginal(model)) {
        context_.set_ir_version(static_cast<int>(irVersion_));
    }

    void check() {
        checkHeader();
        checkSparseTensors();
        const GraphId main = mainGraph(model_);
        std::set<std::array<std::string, 3>> functions;
        for (const GraphId id : model_.topLevelGraphs()) {
            const Graph& graph = model_[id];
            inFunction_ = id != main;
            context_.set_opset_imports(graph.opsets.empty() ? modelOpsets_ : opsetMap(graph.opsets));
            if (tagOf(graph.residue) == Tag::AbsentGraph && graph.nodes.empty()) {
                report({}, {}, "the model has functions, but no graph");
                continue;
            }
            if (!inFunction_) {
                checkInterface(id);
            } else if (onnx::FunctionProto rest; !graph.parent) {
                restore(graph.residue, Tag::Function, rest);
                if (!functions.insert({graph.domain, graph.name, rest.overload()}).second) {
                    report({}, {}, "the function '{}' is defined twice", graph.name);
                }
            }
            checkGraph(id);
        }
        checkRecursion();
    }

private:
    template <typename... Arguments>
    Diagnostic& report(NodeId node, ValueId value, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
        problems_.push_back({.message = printable(fmt::format(message, std::forward<Arguments>(arguments)...)),
                             .node = node,
                             .value = value});
        return problems_.back();
    }

    void checkHeader() {
        if (irVersion_ == 0) {
            report({}, {}, "the model does not say its IR version");
        } else if (irVersion_ > onnx::IR_VERSION) {
            report({}, {}, "IR version {} is newer than {}, the last that the checker knows", irVersion_,
                   static_cast<int>(onnx::IR_VERSION));
        }
        if (irVersion_ >= 3 && model_.opsets.empty()) {
            report({}, {}, "the model imports no opset; the file may be truncated");
        } else if (irVersion_ > 0 && irVersion_ < 3 && !model_.opsets.empty()) {
            report({}, {}, "a model of IR version {} cannot import opsets", irVersion_);
        }
        std::set<std::string_view> keys;
        for (const auto& [key, text] : model_.metadata) {
            if (!keys.insert(key).second) {
                report({}, {}, "the model's metadata has the key '{}' twice", key);
            }
        }
    }

    void checkSparseTensors() {
        const auto isAtHand = [](const Tensor& part) {
            return !part.isMissing() && storedByteCount(part) <= largestSparseToCheck;
        };
        forEachTensor(model_, [&](const Tensor& tensor, NodeId node, ValueId value) {
            try {
                const auto* sparse = std::get_if<SparseData>(&tensor.storage);
                if (sparse && isAtHand(*sparse->values) && isAtHand(*sparse->indices)) {
                    onnx::SparseTensorProto proto;
                    encodeTensor(tensor, proto, {});
                    tensor.loadedRange(0, 0);
                    onnx::checker::check_sparse_tensor(proto, context_);
                }
            } catch (const std::runtime_error& error) {
                report(node, value, "'{}': {}", value ? model_[value].name : "a sparse attribute", error.what());
            }
        });
    }

    void checkInterface(GraphId main) {
        const auto checkPort = [&](ValueId id, std::string_view role) {
            const Type type = id ? declaredType(model_[id]) : Type();
            const char* lacking = !type.isKnown()                                   ? "type"
                                  : type.isTensor() && type.dtype == DType::Unknown ? "element type"
                                  : type.isTensor() && !type.shape                  ? "rank"
                                                                                    : nullptr;
            if (id && lacking) {
                report({}, id, "the model's {} '{}' declares no {}", role, model_[id].name, lacking);
            }
        };
        for (const ValueId input : model_[main].inputs) {
            checkPort(input, "input");
        }
        // A printed graph may leave out what its model declares.
        for (const ValueId output :
             formatInfo(model_.format).holdsWeights ? model_[main].outputs : std::vector<ValueId>()) {
            checkPort(output, "output");
        }
        if (model_[main].outputs.empty()) {
            report({}, {}, "the model has no outputs").severity = Severity::Warning;
        }
    }

    /// Inputs and weights may hide an outer name, but results may not.
    void define(ValueId id) {
        const Value& value = model_[id];
        const auto has = [&](const Names& names) { return names.find(value.name) != nullptr; };
        const bool isRepeated = std::exchange(scopes_.back()[value.name], true);
        if (value.name.empty()) {
            if (originalName(value)) {
                report({}, id, "an input or weight of graph '{}' has no name", graphLabel(model_, value.graph));
            }
        } else if (isRepeated || (value.producer && std::any_of(scopes_.begin(), scopes_.end() - 1, has))) {
            report({}, id, "the name '{}' is defined more than once", value.name);
        }
    }

    void checkGraph(GraphId id) {
        const Graph& graph = model_[id];
        if (graph.name.empty() && tagOf(graph.residue) != Tag::Foreign) {
            report(graph.owner, {}, "the graph '{}' has no name", graphLabel(model_, id));
        }
        scopes_.emplace_back();
        std::ranges::for_each(graph.inputs, [&](ValueId input) { define(input); });
        for (const ValueId constant : graph.constants) {
            if (model_[constant].role == Value::Role::Constant) {
                checkInitializer(constant);
            }
        }
        checkNodes(graph);
        for (const ValueId output : graph.outputs) {
            if (output && model_[output].graph != id && model_[output].role != Value::Role::Undefined) {
                report(graph.owner, output, "graph '{}' returns the outer value '{}' without an Identity node",
                       graphLabel(model_, id), model_[output].name);
            }
        }
        scopes_.pop_back();
    }

    void checkInitializer(ValueId id) {
        define(id);
        if (irVersion_ > 0 && irVersion_ <= 3 && originalName(model_[id])) {
            report({}, id, "weight '{}' is not listed as an input, as IR version {} requires", model_[id].name,
                   irVersion_);
        }
    }

    void checkNodes(const Graph& graph) {
        Names nodeNames;
        std::unordered_set<NodeId> earlier;
        for (const NodeId id : graph.nodes) {
            progress_.throwIfCancelled();
            const Node& node = model_[id];
            checkNode(id);
            if (!node.name.empty() && std::exchange(nodeNames[node.name], true)) {
                report(id, {}, "two nodes are named '{}', which ONNX Runtime refuses", node.name).severity =
                    Severity::Warning;
            }
            if (keepsBadOrder_) {
                earlier.insert(id);
                checkOrder(id, earlier);
            }
            std::ranges::for_each(subgraphs(model_, id), [&](GraphId nested) { checkGraph(nested); });
            for (const ValueId output : node.outputs) {
                if (output) {
                    define(output);
                }
            }
        }
    }

    void checkOrder(NodeId id, const std::unordered_set<NodeId>& earlier) {
        for (const ValueId input : dependencies(model_, id)) {
            const Value& value = model_[input];
            if (value.producer && value.graph == model_[id].graph && !earlier.contains(value.producer)) {
                report(id, {}, "'{}' comes before the node that makes its input '{}'; a save after any edit sorts them",
                       nodeLabel(model_, id), value.name);
                return;
            }
        }
    }

    void checkNode(NodeId id) {
        const Node& node = model_[id];
        if (node.domain.empty() && inference::isRuntimeOperatorInDefaultDomain(node.op) &&
            !registeredSchema(node.op, "", effectiveOpset(model_, node.graph, ""))) {
            if (runtimeOperators_.insert(node.op).second) {
                report(id, {}, "{} is not in this opset of ONNX, and only ONNX Runtime runs it", node.op).severity =
                    Severity::Warning;
            }
            return;
        }
        try {
            outline(node, irVersion_, scratch_);
            onnx::checker::check_node(scratch_, context_, {});
            if (inFunction_) {
                onnx::checker::check_opset_compatibility(scratch_, context_, context_.get_opset_imports(),
                                                         modelOpsets_);
            }
        } catch (const std::runtime_error& error) {
            problems_.push_back(nodeProblem(model_, id, error.what()));
        }
        for (const Attribute& attribute : node.attributes) {
            if (!inFunction_ && !attribute.reference.empty()) {
                report(id, {}, "'{}' refers to the attribute '{}', but is in no function", nodeLabel(model_, id),
                       attribute.reference);
            }
        }
        if (model_.contains(node.callee) && (node.inputs.size() > model_[node.callee].inputs.size() ||
                                             node.outputs.size() > model_[node.callee].outputs.size())) {
            problems_.push_back(nodeProblem(model_, id, "has more inputs or outputs than the function it calls"));
        }
    }

    /// Takes away the functions that call nothing, again and again. Those that remain never return.
    void checkRecursion() {
        std::unordered_map<GraphId, std::set<NodeId>> calls;
        std::unordered_multimap<GraphId, std::pair<GraphId, NodeId>> callers;
        std::vector<GraphId> finished;
        const std::vector<GraphId> functions = model_.topLevelGraphs();
        for (const GraphId function : functions.size() > 1 ? functions : std::vector<GraphId>()) {
            for (const GraphId graph : graphTree(model_, function)) {
                for (const NodeId node : model_[graph].nodes) {
                    if (model_.contains(model_[node].callee)) {
                        calls[function].insert(node);
                        callers.insert({model_[node].callee, {function, node}});
                    }
                }
            }
            if (calls[function].empty()) {
                finished.push_back(function);
            }
        }
        for (std::size_t next = 0; next < finished.size(); ++next) {
            for (auto [entry, end] = callers.equal_range(finished[next]); entry != end; ++entry) {
                const auto [caller, node] = entry->second;
                if (calls[caller].erase(node); calls[caller].empty()) {
                    finished.push_back(caller);
                }
            }
        }
        for (const GraphId function : functions) {
            if (!calls[function].empty() && callers.contains(function)) {
                problems_.push_back(
                    nodeProblem(model_, *calls[function].begin(), "leads to a function that calls itself"));
            }
        }
    }

    const Model& model_;
    std::vector<Diagnostic>& problems_;
    Progress& progress_;
    std::int64_t irVersion_;
    OpsetMap modelOpsets_;
    bool keepsBadOrder_;
    bool inFunction_ = false;
    onnx::checker::CheckerContext context_;
    onnx::NodeProto scratch_;
    std::deque<Names> scopes_;
    /// Those that have been warned of.
    std::set<std::string> runtimeOperators_;
};

} // namespace

void checkOnnxRules(const Model& model, std::vector<Diagnostic>& problems, Progress& progress) {
    OnnxChecker(model, problems, progress).check();
}

} // namespace graphloupe
