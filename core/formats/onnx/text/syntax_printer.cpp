#include "core/base/text.h"
#include "core/formats/onnx/attribute_codec.h"
#include "core/formats/onnx/text/printer.h"
#include "core/formats/onnx/text/syntax_values.h"

#include <onnx/defs/parser.h>

namespace graphloupe::onnx_format {
namespace {

using AttributeProto = onnx::AttributeProto;

constexpr std::size_t bufferBytes = 1 << 20;

bool isIdentifierChar(char c) {
    return isWordChar(c) && static_cast<unsigned char>(c) < 128;
}

bool isIdentifier(std::string_view text) {
    return !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, isIdentifierChar);
}

bool isPlainName(std::string_view text) {
    return isIdentifier(text) && !isTypeName(text) && !parseDouble(text);
}

bool isElementType(int dtype) {
    return dtype != 0 && onnx::TensorProto::DataType_IsValid(dtype);
}

bool canPrint(const onnx::TypeProto& type) {
    switch (type.value_case()) {
    case onnx::TypeProto::kTensorType: return isElementType(type.tensor_type().elem_type());
    case onnx::TypeProto::kSparseTensorType: return isElementType(type.sparse_tensor_type().elem_type());
    case onnx::TypeProto::kSequenceType: return canPrint(type.sequence_type().elem_type());
    case onnx::TypeProto::kOptionalType: return canPrint(type.optional_type().elem_type());
    case onnx::TypeProto::kMapType:
        return isElementType(type.map_type().key_type()) && canPrint(type.map_type().value_type());
    default: return false;
    }
}

class SyntaxPrinter {
public:
    explicit SyntaxPrinter(const ByteSink& sink) : sink_(sink) {}

    void print(const onnx::ModelProto& model) {
        printHeader(model,
                    {"ir_version", "producer_name", "producer_version", "domain", "model_version", "doc_string"});
        if (!model.metadata_props().empty()) {
            printList(",\n  metadata_props: [", model.metadata_props(), "]");
        }
        out_ += "\n>\n";
        printName(model.graph().name());
        printAfterName(model.graph());
        for (const onnx::FunctionProto& function : model.functions()) {
            print(function);
        }
        sink_(out_ += '\n');
    }

private:
    template <typename Items, typename PrintItem>
    void printList(std::string_view open, const Items& items, std::string_view close, PrintItem printItem,
                   std::string_view separator = ", ") {
        out_ += open;
        bool isFirst = true;
        for (const auto& item : items) {
            out_ += std::exchange(isFirst, false) ? "" : separator;
            printItem(item);
            flushIfFull();
        }
        out_ += close;
    }

    template <typename Items>
    void printList(std::string_view open, const Items& items, std::string_view close) {
        printList(open, items, close, [&](const auto& item) { print(item); });
    }

    void printNames(std::string_view open, const onnx::IdList& names, std::string_view close) {
        printList(open, names, close, [this](const std::string& name) { printName(name); });
    }

    void flushIfFull() {
        if (out_.size() >= bufferBytes) {
            sink_(out_);
            out_.clear();
        }
    }

    std::string newLine(int extra = 0) const { return '\n' + std::string(std::size_t(2) * (depth_ + extra), ' '); }

    template <typename Message>
    void printHeader(const Message& message, std::initializer_list<const char*> keys) {
        out_ += "<";
        for (const char* key : keys) {
            const auto* field = Message::descriptor()->FindFieldByName(key);
            if (!Message::GetReflection()->HasField(message, field)) {
                continue;
            }
            out_ += fmt::format("\n  {}: ", key);
            if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_STRING) {
                print(Message::GetReflection()->GetString(message, field));
            } else {
                print(Message::GetReflection()->GetInt64(message, field));
            }
            out_ += ',';
        }
        printList("\n  opset_import: [", message.opset_import(), "]");
    }

    template <typename Number>
        requires std::is_arithmetic_v<Number>
    void print(Number number) {
        const std::size_t start = out_.size();
        fmt::format_to(std::back_inserter(out_), "{}", number);
        if (std::is_floating_point_v<Number> && out_.find_first_of(".en", start) == out_.npos) {
            out_ += ".0";
        }
    }

    void print(const std::string& text) {
        out_ += '"';
        for (const char c : text) {
            out_ += c == '"' || c == '\\' ? "\\" : "";
            out_ += c;
        }
        out_ += '"';
    }

    void printName(const std::string& name) { isPlainName(name) ? void(out_ += name) : print(name); }
    /// Where libonnx's grammar has only identifiers. It cannot read another name, but we can.
    void printIdentifier(const std::string& name) { isIdentifier(name) ? void(out_ += name) : print(name); }

    void print(const onnx::OperatorSetIdProto& opset) {
        print(opset.domain());
        out_ += fmt::format(" : {}", opset.version());
    }

    void print(const onnx::StringStringEntryProto& entry) {
        print(entry.key());
        out_ += ": ";
        print(entry.value());
    }

    void print(const onnx::TensorShapeProto::Dimension& dim) {
        if (dim.has_dim_value()) {
            print(dim.dim_value());
        } else {
            dim.has_dim_param() ? printIdentifier(dim.dim_param()) : void(out_ += '?');
        }
    }

    template <typename TensorType>
    void printTensorType(const TensorType& type) {
        out_ += onnx::PrimitiveTypeNameMap::ToString(type.elem_type());
        if (!type.has_shape() || type.shape().dim_size() > 0) {
            printList("[", type.shape().dim(), "]");
        }
    }

    void print(const onnx::TypeProto& type) {
        if (type.has_tensor_type()) {
            printTensorType(type.tensor_type());
            return;
        }
        if (type.has_sparse_tensor_type()) {
            out_ += "sparse_tensor(";
            printTensorType(type.sparse_tensor_type());
        } else if (type.has_map_type()) {
            out_ += fmt::format("map({}, ", onnx::PrimitiveTypeNameMap::ToString(type.map_type().key_type()));
            print(type.map_type().value_type());
        } else {
            out_ += type.has_sequence_type() ? "seq(" : "optional(";
            print(type.has_sequence_type() ? type.sequence_type().elem_type() : type.optional_type().elem_type());
        }
        out_ += ')';
    }

    void print(const onnx::ValueInfoProto& info) {
        if (canPrint(info.type())) {
            print(info.type());
            out_ += ' ';
        }
        printName(info.name());
    }

    void printTensor(onnx::TensorProto tensor, bool isInitializer) {
        if (!isElementType(tensor.data_type()) || (tensor.has_raw_data() && !moveRawToTyped(tensor))) {
            fail("the textual syntax cannot hold the tensor '{}', whose data does not fit its element type",
                 printable(tensor.name()));
        }
        out_ += onnx::PrimitiveTypeNameMap::ToString(tensor.data_type());
        if (tensor.dims_size() > 0) {
            printList("[", tensor.dims(), "]");
        }
        const bool isExternal = tensor.data_location() == onnx::TensorProto::EXTERNAL;
        const bool hasName = isInitializer || isIdentifier(tensor.name());
        if (hasName) {
            out_ += ' ';
            isInitializer ? printName(tensor.name()) : printIdentifier(tensor.name());
        }
        out_ += hasName || isExternal ? " = " : " ";
        if (isExternal) {
            printList("[", tensor.external_data(), "]");
            return;
        }
        const auto printIfUsed = [&](const auto& field) {
            return !field.empty() && (printList("{", field, "}"), true);
        };
        if (!printIfUsed(tensor.float_data()) && !printIfUsed(tensor.double_data()) &&
            !printIfUsed(tensor.int32_data()) && !printIfUsed(tensor.int64_data()) &&
            !printIfUsed(tensor.uint64_data())) {
            printList("{", tensor.string_data(), "}");
        }
    }

    void print(const onnx::TensorProto& tensor) { printTensor(tensor, false); }

    /// As an attribute, a graph is known by beginning with a plain name.
    void print(const onnx::GraphProto& graph) {
        std::string name = graph.name();
        std::ranges::replace_if(name, std::not_fn(isIdentifierChar), '_');
        out_ += isPlainName(name) ? name : "graph_" + name;
        printAfterName(graph);
    }

    void print(const AttributeProto& attribute) {
        const auto type = static_cast<AttributeProto::AttributeType>(attributeType(attribute));
        const bool isEmptyList = AttributeProto::AttributeType_Name(type).ends_with('S') && attribute.ints().empty() &&
                                 attribute.floats().empty() && attribute.strings().empty();
        printIdentifier(attribute.name());
        if (type != AttributeProto::UNDEFINED && (isEmptyList || attribute.has_ref_attr_name())) {
            out_ += ": " + onnx::AttributeTypeNameMap::ToString(type);
        }
        out_ += " = ";
        if (!attribute.ref_attr_name().empty()) {
            out_ += '@';
            printName(attribute.ref_attr_name());
        } else {
            printValue(attribute, type);
        }
    }

    void printValue(const AttributeProto& attribute, AttributeProto::AttributeType type) {
        const bool canPrintTypes = (type != AttributeProto::TYPE_PROTO || canPrint(attribute.tp())) &&
                                   std::ranges::all_of(attribute.type_protos(), canPrint);
        switch (canPrintTypes ? type : AttributeProto::UNDEFINED) {
        case AttributeProto::FLOAT: print(attribute.f()); break;
        case AttributeProto::INT: print(attribute.i()); break;
        case AttributeProto::STRING: print(attribute.s()); break;
        case AttributeProto::TENSOR: print(attribute.t()); break;
        case AttributeProto::GRAPH: print(attribute.g()); break;
        case AttributeProto::TYPE_PROTO: print(attribute.tp()); break;
        case AttributeProto::FLOATS: printList("[", attribute.floats(), "]"); break;
        case AttributeProto::INTS: printList("[", attribute.ints(), "]"); break;
        case AttributeProto::STRINGS: printList("[", attribute.strings(), "]"); break;
        case AttributeProto::TENSORS: printList("[", attribute.tensors(), "]"); break;
        case AttributeProto::GRAPHS: printList("[", attribute.graphs(), "]"); break;
        case AttributeProto::TYPE_PROTOS: printList("[", attribute.type_protos(), "]"); break;
        default: fail("the textual syntax cannot hold the value of the attribute '{}'", printable(attribute.name()));
        }
    }

    void print(const onnx::NodeProto& node) {
        if (!node.name().empty()) {
            out_ += '[';
            printName(node.name());
            out_ += "] ";
        }
        printNames("", node.output(), " = ");
        for (const auto part : std::views::split(node.domain(), '.')) {
            printIdentifier({part.begin(), part.end()});
            out_ += '.';
        }
        printIdentifier(node.op_type());
        if (!node.overload().empty()) {
            out_ += ':';
            printIdentifier(node.overload());
        }
        if (!node.attribute().empty()) {
            printList(" <", node.attribute(), ">");
        }
        printNames(" (", node.input(), ")");
    }

    void printBody(const onnx::TensorList& initializers, const onnx::ValueInfoList& infos,
                   const onnx::NodeList& nodes) {
        const std::string separator = "," + newLine(1);
        if (!initializers.empty() || !infos.empty()) {
            printList(
                newLine() + "<" + newLine(1), initializers, initializers.empty() || infos.empty() ? "" : separator,
                [&](const auto& tensor) { printTensor(tensor, true); }, separator);
            printList("", infos, newLine() + ">", [&](const auto& info) { print(info); }, separator);
        }
        out_ += " {";
        ++depth_;
        printList(newLine(), nodes, "", [&](const auto& node) { print(node); }, newLine());
        --depth_;
        out_ += newLine() + "}";
    }

    void printAfterName(const onnx::GraphProto& graph) {
        printList(" (", graph.input(), ")");
        printList(" => (", graph.output(), ")");
        printBody(graph.initializer(), graph.value_info(), graph.node());
    }

    void print(const onnx::FunctionProto& function) {
        out_ += "\n\n";
        printHeader(function, {"domain", "overload", "doc_string"});
        out_ += "\n>\n";
        printName(function.name());
        if (!function.attribute().empty() || !function.attribute_proto().empty()) {
            printNames(" <", function.attribute(),
                       function.attribute().empty() || function.attribute_proto().empty() ? "" : ", ");
            printList("", function.attribute_proto(), ">");
        }
        printNames(" (", function.input(), ")");
        printNames(" => (", function.output(), ")");
        printBody({}, function.value_info(), function.node());
    }

    const ByteSink& sink_;
    std::string out_;
    int depth_ = 0;
};

} // namespace

void printSyntax(const onnx::ModelProto& proto, const ByteSink& sink) {
    SyntaxPrinter(sink).print(proto);
}

} // namespace graphloupe::onnx_format
