#include "core/formats/onnx/model_encoder.h"

#include "core/base/error.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/formats/onnx/metadata.h"
#include "core/formats/onnx/residue.h"
#include "core/formats/onnx/training_info.h"
#include "core/formats/onnx/value_infos.h"
#include "core/ir/traversal.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

enum class Order : std::uint8_t { Valid, AsRead };

class ModelEncoder {
public:
    ModelEncoder(const Model& model, TensorPlacer placer, Order order, Progress& progress)
        : model_(model), placer_(std::move(placer)), order_(order), progress_(progress), values_(model, {}) {}

    ModelEncoder(const Model& model, const ProtoOptions& options)
        : model_(model), placer_(options.heldBack ? holdBackIn(*options.heldBack) : TensorPlacer()),
          bindings_(options.bindings), progress_(Progress::unwatched()), values_(model, options.nameOf) {}

    void encode(onnx::ModelProto& proto) {
        const GraphId main = mainGraph(model_);
        restore(model_.residue, Tag::Model, proto);
        putDescription(model_, proto);
        putTrainingInfo(model_.annex, placer_, [&](std::string& name) { values_.rename(main, name); }, proto);
        if (tagOf(model_[main].residue) != Tag::AbsentGraph || !model_[main].nodes.empty()) {
            encode(main, *proto.mutable_graph());
        }
        for (const GraphId graph : model_.topLevelGraphs()) {
            if (graph != main && !model_[graph].parent) {
                encode(graph, *proto.add_functions());
            }
        }
    }

    void encode(GraphId id, onnx::GraphProto& proto) {
        restore(model_[id].residue, Tag::Graph, proto);
        putDescription(model_[id], proto);
        values_.update(id, proto);
        for (const ValueId constant : model_[id].constants) {
            addInitializer(constant, proto);
        }
        addNodes(id, proto);
    }

    void encode(GraphId id, onnx::FunctionProto& proto) {
        Graph description{.name = model_[id].name,
                          .domain = model_[id].domain,
                          .opsets = model_[id].opsets,
                          .metadata = model_[id].metadata};
        if (!restore(model_[id].residue, Tag::Function, proto) && description.opsets.empty()) {
            description.opsets = model_.opsets;
        }
        putDescription(description, proto);
        values_.update(id, proto);
        for (const Attribute& attribute : model_[id].attributes) {
            if (attribute.value.isNone() && attribute.residue.empty()) {
                proto.add_attribute(attribute.name);
            } else {
                encode(attribute, *proto.add_attribute_proto());
            }
        }
        // A function has no initializers.
        for (const ValueId constant : model_[id].constants) {
            if (model_[constant].role == Value::Role::Constant) {
                const Datum data = Datum::ofTensor(asTensor(*model_[constant].constant));
                encode(Node{.op = "Constant", .attributes = {{"value", data}}, .outputs = {constant}},
                       *proto.add_node());
            }
        }
        addNodes(id, proto);
    }

    void encode(const Node& node, onnx::NodeProto& proto) {
        restore(node.residue, Tag::Node, proto);
        putDescription(node, proto);
        values_.update(node, proto);
        for (const Attribute& attribute : node.attributes) {
            if (!bindings_ || attribute.reference.empty()) {
                encode(attribute, *proto.add_attribute());
                continue;
            }
            const auto bound = std::ranges::find(*bindings_, attribute.reference, &Attribute::name);
            if (bound != bindings_->end() && !bound->value.isNone()) {
                encode(Attribute{attribute.name, bound->value}, *proto.add_attribute());
            }
        }
    }

private:
    void encode(const Attribute& attribute, onnx::AttributeProto& proto) {
        encodeAttribute(attribute, proto, placer_, [this](GraphId graph, auto& message) { encode(graph, message); });
    }

    void addInitializer(ValueId id, onnx::GraphProto& proto) {
        const Tensor tensor = asTensor(*model_[id].constant);
        onnx::TensorProto* named = nullptr;
        if (std::holds_alternative<SparseData>(tensor.storage)) {
            onnx::SparseTensorProto& sparse = *proto.add_sparse_initializer();
            encodeTensor(tensor, sparse, placer_);
            named = sparse.mutable_values();
        } else {
            named = proto.add_initializer();
            encodeTensor(tensor, *named, placer_);
        }
        if (const std::string name = values_.nameOf(id); !name.empty()) {
            named->set_name(name);
        }
    }

    template <typename Message>
    void addNodes(GraphId graph, Message& proto) {
        const NodeOrder order = order_ == Order::Valid ? executionOrder(model_, graph) : NodeOrder{model_[graph].nodes};
        for (const auto* nodes : {&order.sorted, &order.cyclic}) {
            for (const NodeId node : *nodes) {
                progress_.throwIfCancelled();
                encode(model_[node], *proto.add_node());
            }
        }
    }

    const Model& model_;
    TensorPlacer placer_;
    const std::vector<Attribute>* bindings_ = nullptr;
    Order order_ = Order::Valid;
    Progress& progress_;
    ValueInfoWriter values_;
};

} // namespace

void encodeModel(const Model& model, onnx::ModelProto& proto, const TensorPlacer& placer, Progress& progress) {
    ModelEncoder(model, placer, isUnsortedOriginal(model) ? Order::AsRead : Order::Valid, progress).encode(proto);
}

bool isUnsortedOriginal(const Model& model) {
    try {
        return unsortedDigest(model) != 0 && unsortedDigest(model) == contentDigest(model);
    } catch (const Error&) {
        // Only an edit makes a model that cannot be written.
        return false;
    }
}

std::uint64_t contentDigest(const Model& model) {
    const std::hash<std::string_view> hash;
    const auto summarise = [&](const Tensor& tensor, onnx::TensorProto& message) {
        if (const auto* stored = std::get_if<FileData>(&tensor.storage)) {
            message.add_uint64_data(stored->offset);
        } else if (!tensor.isMissing()) {
            streamTensor(tensor, [&](std::string_view bytes) { message.add_uint64_data(hash(bytes)); });
        }
        return true;
    };
    onnx::ModelProto proto;
    ModelEncoder(model, summarise, Order::AsRead, Progress::unwatched()).encode(proto);
    return hash(proto.SerializeAsString()) | 1;
}

} // namespace graphloupe::onnx_format

namespace graphloupe {

onnx::NodeProto nodeToProto(const Model& model, const Node& node, const ProtoOptions& options) {
    onnx::NodeProto proto;
    onnx_format::ModelEncoder(model, options).encode(node, proto);
    return proto;
}

onnx::FunctionProto functionToProto(const Model& model, GraphId function, const ProtoOptions& options) {
    onnx::FunctionProto proto;
    onnx_format::ModelEncoder(model, options).encode(function, proto);
    return proto;
}

onnx::ModelProto modelToProto(const Model& model, const ProtoOptions& options) {
    onnx::ModelProto proto;
    onnx_format::ModelEncoder(model, options).encode(proto);
    return proto;
}

GraphId mainGraph(const Model& model) {
    const auto isMain = [&](GraphId id) {
        const Graph& graph = model[id];
        return !graph.parent && graph.domain.empty() && onnx_format::tagOf(graph.residue) != onnx_format::Tag::Function;
    };
    if (isMain(model.entry)) {
        return model.entry;
    }
    const std::vector<GraphId> graphs = model.topLevelGraphs();
    const auto found = std::ranges::find_if(graphs, isMain);
    return found == graphs.end() ? model.entry : *found;
}

} // namespace graphloupe
