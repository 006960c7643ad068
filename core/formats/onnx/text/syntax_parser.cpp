#include "core/base/text.h"
#include "core/formats/onnx/text/parsers.h"
#include "core/formats/onnx/text/syntax_values.h"

#include <onnx/defs/parser.h>

namespace graphloupe::onnx_format {
namespace {

using AttributeProto = onnx::AttributeProto;

bool isFloatWord(std::string_view word) {
    return word == "inf" || word == "nan" || word == "infinity" || word == "Infinity" || word == "NaN";
}

/// Reads what libonnx's parser reads, to the same messages, but goes on after a fault and notes places.
class SyntaxParser {
public:
    SyntaxParser(Lexer lexer, ParseNotes& notes) : lexer_(lexer), notes_(notes) {}

    void parse(onnx::ModelProto& model) {
        notes_.isPartial = lexer_.next() != '<';
        parseHeader(model);
        parseGraph(*model.mutable_graph());
        while (!lexer_.isDone()) {
            onnx::FunctionProto& function = *model.add_functions();
            const std::size_t start = lexer_.position();
            parseHeader(function);
            parseThenBody([&] { parseSignature(function); }, *function.mutable_node());
            notes_.notePlace(&function, start, lexer_);
        }
    }

private:
    /// After a fault, goes back and passes over tokens until `isFit` holds for the one just passed and the next.
    template <typename Parse, typename IsFit>
    bool attempt(Parse parse, IsFit isFit) {
        lexer_.next();
        const std::size_t start = lexer_.position();
        try {
            parse();
            return true;
        } catch (const SyntaxError& error) {
            notes_.noteError(error, lexer_);
            lexer_.seek(start);
        }
        for (bool fits = false; !fits && !lexer_.isDone();) {
            const char passed = lexer_.peek();
            lexer_.skipToken(true);
            const std::size_t end = lexer_.position();
            const char following = lexer_.next();
            fits = isFit(passed, lexer_.since(end).find('\n') != std::string_view::npos, following);
        }
        return false;
    }

    template <typename Message>
    void parseHeader(Message& message) {
        attempt([&] { parseList(lexer_, '<', '>', [&] { parseHeaderEntry(message); }); },
                [](char passed, bool, char) { return passed == '>'; });
    }

    template <typename Message>
    void parseHeaderEntry(Message& message) {
        const std::size_t start = lexer_.position();
        const std::string_view key = lexer_.requireWord("a key such as ir_version");
        lexer_.require(':');
        const auto* field = Message::descriptor()->FindFieldByName(key);
        if (key == "opset_import") {
            parseList(lexer_, '[', ']', [&] {
                auto& opset = *message.add_opset_import();
                opset.set_domain(parseString(lexer_));
                lexer_.require(':');
                opset.set_version(lexer_.number<std::int64_t>());
            });
        } else if (key == "metadata_props") {
            parseList(lexer_, '[', ']', [&] { parseEntry(lexer_, *message.add_metadata_props()); });
        } else if (!field || field->is_repeated() || field->message_type()) {
            throw SyntaxError(fmt::format("this header has no key '{}'", printable(key)), start);
        } else if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_STRING) {
            Message::GetReflection()->SetString(&message, field, parseString(lexer_));
        } else {
            Message::GetReflection()->SetInt64(&message, field, lexer_.number<std::int64_t>());
        }
    }

    void parseValueInfo(onnx::ValueInfoProto& info) {
        lexer_.next();
        const std::size_t start = lexer_.position();
        if (isTypeName(lexer_.peekWord())) {
            parseType(lexer_, *info.mutable_type());
        }
        info.set_name(parseName(lexer_));
        notes_.notePlace(&info, start, lexer_);
    }

    bool parseInitializer(const onnx::ValueInfoProto& info, onnx::GraphProto& graph) {
        if (!lexer_.take('=')) {
            return false;
        }
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(info.name());
        notes_.spans[&tensor] = notes_.spans[&info];
        parseTensorData(lexer_, info.type(), tensor);
        return true;
    }

    /// An item that cannot be read is left out, and the list goes on at the next comma outside brackets.
    template <typename Items, typename ParseItem>
    bool parseDeclarations(char open, char close, Items& items, ParseItem parseItem) {
        return parseList(lexer_, open, close, [&] {
            int depth = 0;
            const auto isAtNextItem = [&](char passed, bool, char following) {
                depth += passed == '[' || passed == '(' ? 1 : passed == ']' || passed == ')' ? -1 : 0;
                return depth <= 0 && (following == ',' || following == close);
            };
            if (!attempt([&] { parseItem(*items.Add()); }, isAtNextItem)) {
                items.RemoveLast();
            }
        });
    }

    void requireArrow() {
        lexer_.require('=');
        lexer_.expect('>');
    }

    void parseSignature(onnx::GraphProto& graph) {
        graph.set_name(parseName(lexer_));
        parseDeclarations('(', ')', *graph.mutable_input(), [&](auto& input) {
            parseValueInfo(input);
            parseInitializer(input, graph);
        });
        requireArrow();
        parseDeclarations('(', ')', *graph.mutable_output(), [&](auto& output) { parseValueInfo(output); });
        parseDeclarations('<', '>', *graph.mutable_value_info(), [&](auto& info) {
            parseValueInfo(info);
            if (parseInitializer(info, graph)) {
                graph.mutable_value_info()->RemoveLast();
            }
        });
    }

    void parseSignature(onnx::FunctionProto& function) {
        const auto parsePort = [&](std::string& name) {
            if (isTypeName(lexer_.peekWord())) {
                parseValueInfo(*function.add_value_info());
                name = function.value_info().rbegin()->name();
            } else {
                name = parseName(lexer_);
            }
        };
        function.set_name(parseName(lexer_));
        parseList(lexer_, '<', '>', [&] {
            std::string name = parseName(lexer_);
            if (lexer_.next() == ':' || lexer_.peek() == '=') {
                parseAttribute(std::move(name), *function.add_attribute_proto());
            } else {
                function.add_attribute(std::move(name));
            }
        });
        parseDeclarations('(', ')', *function.mutable_input(), parsePort);
        requireArrow();
        parseDeclarations('(', ')', *function.mutable_output(), parsePort);
        parseDeclarations('<', '>', *function.mutable_value_info(), [&](auto& info) { parseValueInfo(info); });
    }

    void parseGraph(onnx::GraphProto& graph) {
        const Scanner::Nesting nesting(lexer_);
        lexer_.next();
        const std::size_t start = lexer_.position();
        parseThenBody([&] { parseSignature(graph); }, *graph.mutable_node());
        notes_.notePlace(&graph, start, lexer_);
    }

    template <typename ParseSignature>
    void parseThenBody(ParseSignature parseSignature, onnx::NodeList& nodes) {
        const auto parseUpToBody = [&] {
            parseSignature();
            if (lexer_.next() != '{') {
                lexer_.failExpecting("'{'");
            }
        };
        attempt(parseUpToBody,
                [](char passed, bool, char following) { return following == '{' && (passed == ')' || passed == '>'); });
        lexer_.take('{');
        while (!lexer_.take('}')) {
            if (lexer_.atEnd()) {
                notes_.noteCutOff(lexer_);
                return;
            }
            parseStatement(nodes);
        }
    }

    void parseStatement(onnx::NodeList& nodes) {
        const std::size_t start = lexer_.position();
        onnx::NodeProto& node = *nodes.Add();
        const auto isAtNextStatement = [](char passed, bool isOnNewLine, char following) {
            return following == '}' ||
                   (isOnNewLine && passed != ',' && passed != '<' && passed != '(' && following != '>');
        };
        // What a cut-off leaves of a node may hold whole graphs.
        if (attempt([&] { parseNode(node); }, isAtNextStatement) || (notes_.isCutOff && node.attribute_size() > 0)) {
            notes_.notePlace(&node, start, lexer_);
        } else {
            nodes.RemoveLast();
        }
    }

    /// A name may be left out before a comma.
    void parseNames(onnx::IdList& names) {
        do {
            if (lexer_.next() != '"' && lexer_.peek() != ',' && !isWordChar(lexer_.peek())) {
                return;
            }
            names.Add(parseOptionalName(lexer_));
        } while (lexer_.take(','));
    }

    void parseNode(onnx::NodeProto& node) {
        if (lexer_.take('[')) {
            node.set_name(parseOptionalName(lexer_));
            lexer_.require(']');
        }
        parseNames(*node.mutable_output());
        lexer_.require('=');
        std::string& domain = *node.mutable_domain();
        node.set_op_type(parseName(lexer_));
        while (lexer_.take('.')) {
            domain += domain.empty() ? node.op_type() : "." + node.op_type();
            node.set_op_type(parseName(lexer_));
        }
        if (lexer_.take(':')) {
            node.set_overload(parseName(lexer_));
        }
        parseAttributes(node);
        lexer_.require('(');
        parseNames(*node.mutable_input());
        lexer_.require(')');
        if (Lexer(lexer_).next() == '<') {
            parseAttributes(node);
        }
    }

    void parseAttributes(onnx::NodeProto& node) {
        parseList(lexer_, '<', '>', [&] {
            std::string name = parseName(lexer_);
            parseAttribute(std::move(name), *node.add_attribute());
        });
    }

    void parseAttribute(std::string name, AttributeProto& attribute) {
        attribute.set_name(std::move(name));
        if (lexer_.take(':')) {
            const int type = onnx::AttributeTypeNameMap::Lookup(std::string(lexer_.peekWord()));
            if (type == 0) {
                lexer_.failExpecting("an attribute type");
            }
            lexer_.word();
            attribute.set_type(static_cast<AttributeProto::AttributeType>(type));
        }
        lexer_.require('=');
        if (lexer_.take('@')) {
            attribute.set_ref_attr_name(parseName(lexer_));
        } else if (!parseList(lexer_, '[', ']', [&] { parseItem(attribute, true); })) {
            parseItem(attribute, false);
        } else if (!attribute.has_type()) {
            lexer_.fail("an empty list needs a type, as in 'axes: ints = []'");
        }
    }

    void parseItem(AttributeProto& attribute, bool inList) {
        const char first = lexer_.next();
        const std::size_t start = lexer_.position();
        const auto declareType = [&](AttributeProto::AttributeType single, AttributeProto::AttributeType list) {
            if (attribute.has_type() && attribute.type() != (inList ? list : single)) {
                throw SyntaxError(fmt::format("this is no value of the type {}",
                                              AttributeProto::AttributeType_Name(attribute.type())),
                                  start);
            }
            attribute.set_type(inList ? list : single);
        };
        const std::string_view word = isDigit(first) ? "" : lexer_.peekWord();
        if (first == '"') {
            declareType(AttributeProto::STRING, AttributeProto::STRINGS);
            *(inList ? attribute.add_strings() : attribute.mutable_s()) = parseString(lexer_);
        } else if (word.empty() || isFloatWord(word)) {
            const std::string_view text = lexer_.numberText();
            if (text.find_first_not_of("-0123456789") == text.npos && attribute.type() != AttributeProto::FLOAT &&
                attribute.type() != AttributeProto::FLOATS) {
                const auto number = lexer_.toNumber<std::int64_t>(text, start);
                declareType(AttributeProto::INT, AttributeProto::INTS);
                inList ? attribute.add_ints(number) : attribute.set_i(number);
            } else {
                const auto number = lexer_.toNumber<float>(text, start);
                declareType(AttributeProto::FLOAT, AttributeProto::FLOATS);
                inList ? attribute.add_floats(number) : attribute.set_f(number);
            }
        } else if (!isTypeName(word)) {
            declareType(AttributeProto::GRAPH, AttributeProto::GRAPHS);
            parseGraph(*(inList ? attribute.add_graphs() : attribute.mutable_g()));
        } else if (onnx::TypeProto type; parseTypeOfTensor(type)) {
            declareType(AttributeProto::TENSOR, AttributeProto::TENSORS);
            onnx::TensorProto& tensor = *(inList ? attribute.add_tensors() : attribute.mutable_t());
            tensor.set_name(parseOptionalName(lexer_));
            lexer_.take('=');
            parseTensorData(lexer_, type, tensor);
        } else {
            declareType(AttributeProto::TYPE_PROTO, AttributeProto::TYPE_PROTOS);
            *(inList ? attribute.add_type_protos() : attribute.mutable_tp()) = std::move(type);
        }
    }

    /// False where the type stands alone.
    bool parseTypeOfTensor(onnx::TypeProto& type) {
        parseType(lexer_, type);
        const char following = lexer_.next();
        return following == '{' || following == '=' || following == '"' || isWordChar(following);
    }

    Lexer lexer_;
    ParseNotes& notes_;
};

} // namespace

void parseSyntax(Lexer lexer, onnx::ModelProto& proto, ParseNotes& notes) {
    SyntaxParser(lexer, notes).parse(proto);
}

} // namespace graphloupe::onnx_format
