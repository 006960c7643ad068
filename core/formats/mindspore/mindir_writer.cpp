#include "core/formats/data_file.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/losses.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/mindir_values.h"
#include "core/formats/ssa/printing.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/lookup.h"
#include "core/ir/unique_names.h"

namespace graphloupe::mindspore {
namespace {

/// Beyond this MindSpore itself keeps weights in files of their own.
constexpr std::uint64_t largestInlineWeights = std::uint64_t{1} << 30;
constexpr std::string_view functionPrefix = "PrimFunc_";

bool needsDataFile(const Model& model) {
    std::uint64_t total = 0;
    bool wasExternal = false;
    forEachTensor(model, [&](const Tensor& tensor, NodeId, ValueId) {
        const auto* stored = std::get_if<FileData>(&tensor.storage);
        const bool cameWithModel = model.format == formatNamed("mindir") && !tensor.residue.empty();
        wasExternal = wasExternal || (stored && cameWithModel && stored->file != model.file);
        total += tensor.isMissing() || tensor.dtype == DType::String ? 0 : storedByteCount(tensor);
    });
    return wasExternal || total > largestInlineWeights;
}

class MindIrWriter {
public:
    MindIrWriter(const Model& model, DataWriter writeWeight, DataWriter writeConstant)
        : model_(model), writeWeight_(std::move(writeWeight)), writeConstant_(std::move(writeConstant)) {}

    mindir::ModelProto write() {
        writeProperties();
        nameEverything();
        for (const GraphId graph : model_.graphs()) {
            writeGraph(graph, graph == model_.entry ? *proto_.mutable_graph() : *proto_.add_functions());
        }
        return std::move(proto_);
    }

private:
    void writeProperties() {
        const auto property = [&](std::string_view key) { return std::string(metadataValue(model_.properties, key)); };
        if (!fromResidue(model_.residue, proto_)) {
            proto_.set_ir_version("0.1.1");
            proto_.set_producer_name(std::string(ownProducer));
            proto_.set_little_endian(true);
            proto_.set_mind_ir_version(2);
        }
        for (const auto& [key, value] : model_.properties) {
            if (key == "producer_version") {
                proto_.set_producer_version(value);
            } else if (key == "model_version") {
                proto_.set_model_version(value);
            } else if (key == "producer_name" && proto_.producer_name() != ownProducer) {
                proto_.set_producer_name(value);
            }
        }
        if (property("doc_string") != proto_.doc_string()) {
            proto_.set_doc_string(property("doc_string"));
        }
        for (const auto& [key, value] : model_.metadata) {
            auto& entry = *proto_.add_user_info();
            entry.set_key(key);
            entry.set_value(value);
        }
    }

    void nameEverything() {
        for (const GraphId graph : model_.graphs()) {
            graphNames_[graph] = names_.claim(graphLabel(model_, graph));
        }
        valueNames_.resize(model_.valueLimit());
        for (ValueId id{0}; id.index < model_.valueLimit(); ++id.index) {
            const Value& value = model_[id];
            if (!model_.contains(id) || !model_.contains(value.graph)) {
                continue;
            }
            const bool isGraph = value.constant && value.constant->is(Datum::Kind::Graph);
            const std::string prefix = proto_.producer_name() == ownProducer ? graphNames_[value.graph] + ':' : "";
            valueNames_[id.index] = isGraph ? graphNames_[value.constant->graph()]
                                            : names_.claim(prefix + (value.name.empty() ? "constant" : value.name));
        }
    }

    void writeGraph(GraphId id, mindir::GraphProto& proto) {
        const Graph& graph = model_[id];
        fromResidue(graph.residue, proto);
        proto.set_name(graphNames_[id]);
        for (const Attribute& flag : graph.attributes) {
            encodeAttribute(flag, *proto.add_attribute(), writeInline);
        }
        for (const ValueId input : graph.inputs) {
            writeValueInfo(input, *proto.add_input());
        }
        for (const ValueId constant : graph.constants) {
            writeConstant(constant, proto);
        }
        for (const NodeId node : printingOrder(model_, id)) {
            mindir::NodeProto written = nodeProto(model_[node], proto);
            *proto.add_node() = std::move(written);
        }
        for (const ValueId output : graph.outputs) {
            if (output) {
                writeValueInfo(output, *proto.add_output());
            }
        }
    }

    void writeValueInfo(ValueId id, mindir::ValueInfoProto& proto) const {
        fromResidue(model_[id].residue, proto);
        proto.set_name(valueNames_[id.index]);
        encodeType(model_[id].type, proto);
    }

    void writeConstant(ValueId id, mindir::GraphProto& graph) const {
        const Value& value = model_[id];
        if (value.role != Value::Role::Constant || value.constant->is(Datum::Kind::Graph) ||
            value.residue == mapParameterMark) {
            return;
        }
        if (value.graph == model_.entry && !value.name.empty() && value.constant->isTensor()) {
            mindir::TensorProto& parameter = *graph.add_parameter();
            encodeTensor(value.constant->tensor(), parameter, writeWeight_);
            parameter.set_name(valueNames_[id.index]);
            parameter.set_ref_key(parameterName(model_, id));
        } else if (!value.uses.empty()) {
            addLiteral(*value.constant, valueNames_[id.index], graph).set_name(value.name);
        }
    }

    mindir::NodeProto& addLiteral(const Datum& literal, const std::string& name, mindir::GraphProto& graph) const {
        mindir::NodeProto& node = *graph.add_node();
        node.add_output(name);
        node.set_op_type("Constant");
        node.set_doc_string(std::string(literalMark));
        encodeAttribute({"value", literal}, *node.add_attribute(), writeConstant_);
        return node;
    }

    mindir::NodeProto nodeProto(const Node& node, mindir::GraphProto& graph) {
        mindir::NodeResidue residue;
        fromResidue(node.residue, residue);
        mindir::NodeProto proto = residue.node();
        for (const ValueId input : node.inputs) {
            proto.add_input(input ? valueNames_[input.index] : addLiteral({}, names_.claim("none"), graph).output(0));
        }
        const ValueId result = node.outputs.empty() ? ValueId() : node.outputs[0];
        proto.add_output(result ? valueNames_[result.index] : names_.claim("unused"));
        proto.set_name(node.name);
        if (const std::string name = fullName(node); !name.empty()) {
            proto.set_domain(name);
        }
        writeResultType(node, result ? model_[result].type : Type(), proto);
        writeCallee(node, residue, proto);
        return proto;
    }

    static void writeResultType(const Node& node, const Type& type, mindir::NodeProto& proto) {
        const Datum* constant = node.op == "Constant" ? node.attribute("value") : nullptr;
        const Type held = !proto.attribute().empty() ? decodeType(proto.attribute(0))
                          : constant                 ? constant->type()
                                                     : Type();
        if (held != type) {
            proto.clear_attribute();
            encodeType(type, *proto.add_attribute());
        }
    }

    void writeCallee(const Node& node, mindir::NodeResidue& residue, mindir::NodeProto& proto) {
        const Datum* missing = node.op == callOperator ? node.attribute(missingCalleeAttribute) : nullptr;
        std::optional<std::string> target;
        if (node.op == callOperator && (node.callee || missing)) {
            target = node.callee ? graphNames_[node.callee] : missing->text();
        } else if (node.op == callOperator && !proto.input().empty()) {
            target = proto.input(0);
            proto.mutable_input()->erase(proto.input().begin());
        } else if (isPythonObject(node.op)) {
            target = node.op;
        } else if (node.op != "Constant" && (proto_.ir_version() != "0.1.0" || node.op.starts_with(referencePrefix))) {
            proto.set_op_type(std::string(referencePrefix) + tableEntry(node, std::move(*residue.mutable_primitive())));
            return;
        }
        proto.set_op_type(target ? std::string(referencePrefix) + *target : node.op);
        for (const Attribute& attribute : node.attributes) {
            if (&attribute.value != missing) {
                encodeAttribute(attribute, *proto.add_attribute(), writeConstant_);
            }
        }
    }

    /// Nodes go on sharing an entry unless an edit has made them differ.
    std::string tableEntry(const Node& node, mindir::PrimitiveProto primitive) {
        const bool isFunction = node.op.starts_with(functionPrefix);
        primitive.set_op_type(node.op.substr(isFunction ? functionPrefix.size() : 0));
        if (isFunction || primitive.has_prim_type()) {
            primitive.set_prim_type(isFunction ? mindir::PrimitiveProto::PRIMITIVE_FUNCTION
                                               : mindir::PrimitiveProto::PRIMITIVE);
        }
        if (const std::string_view instance = metadataValue(node.metadata, instanceNameKey); !instance.empty()) {
            primitive.set_instance_name(std::string(instance));
        }
        for (const Attribute& attribute : node.attributes) {
            encodeAttribute(attribute, *primitive.add_attribute(), writeInline);
        }
        std::string& name = primitiveNames_[primitive.SerializeAsString()];
        if (name.empty()) {
            name =
                names_.claim(primitive.has_name() ? primitive.name()
                                                  : fmt::format("{}:{}", primitive.op_type(), primitiveNames_.size()));
            primitive.set_name(name);
            *proto_.add_primitives() = std::move(primitive);
        }
        return name;
    }

    const Model& model_;
    DataWriter writeWeight_;
    DataWriter writeConstant_;
    mindir::ModelProto proto_;
    UniqueNames names_;
    std::unordered_map<GraphId, std::string> graphNames_;
    std::vector<std::string> valueNames_;
    /// By the entries' bytes.
    std::unordered_map<std::string, std::string> primitiveNames_;
};

} // namespace

std::vector<std::filesystem::path> saveMindIr(const Model& model, const SaveTarget& target, Format /*format*/,
                                              Progress& progress) {
    BlobTable blobs;
    const DataWriter writeToken = [&](const Tensor& tensor, mindir::TensorProto& proto) {
        if (storedByteCount(tensor) > smallTensorBytes) {
            proto.set_raw_data(blobs.add(tensor));
        } else {
            writeInline(tensor, proto);
        }
    };
    std::optional<DataFile> data;
    std::vector<mindir::TensorProto*> written;
    const DataWriter writeExternal = [&](const Tensor& tensor, mindir::TensorProto& proto) {
        if (!data) {
            // The first byte of the header says that the file is little-endian.
            data.emplace(target).append(
                Tensor::fromBytes(DType::UInt8, {64}, Bytes::fromString('\1' + std::string(63, '\0'))), progress);
        }
        proto.clear_raw_data();
        written.push_back(&proto);
        proto.mutable_external_data()->set_offset(static_cast<std::int64_t>(data->append(tensor, progress)));
        proto.mutable_external_data()->set_length(static_cast<std::int64_t>(storedByteCount(tensor)));
    };
    const mindir::ModelProto proto =
        MindIrWriter(model, needsDataFile(model) ? writeExternal : writeToken, writeToken).write();
    const auto writeModel = [&](AtomicFile& file) {
        writeWithBlobs(
            serializeMessage(proto), routesToMindIrWeights(), blobs, [&](std::string_view bytes) { file.write(bytes); },
            progress);
    };
    if (!data) {
        AtomicFile file(target.path);
        writeModel(file);
        file.commit();
        return {};
    }
    return data->commitWith(
        [&](const std::string& location, AtomicFile& file) {
            for (mindir::TensorProto* tensor : written) {
                tensor->mutable_external_data()->set_location(location);
            }
            writeModel(file);
        },
        progress);
}

std::vector<std::string> lossesInMindIr(const Model& model, Format /*format*/) {
    std::vector<std::string> losses = commonLosses(model, [](const Attribute& constant) {
        mindir::AttributeProto proto;
        encodeAttribute(constant, proto, writeInline);
        return ValueDecoder().value(proto) == constant.value;
    });
    if (model.format != formatNamed("mindir")) {
        losses.emplace_back("MindIR has no place for the dump's comments: source locations, node annotations and the "
                            "marks of a failed compilation.");
    }
    const auto hasDefault = [&](ValueId input) { return model[input].constant.has_value(); };
    if (std::ranges::any_of(model[model.entry].inputs, hasDefault)) {
        losses.emplace_back("MindIR has no default values for inputs.");
    }
    return losses;
}

} // namespace graphloupe::mindspore
