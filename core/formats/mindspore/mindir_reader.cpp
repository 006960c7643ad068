#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/foreign_files.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/mindspore/mindir_values.h"
#include "core/formats/mindspore/text_types.h"

namespace graphloupe::mindspore {
namespace {

/// Passes the tag and length of a delimited field, if that is next.
bool enterField(Scanner& bytes, char tag) {
    if (!bytes.accept(tag)) {
        return false;
    }
    bytes.takeWhile([](char c) { return (c & 0x80) != 0; });
    bytes.advance();
    return true;
}

/// MindInsight's schema has the graph in field 4, and in it nodes whose inputs are messages.
bool isMindInsightGraph(std::string_view start) {
    Scanner bytes(start);
    if (bytes.accept('\x08')) {
        bytes.advance();
        if (!enterField(bytes, '\x22')) {
            return false;
        }
    }
    return enterField(bytes, '\n') && enterField(bytes, '\n') && bytes.peek() == '\n' &&
           start.find('\x1A') != start.npos && start.find("Default") != start.npos;
}

/// Empty unless it is one of MindIR's relatives.
std::string whyRefused(const ByteSource& source) {
    const Bytes start = source.read(0, 4096);
    for (const std::string_view magic : {"\xD8\x5E\x3A\x7F", "\xD9\x5E\x3A\x7F", "\xDA\x5E\x3A\x7F"}) {
        if (start.view().starts_with(magic)) {
            return "it is an encrypted MindSpore file; export it without a key";
        }
    }
    if (isCheckpoint(source)) {
        return holdsOnlyWeights("a MindSpore checkpoint");
    }
    return isMindInsightGraph(start.view()) ? "it is a graph for MindInsight (.pb), which Graphloupe does not read; "
                                              "open the .ir dump or a MindIR export"
                                            : "";
}

class MindIrReader {
public:
    MindIrReader(mindir::ModelProto& proto, ValueDecoder decoder)
        : proto_(proto), decoder_(std::move(decoder)), isOurs_(proto.producer_name() == ownProducer) {}

    Model read(Progress& progress) {
        model_.format = formatNamed("mindir");
        std::vector<mindir::GraphProto*> graphs{proto_.mutable_graph()};
        graphs.insert(graphs.end(), proto_.mutable_functions()->pointer_begin(),
                      proto_.mutable_functions()->pointer_end());
        for (const mindir::PrimitiveProto& primitive : proto_.primitives()) {
            primitives_[primitive.name()] = &primitive;
        }
        // Names are shared by the whole model, and may be used before the graph that defines them.
        for (mindir::GraphProto* graph : graphs) {
            declare(*graph);
        }
        for (const GraphId graph : model_.graphs()) {
            progress.report(graph.index, static_cast<double>(graphs.size()));
            define(graph, *graphs[graph.index]);
        }
        deriveNesting(model_);
        readProperties();
        return std::move(model_);
    }

private:
    void declare(mindir::GraphProto& proto) {
        const GraphId graph = model_.addGraph({.name = proto.name()});
        graphs_.emplace(proto.name(), graph);
        for (const mindir::ValueInfoProto& input : proto.input()) {
            const ValueId id = declareValue(graph, input.name());
            model_.defineAsInput(id, graph);
            model_.edit(id).type = decodeType(input);
            model_.edit(id).residue = toResidue(input);
        }
        for (mindir::TensorProto& parameter : *proto.mutable_parameter()) {
            const ValueId id = declareValue(graph, parameter.name());
            const std::string key = parameter.has_ref_key() ? parameter.ref_key() : parameterName(model_, id);
            const Datum weight = Datum::ofTensor(decoder_.tensor(std::move(parameter)));
            model_.defineAsConstant(id, graph, weight);
            model_.edit(id).type = referenceType(weight.type(), key);
            if (const auto* missing = std::get_if<MissingData>(&weight.tensor().storage); missing && !isOurs_) {
                warn({.message = fmt::format("the weight '{}' cannot be read: {}", printable(key), missing->reason),
                      .value = id});
            }
        }
        for (const auto& table : proto.map_parameter()) {
            const ValueId id = declareValue(graph, table.name());
            model_.defineAsConstant(id, graph, Datum::ofSymbol(std::string(mapParameterMark)));
            model_.edit(id).residue = mapParameterMark;
        }
        for (const mindir::NodeProto& node : proto.node()) {
            results_.push_back(declareValue(graph, node.output().empty() ? node.name() : node.output(0)));
        }
    }

    ValueId declareValue(GraphId graph, const std::string& name) {
        const std::string prefix = model_[graph].name + ':';
        return values_[name] =
                   model_.addUndefined(graph, isOurs_ && name.starts_with(prefix) ? name.substr(prefix.size()) : name);
    }

    void define(GraphId graph, mindir::GraphProto& proto) {
        for (mindir::NodeProto& node : *proto.mutable_node()) {
            defineNode(graph, node, results_[nextResult_++]);
        }
        for (const mindir::ValueInfoProto& output : proto.output()) {
            // Release 1.1 names its one output after nothing.
            const bool isLastNode = proto.output_size() == 1 && !values_.contains(output.name()) &&
                                    !graphs_.contains(output.name()) && proto_.ir_version() == "0.1.0" &&
                                    !proto.node().empty();
            const ValueId value = isLastNode ? results_[nextResult_ - 1] : operand(graph, output.name());
            model_.addOutput(graph, value);
            if (!model_[value].type.isKnown()) {
                model_.edit(value).type = decodeType(output);
            }
        }
        for (const mindir::AttributeProto& flag : proto.attribute()) {
            model_.edit(graph).attributes.push_back(decoder_.attribute(flag));
        }
        proto.clear_node();
        proto.clear_parameter();
        proto.clear_input();
        proto.clear_output();
        proto.clear_attribute();
        model_.edit(graph).residue = toResidue(proto);
    }

    void defineNode(GraphId graph, mindir::NodeProto& proto, ValueId result) {
        Node node{.name = proto.name()};
        mindir::NodeResidue residue;
        readCallee(graph, proto.op_type(), node, residue);
        for (const std::string& input : proto.input()) {
            node.inputs.push_back(operand(graph, input));
        }
        std::optional<mindir::AttributeProto> typeAttribute;
        for (mindir::AttributeProto& attribute : *proto.mutable_attribute()) {
            if (isTypeAttribute(attribute)) {
                typeAttribute = std::move(attribute);
            } else {
                node.attributes.push_back(decoder_.attribute(std::move(attribute)));
            }
        }
        const Datum* constant = node.op == "Constant" ? node.attribute("value") : nullptr;
        model_.edit(result).type = typeAttribute ? decodeType(*typeAttribute) : constant ? constant->type() : Type();
        if (constant && proto.doc_string() == literalMark) {
            model_.defineAsConstant(result, graph, *constant);
            model_.edit(result).name = node.name;
            return;
        }
        setFullName(node, proto.domain());
        proto.clear_input();
        proto.clear_output();
        proto.clear_name();
        proto.clear_domain();
        proto.clear_attribute();
        if (typeAttribute) {
            *proto.add_attribute() = std::move(*typeAttribute);
        }
        *residue.mutable_node() = std::move(proto);
        node.residue = toResidue(residue);
        node.outputs = {result};
        model_.addNode(graph, std::move(node));
    }

    void readCallee(GraphId graph, const std::string& op, Node& node, mindir::NodeResidue& residue) {
        const bool isReference = op.starts_with(referencePrefix);
        const std::string target = op.substr(isReference ? referencePrefix.size() : 0);
        node.op = isReference && !isPythonObject(target) ? std::string(callOperator) : target;
        if (!isReference || isPythonObject(target)) {
            return;
        }
        if (const auto primitive = primitives_.find(target); primitive != primitives_.end()) {
            readPrimitive(*primitive->second, node, *residue.mutable_primitive());
        } else if (const auto callee = graphs_.find(target); callee != graphs_.end()) {
            node.callee = callee->second;
        } else if (values_.contains(target)) {
            node.inputs.push_back(operand(graph, target));
        } else {
            node.setAttribute(missingCalleeAttribute, Datum::ofString(target));
            warn({.message = fmt::format("unresolved call: the file does not define the graph '{}'", printable(target)),
                  .node = {model_.nodeLimit()}});
        }
    }

    void readPrimitive(const mindir::PrimitiveProto& primitive, Node& node, mindir::PrimitiveProto& residue) {
        const bool isFunction = primitive.prim_type() == mindir::PrimitiveProto::PRIMITIVE_FUNCTION;
        node.op = (isFunction ? "PrimFunc_" : "") + primitive.op_type();
        for (const mindir::AttributeProto& attribute : primitive.attribute()) {
            node.attributes.push_back(decoder_.attribute(attribute));
        }
        if (!primitive.instance_name().empty()) {
            node.metadata.emplace_back(instanceNameKey, primitive.instance_name());
        }
        residue = primitive;
        residue.clear_attribute();
    }

    ValueId operand(GraphId graph, const std::string& name) {
        if (const auto value = values_.find(name); value != values_.end()) {
            return value->second;
        }
        if (const auto function = graphs_.find(name); function != graphs_.end()) {
            return model_.addConstant(graph, {}, Datum::ofGraph(function->second));
        }
        const ValueId undefined = declareValue(graph, name);
        warn({.message = fmt::format("the file does not define '{}'", printable(name)), .value = undefined});
        return undefined;
    }

    void readProperties() {
        for (const auto& [key, value] : Metadata{{"ir_version", proto_.ir_version()},
                                                 {"producer_name", proto_.producer_name()},
                                                 {"producer_version", proto_.producer_version()},
                                                 {"model_version", proto_.model_version()},
                                                 {"doc_string", proto_.doc_string()}}) {
            if (!value.empty()) {
                model_.properties.emplace_back(key, value);
            }
        }
        for (const auto& entry : proto_.user_info()) {
            model_.metadata.emplace_back(entry.key(), entry.value());
        }
        proto_.clear_graph();
        proto_.clear_functions();
        proto_.clear_primitives();
        proto_.clear_user_info();
        model_.residue = toResidue(proto_);
    }

    void warn(Diagnostic diagnostic) {
        diagnostic.severity = Severity::Warning;
        model_.diagnostics.push_back(std::move(diagnostic));
    }

    mindir::ModelProto& proto_;
    ValueDecoder decoder_;
    bool isOurs_;
    Model model_;
    std::unordered_map<std::string, const mindir::PrimitiveProto*> primitives_;
    std::unordered_map<std::string, GraphId> graphs_;
    std::unordered_map<std::string, ValueId> values_;
    /// One for each node of the file, in order.
    std::vector<ValueId> results_;
    std::size_t nextResult_ = 0;
};

} // namespace

bool isMindIr(const ByteSource& source) {
    return source.read(0, 6).view() == "\n\0050.1." || !whyRefused(source).empty();
}

Model readMindIr(const ByteSource& source, const ReadOptions& /*options*/, Progress& progress) {
    if (const std::string reason = whyRefused(source); !reason.empty()) {
        fail("{}", reason);
    }
    BlobTable blobs;
    mindir::ModelProto proto;
    if (!parseMessage(cutOutBlobs(source, routesToMindIrWeights(), blobs, progress), proto)) {
        fail("it begins like a MindIR model, but is damaged or nested more than {} deep: protobuf cannot read it",
             limits::messageNesting);
    }
    if (!proto.has_graph()) {
        fail("it begins like a MindIR model, but ends before its graph");
    }
    const bool isLittleEndian = !proto.has_little_endian() || proto.little_endian();
    return MindIrReader(proto, ValueDecoder(source.path(), blobs, isLittleEndian)).read(progress);
}

} // namespace graphloupe::mindspore
