#include "core/formats/onnx/model_decoder.h"

#include "core/base/error.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/formats/onnx/metadata.h"
#include "core/formats/onnx/model_encoder.h"
#include "core/formats/onnx/node_stream.h"
#include "core/formats/onnx/residue.h"
#include "core/formats/onnx/training_info.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

/// The names that one graph defines. Keys point into the model's values, which do not move.
struct Scope {
    struct Binding {
        ValueId value;
        /// Its node is further down.
        bool pending = false;
    };

    GraphId graph;
    Scope* outer = nullptr;
    FlatMap<std::string_view, Binding> names;
    // In a huge graph each search of `names` waits for memory, and these two spare most searches.
    /// Those of the nodes' results, in their order, and how many of them have been defined.
    std::vector<Binding*> results;
    std::size_t definedResults = 0;
    /// Some of the latest results, by the hash of their name.
    std::array<const Binding*, 128> recent{};

    const Binding*& recentLike(std::string_view name) {
        return recent[std::hash<std::string_view>()(name) % recent.size()];
    }

    /// The nearest definition above the use, or else the nearest one below it.
    const Binding* find(std::string_view name) const {
        const Binding* later = nullptr;
        for (const Scope* scope = this; scope; scope = scope->outer) {
            if (const Binding* found = scope->names.find(name)) {
                if (!found->pending) {
                    return found;
                }
                later = later ? later : found;
            }
        }
        return later;
    }
};

class ModelDecoder {
public:
    ModelDecoder(Model& model, TensorDecoder& tensors, const SpanTable& spans, Progress& progress)
        : model_(model), tensors_(tensors), spans_(spans), progress_(progress) {}

    void decode(onnx::ModelProto& proto, std::span<const std::string_view> mainNodes) {
        takeDescription(proto, model_);
        const GraphId main = model_.addGraph({});
        std::vector<GraphId> functions;
        for (const onnx::FunctionProto& function : proto.functions()) {
            functions.push_back(model_.addGraph({}));
            callees_.try_emplace({function.domain(), function.name(), function.overload()}, functions.back());
        }
        if (proto.has_graph()) {
            decodeGraph(*proto.mutable_graph(), main, nullptr, mainNodes);
        } else {
            model_.edit(main).residue = makeResidue(Tag::AbsentGraph, proto.graph());
            model_.entry = functions.front();
        }
        for (int i = 0; i < proto.functions_size(); ++i) {
            decodeFunction(*proto.mutable_functions(i), functions[i]);
        }
        model_.annex = takeTrainingInfo(proto, model_, tensors_);
        proto.clear_graph();
        proto.clear_functions();
        model_.residue = makeResidue(Tag::Model, proto);
        for (ValueId id{0}; id.index < model_.valueLimit(); ++id.index) {
            model_.edit(id).residue = valueResidue(model_[id]);
        }
        if (unsorted_) {
            setUnsortedDigest(model_, contentDigest(model_));
        }
    }

private:
    SourceSpan spanOf(const void* message) const {
        const SourceSpan* found = spans_.find(message);
        return found ? *found : SourceSpan();
    }

    void bind(Scope& scope, ValueId value) { scope.names[model_[value].name] = {value}; }

    /// A name that nothing defines becomes an undefined value of the outermost graph.
    ValueId use(Scope& scope, const std::string& name) {
        if (const Scope::Binding* recent = scope.recentLike(name); recent && model_[recent->value].name == name) {
            return recent->value;
        }
        if (const Scope::Binding* binding = scope.find(name)) {
            unsorted_ = unsorted_ || binding->pending;
            return binding->value;
        }
        Scope* outermost = &scope;
        while (outermost->outer) {
            outermost = outermost->outer;
        }
        const ValueId value = model_.addUndefined(outermost->graph, name);
        bind(*outermost, value);
        return value;
    }

    /// The first declaration that says anything counts.
    void declare(ValueId id, const onnx::ValueInfoProto& info, const Scope& scope) {
        Value& value = model_.edit(id);
        if (!value.type.isKnown() && value.graph == scope.graph) {
            value.type = typeFromProto(info.type());
        }
        if (value.span.line == 0) {
            value.span = spanOf(&info);
        }
    }

    void declareAll(Repeated<onnx::ValueInfoProto>& infos, const Scope& scope) {
        for (onnx::ValueInfoProto& info : infos) {
            const Scope::Binding* binding = scope.find(info.name());
            if (binding) {
                declare(binding->value, info, scope);
            }
            if (info.has_name()) {
                info.mutable_name()->insert(0, 1, binding ? namesAValue : namesNothing);
            }
        }
    }

    /// `named` is the message itself, or a sparse tensor's values.
    template <typename Message>
    void addInitializer(Message& proto, onnx::TensorProto& named, Scope& scope) {
        const std::string name = named.name();
        if (!name.empty()) {
            named.clear_name();
        }
        Datum data = Datum::ofTensor(tensors_.decode(proto));
        const Scope::Binding* found = scope.names.find(name);
        if (found && !model_[found->value].constant) {
            model_.defineAsConstant(found->value, scope.graph, std::move(data));
            return;
        }
        const ValueId value = model_.addConstant(scope.graph, name, std::move(data));
        model_.edit(value).span = spanOf(&proto);
        bind(scope, value);
    }

    void decodeGraph(onnx::GraphProto& proto, GraphId id, Scope* outer,
                     std::span<const std::string_view> unparsedNodes = {}) {
        Scope scope{id, outer};
        for (const onnx::ValueInfoProto& input : proto.input()) {
            const ValueId value = model_.addInput(id, input.name());
            declare(value, input, scope);
            bind(scope, value);
        }
        for (onnx::TensorProto& initializer : *proto.mutable_initializer()) {
            addInitializer(initializer, initializer, scope);
        }
        for (onnx::SparseTensorProto& initializer : *proto.mutable_sparse_initializer()) {
            addInitializer(initializer, *initializer.mutable_values(), scope);
        }
        proto.clear_initializer();
        proto.clear_sparse_initializer();
        if (unparsedNodes.empty()) {
            decodeNodes(*proto.mutable_node(), scope);
        } else {
            decodeNodes(unparsedNodes, scope);
        }
        for (const onnx::ValueInfoProto& output : proto.output()) {
            model_.addOutput(id, use(scope, output.name()));
            declare(model_[id].outputs.back(), output, scope);
        }
        finishGraph(proto, scope, Tag::Graph);
    }

    void decodeFunction(onnx::FunctionProto& proto, GraphId id) {
        Scope scope{id};
        for (const std::string& input : proto.input()) {
            bind(scope, model_.addInput(id, input));
        }
        for (const std::string& name : proto.attribute()) {
            model_.edit(id).attributes.push_back({name});
        }
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute_proto()) {
            Attribute decoded = decodeAttribute(attribute, tensors_, [&](onnx::GraphProto& graph) {
                const GraphId body = model_.addGraph({.parent = id});
                decodeGraph(graph, body, nullptr);
                return body;
            });
            model_.edit(id).attributes.push_back(std::move(decoded));
        }
        decodeNodes(*proto.mutable_node(), scope);
        for (const std::string& output : proto.output()) {
            model_.addOutput(id, use(scope, output));
        }
        proto.clear_input();
        proto.clear_output();
        proto.clear_attribute();
        proto.clear_attribute_proto();
        finishGraph(proto, scope, Tag::Function);
    }

    template <typename Message>
    void finishGraph(Message& proto, const Scope& scope, Tag tag) {
        declareAll(*proto.mutable_value_info(), scope);
        Graph& graph = model_.edit(scope.graph);
        takeDescription(proto, graph);
        graph.span = spanOf(&proto);
        graph.residue = makeResidue(tag, proto);
    }

    /// All results come first, since a node may use one from further down.
    std::vector<ValueId> announceResults(const auto& names, Scope& scope) {
        std::vector<ValueId> results;
        for (const std::string_view name : names) {
            results.push_back(name.empty() ? ValueId() : model_.addUndefined(scope.graph, std::string(name)));
            if (!name.empty()) {
                scope.results.push_back(&scope.names.emplace(model_[results.back()].name, {results.back(), true}));
            }
        }
        return results;
    }

    void decodeNodes(Repeated<onnx::NodeProto>& nodes, Scope& scope) {
        std::vector<std::vector<ValueId>> results;
        for (const onnx::NodeProto& node : nodes) {
            results.push_back(announceResults(node.output(), scope));
        }
        for (int i = 0; i < nodes.size(); ++i) {
            decodeNode(nodes[i], std::move(results[i]), scope);
        }
        nodes.Clear();
    }

    void decodeNodes(std::span<const std::string_view> nodes, Scope& scope) {
        std::vector<std::vector<ValueId>> results;
        results.reserve(nodes.size());
        for (const std::string_view node : nodes) {
            results.push_back(announceResults(outputNames(node), scope));
        }
        onnx::NodeProto proto;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            parseNode(nodes[i], proto);
            decodeNode(proto, std::move(results[i]), scope);
        }
    }

    void decodeNode(onnx::NodeProto& proto, std::vector<ValueId> results, Scope& scope) {
        progress_.throwIfCancelled();
        Node node{.span = spanOf(&proto), .outputs = std::move(results)};
        takeDescription(proto, node);
        if (!callees_.empty()) {
            const auto callee = callees_.find({node.domain, node.op, proto.overload()});
            node.callee = callee == callees_.end() ? GraphId() : callee->second;
        }
        node.inputs.reserve(proto.input_size());
        for (const std::string& name : proto.input()) {
            node.inputs.push_back(name.empty() ? ValueId() : use(scope, name));
        }
        const NodeId id = model_.addNode(scope.graph, std::move(node));
        decodeAttributes(proto, id, scope);
        for (const ValueId result : model_[id].outputs) {
            if (result) {
                model_.edit(result).span = model_[id].span;
                Scope::Binding* binding = scope.results[scope.definedResults++];
                *binding = {result};
                scope.recentLike(model_[result].name) = binding;
            }
        }
        proto.clear_input();
        proto.clear_output();
        proto.clear_attribute();
        if (proto.ByteSizeLong() > 0) {
            model_.edit(id).residue = makeResidue(Tag::Node, proto);
        }
    }

    void decodeAttributes(onnx::NodeProto& proto, NodeId id, Scope& scope) {
        const auto decodeNested = [&](onnx::GraphProto& graph) {
            const GraphId nested = model_.addGraph({.owner = id, .parent = scope.graph});
            decodeGraph(graph, nested, &scope);
            return nested;
        };
        model_.edit(id).attributes.reserve(proto.attribute_size());
        for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
            Attribute decoded = decodeAttribute(attribute, tensors_, std::ref(decodeNested));
            model_.edit(id).attributes.push_back(std::move(decoded));
        }
    }

    Model& model_;
    TensorDecoder& tensors_;
    const SpanTable& spans_;
    Progress& progress_;
    /// By domain, name and overload.
    std::map<std::array<std::string, 3>, GraphId> callees_;
    bool unsorted_ = false;
};

} // namespace

void decodeModel(onnx::ModelProto& proto, Model& model, TensorDecoder& tensors, const SpanTable& spans,
                 Progress& progress, std::span<const std::string_view> mainNodes) {
    if (!proto.has_graph() && proto.functions().empty()) {
        fail("it begins like an ONNX model but holds no graph, so it may be truncated");
    }
    ModelDecoder(model, tensors, spans, progress).decode(proto, mainNodes);
}

} // namespace graphloupe::onnx_format

namespace graphloupe {

Model modelFromProto(onnx::ModelProto proto, std::span<const Tensor> heldBack) {
    Model model;
    onnx_format::TensorDecoder tensors({}, nullptr, heldBack);
    onnx_format::decodeModel(proto, model, tensors, {}, Progress::unwatched());
    return model;
}

} // namespace graphloupe
