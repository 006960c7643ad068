#include "core/formats/onnx/metadata.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/residue.h"
#include "core/formats/python_trace.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::FieldDescriptor;
using Entries = google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto>;
using OpsetIds = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

constexpr std::string_view docKey = "doc_string";
constexpr std::string_view scopeKey = "namespace";
constexpr std::array propertyNames{"ir_version", "producer_name", "producer_version",
                                   "domain",     "model_version", "doc_string"};
constexpr std::int64_t irVersionOfNewModels = 10;

const std::string* lookUp(const Metadata& metadata, std::string_view key) {
    const auto found = std::ranges::find(metadata, key, &Metadata::value_type::first);
    return found == metadata.end() ? nullptr : &found->second;
}

Metadata pairsOf(const Entries& entries) {
    Metadata pairs;
    for (const auto& entry : entries) {
        pairs.emplace_back(entry.key(), entry.value());
    }
    return pairs;
}

Metadata takeEntries(Entries& entries) {
    Metadata pairs = pairsOf(entries);
    if (std::ranges::all_of(entries, [](const auto& entry) {
            return entry.has_key() && entry.has_value() && entry.unknown_fields().empty();
        })) {
        entries.Clear();
    }
    return pairs;
}

void putEntries(const Metadata& pairs, Entries& entries) {
    if (pairsOf(entries) == pairs) {
        return;
    }
    entries.Clear();
    for (const auto& [key, value] : pairs) {
        auto& entry = *entries.Add();
        entry.set_key(key);
        entry.set_value(value);
    }
}

template <typename Message, typename Element>
void takeCommon(Message& proto, Element& element) {
    if (element.name = proto.name(); !element.name.empty()) {
        proto.clear_name();
    }
    element.metadata = takeEntries(*proto.mutable_metadata_props());
    if (!proto.doc_string().empty()) {
        element.metadata.emplace(element.metadata.begin(), docKey, proto.doc_string());
        proto.set_doc_string("");
    }
}

template <typename Message>
void putCommon(const std::string& name, Metadata metadata, Message& proto) {
    if (!name.empty()) {
        proto.set_name(name);
    }
    const auto doc = std::ranges::find(metadata, docKey, &Metadata::value_type::first);
    if (proto.has_doc_string() && doc != metadata.end()) {
        proto.set_doc_string(doc->second);
        metadata.erase(doc);
    }
    putEntries(metadata, *proto.mutable_metadata_props());
}

template <typename Message>
std::string takeDomain(Message& proto) {
    std::string domain = proto.domain();
    if (!domain.empty()) {
        proto.clear_domain();
    }
    return domain;
}

std::vector<Opset> opsetsOf(const OpsetIds& ids) {
    std::vector<Opset> opsets;
    for (const auto& id : ids) {
        opsets.push_back({id.domain(), id.version()});
    }
    return opsets;
}

void putOpsets(const std::vector<Opset>& opsets, OpsetIds& ids) {
    OpsetIds originals;
    originals.Swap(&ids);
    for (int i = 0; i < std::ssize(opsets); ++i) {
        auto& id = *ids.Add();
        if (i < originals.size() && originals[i].domain() == opsets[i].domain) {
            id = originals[i];
        } else {
            id.set_domain(opsets[i].domain);
        }
        if (id.version() != opsets[i].version) {
            id.set_version(opsets[i].version);
        }
    }
}

/// PyTorch writes `: Net/layer1: Sequential/layer1.0: Block/relu: aten.relu.default`, which is `layer1/0`.
std::string scopeFromNamespace(std::string_view text) {
    if (text.find(": ") == std::string_view::npos) {
        return std::string(text);
    }
    std::string scope;
    std::string_view outer;
    for (std::size_t slash = text.find('/'); slash != std::string_view::npos; slash = text.find('/')) {
        const std::string_view path = text.substr(0, std::min(slash, text.find(": ")));
        const bool extends = path.size() > outer.size() && path.starts_with(outer) && path[outer.size()] == '.';
        if (!path.empty() && !isPlaceholderScope(path)) {
            scope += scope.empty() ? "" : "/";
            scope += path.substr(extends ? outer.size() + 1 : 0);
        }
        outer = path;
        text.remove_prefix(slash + 1);
    }
    return scope;
}

} // namespace

void takeDescription(onnx::NodeProto& proto, Node& node) {
    takeCommon(proto, node);
    node.domain = takeDomain(proto);
    if (node.op = proto.op_type(); !node.op.empty()) {
        proto.clear_op_type();
    }
    if (const std::string* path = lookUp(node.metadata, scopeKey)) {
        node.scope = scopeFromNamespace(*path);
    }
    if (const std::string* trace = lookUp(node.metadata, "pkg.torch.onnx.stack_trace")) {
        node.origin = usersLine(*trace);
    }
}

void takeDescription(onnx::GraphProto& proto, Graph& graph) {
    takeCommon(proto, graph);
}

void takeDescription(onnx::FunctionProto& proto, Graph& function) {
    takeCommon(proto, function);
    function.domain = takeDomain(proto);
    function.opsets = opsetsOf(proto.opset_import());
}

void takeDescription(onnx::ModelProto& proto, Model& model) {
    const auto* reflection = onnx::ModelProto::GetReflection();
    for (const char* name : propertyNames) {
        const FieldDescriptor* field = onnx::ModelProto::descriptor()->FindFieldByName(name);
        if (reflection->HasField(proto, field)) {
            model.properties.emplace_back(name, field->cpp_type() == FieldDescriptor::CPPTYPE_STRING
                                                    ? reflection->GetString(proto, field)
                                                    : std::to_string(reflection->GetInt64(proto, field)));
            reflection->ClearField(&proto, field);
        }
    }
    model.opsets = opsetsOf(proto.opset_import());
    model.metadata = takeEntries(*proto.mutable_metadata_props());
}

void putDescription(const Node& node, onnx::NodeProto& proto) {
    Metadata metadata = node.metadata;
    if (!node.scope.empty() && !lookUp(metadata, scopeKey)) {
        metadata.emplace_back(scopeKey, node.scope);
    }
    putCommon(node.name, std::move(metadata), proto);
    if (!node.op.empty()) {
        proto.set_op_type(node.op);
    }
    if (!node.domain.empty()) {
        proto.set_domain(node.domain);
    }
}

void putDescription(const Graph& graph, onnx::GraphProto& proto) {
    // ONNX wants a name, but one that a file left out is not made up.
    const bool needsName = graph.name.empty() && tagOf(graph.residue) == Tag::Foreign;
    putCommon(needsName ? "graph" : graph.name, graph.metadata, proto);
}

void putDescription(const Graph& function, onnx::FunctionProto& proto) {
    putCommon(function.name, function.metadata, proto);
    if (!function.domain.empty()) {
        proto.set_domain(function.domain);
    }
    putOpsets(function.opsets, *proto.mutable_opset_import());
}

void putDescription(const Model& model, onnx::ModelProto& proto) {
    if (tagOf(model.residue) == Tag::Foreign) {
        proto.set_ir_version(irVersionOfNewModels);
    }
    const auto* reflection = onnx::ModelProto::GetReflection();
    for (const char* name : propertyNames) {
        const std::string* text = lookUp(model.properties, name);
        const FieldDescriptor* field = onnx::ModelProto::descriptor()->FindFieldByName(name);
        if (!text) {
            continue;
        }
        if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
            reflection->SetString(&proto, field, *text);
        } else if (const auto number = parseInt(*text)) {
            reflection->SetInt64(&proto, field, *number);
        } else {
            fail("the model's {} is '{}', but must be a whole number", name, printable(*text));
        }
    }
    putOpsets(model.opsets, *proto.mutable_opset_import());
    putEntries(model.metadata, *proto.mutable_metadata_props());
}

std::int64_t irVersion(const Model& model) {
    if (const std::string* text = lookUp(model.properties, "ir_version")) {
        return parseInt(*text).value_or(0);
    }
    return tagOf(model.residue) == Tag::Foreign ? irVersionOfNewModels : 0;
}

} // namespace graphloupe::onnx_format
