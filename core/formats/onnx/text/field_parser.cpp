#include "core/base/text.h"
#include "core/formats/onnx/text/parsers.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>
#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

bool hasPlace(const Descriptor* type) {
    static const std::array placed{onnx::NodeProto::descriptor(), onnx::ValueInfoProto::descriptor(),
                                   onnx::TensorProto::descriptor(), onnx::GraphProto::descriptor(),
                                   onnx::FunctionProto::descriptor()};
    return std::ranges::find(placed, type) != placed.end();
}

/// Protobuf's own parsers give up at the first fault and do not tell where each message was. The two encodings differ
/// in little but their strings, so one parser reads both, led by the descriptors.
class FieldParser {
public:
    FieldParser(Lexer lexer, bool isJson, ParseNotes& notes) : lexer_(lexer), isJson_(isJson), notes_(notes) {}

    void parse(onnx::ModelProto& model) {
        if (isJson_) {
            parseMessage(model);
            return;
        }
        while (!lexer_.isDone()) {
            // The fields of a graph alone, or of one that a stray brace has closed too early.
            const bool isOfGraph = !fieldAhead(model.GetDescriptor()) && fieldAhead(onnx::GraphProto::descriptor());
            notes_.isPartial = notes_.isPartial || (isOfGraph && !model.has_graph());
            parseFieldOrSkip(isOfGraph ? static_cast<Message&>(*model.mutable_graph()) : model);
        }
    }

private:
    std::string_view key(Lexer& lexer) const { return isJson_ ? lexer.quoted() : lexer.requireWord("a field's name"); }

    const FieldDescriptor* findField(const Descriptor* type, std::string_view name) const {
        const FieldDescriptor* field = type->FindFieldByName(name);
        return field || !isJson_ ? field : type->FindFieldByCamelcaseName(name);
    }

    const FieldDescriptor* fieldAhead(const Descriptor* type) const {
        Lexer ahead = lexer_;
        if (isJson_ && !ahead.take('"')) {
            return nullptr;
        }
        const FieldDescriptor* field = findField(type, ahead.word());
        ahead.accept('"');
        return ahead.next() == ':' || ahead.peek() == '{' ? field : nullptr;
    }

    void parseMessage(Message& message) {
        const Scanner::Nesting nesting(lexer_);
        const char close = !isJson_ && lexer_.take('<') ? '>' : '}';
        if (close == '}') {
            lexer_.require('{');
        }
        while (!lexer_.take(close)) {
            if (lexer_.atEnd()) {
                notes_.noteCutOff(lexer_);
                return;
            }
            if (lacksClosingBrace(message)) {
                notes_.noteError(SyntaxError("a '}' is missing before it", lexer_.position()), lexer_);
                return;
            }
            parseFieldOrSkip(message);
        }
    }

    bool lacksClosingBrace(const Message& message) const {
        if (isJson_ || !lexer_.atWord("node") || fieldAhead(message.GetDescriptor())) {
            return false;
        }
        return fieldAhead(onnx::GraphProto::descriptor()) != nullptr;
    }

    void parseFieldOrSkip(Message& message) {
        const std::size_t start = lexer_.position();
        try {
            parseField(message, start);
            if (!lexer_.take(',')) {
                lexer_.take(';');
            }
        } catch (const SyntaxError& error) {
            notes_.noteError(error, lexer_);
            lexer_.seek(start);
            do {
                lexer_.skipToken();
            } while (!lexer_.isDone() && lexer_.peek() != '}' && !fieldAhead(message.GetDescriptor()));
        }
    }

    void parseField(Message& message, std::size_t start) {
        const std::string_view name = key(lexer_);
        const FieldDescriptor* field = findField(message.GetDescriptor(), name);
        if (!field) {
            throw SyntaxError(fmt::format("a {} has no field '{}'", message.GetDescriptor()->name(), printable(name)),
                              start);
        }
        if (!lexer_.take(':') && !field->message_type()) {
            lexer_.failExpecting("':'");
        }
        if (isJson_ && lexer_.next() == 'n' && lexer_.acceptWord("null")) {
            return;
        }
        if (field->is_repeated() && lexer_.take('[')) {
            parseList(message, field);
        } else {
            parseValue(message, field, start);
        }
    }

    void parseList(Message& message, const FieldDescriptor* field) {
        while (!lexer_.take(']')) {
            const std::size_t start = lexer_.position();
            try {
                parseValue(message, field, start);
            } catch (const SyntaxError& error) {
                if (!field->message_type() || lexer_.isDone() || lexer_.peek() == '}') {
                    throw;
                }
                notes_.noteError(error, lexer_);
                lexer_.seek(start);
                do {
                    lexer_.skipToken();
                } while (!lexer_.isDone() && !CharSet("{}]")(lexer_.peek()));
            }
            lexer_.take(',');
        }
    }

    void parseValue(Message& message, const FieldDescriptor* field, std::size_t start) {
        const Reflection* reflection = message.GetReflection();
        const auto store = [&](auto set, auto add, auto value) {
            (reflection->*(field->is_repeated() ? add : set))(&message, field, std::move(value));
        };
        using SetString = void (Reflection::*)(Message*, const FieldDescriptor*, std::string) const;
        switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_MESSAGE: parseNested(message, field, start); break;
        case FieldDescriptor::CPPTYPE_STRING:
            store(static_cast<SetString>(&Reflection::SetString), &Reflection::AddString, string(field));
            break;
        case FieldDescriptor::CPPTYPE_INT32: store(&Reflection::SetInt32, &Reflection::AddInt32, int32()); break;
        case FieldDescriptor::CPPTYPE_INT64:
            store(&Reflection::SetInt64, &Reflection::AddInt64, number<std::int64_t>());
            break;
        case FieldDescriptor::CPPTYPE_UINT64:
            store(&Reflection::SetUInt64, &Reflection::AddUInt64, number<std::uint64_t>());
            break;
        case FieldDescriptor::CPPTYPE_FLOAT:
            store(&Reflection::SetFloat, &Reflection::AddFloat, number<float>());
            break;
        case FieldDescriptor::CPPTYPE_DOUBLE:
            store(&Reflection::SetDouble, &Reflection::AddDouble, number<double>());
            break;
        default: store(&Reflection::SetEnumValue, &Reflection::AddEnumValue, enumerator(field->enum_type())); break;
        }
    }

    void parseNested(Message& message, const FieldDescriptor* field, std::size_t start) {
        if (lexer_.next() != '{' && lexer_.peek() != '<') {
            lexer_.failExpecting("'{'");
        }
        const Reflection* reflection = message.GetReflection();
        Message& nested = *(field->is_repeated() ? reflection->AddMessage(&message, field)
                                                 : reflection->MutableMessage(&message, field));
        parseMessage(nested);
        if (hasPlace(field->message_type())) {
            notes_.notePlace(&nested, start, lexer_);
        }
    }

    /// JSON puts large integers, NaN and enumerators in quotes.
    std::string_view scalarText() { return isJson_ && lexer_.next() == '"' ? lexer_.quoted() : lexer_.numberText(); }

    template <typename Number>
    Number number() {
        lexer_.next();
        const std::size_t start = lexer_.position();
        return lexer_.toNumber<Number>(scalarText(), start);
    }

    int enumerator(const google::protobuf::EnumDescriptor* type) {
        lexer_.next();
        const std::size_t start = lexer_.position();
        const std::string_view text = scalarText();
        if (const auto* named = type->FindValueByName(text)) {
            return named->number();
        }
        if (!text.empty() && isWordChar(text[0]) && !isDigit(text[0])) {
            throw SyntaxError(fmt::format("there is no {} '{}'", type->name(), printable(text)), start);
        }
        return lexer_.toNumber<int>(text, start);
    }

    /// Element types were enumerators in early versions of ONNX, and were printed by name.
    int int32() {
        return isDigit(lexer_.next()) ? number<int>() : enumerator(onnx::TensorProto::DataType_descriptor());
    }

    std::string string(const FieldDescriptor* field) {
        std::string bytes = stringLiteral(field);
        while (!isJson_ && (lexer_.next() == '"' || lexer_.peek() == '\'')) {
            bytes += stringLiteral(field);
        }
        return bytes;
    }

    std::string stringLiteral(const FieldDescriptor* field) {
        lexer_.next();
        const std::size_t start = lexer_.position();
        const std::string_view text = lexer_.quoted();
        std::string bytes;
        if (text.find('\\') == text.npos) {
            bytes = text;
        } else if (!isJson_) {
            if (!absl::CUnescape(text, &bytes)) {
                throw SyntaxError("the string has an invalid escape", start);
            }
        } else if (const auto parsed = nlohmann::json::parse(lexer_.since(start), nullptr, false); parsed.is_string()) {
            bytes = parsed.get<std::string>();
        } else {
            throw SyntaxError("the string is not valid JSON", start);
        }
        if (!isJson_ || field->type() != FieldDescriptor::TYPE_BYTES) {
            return bytes;
        }
        std::string decoded;
        if (!absl::Base64Unescape(bytes, &decoded) && !absl::WebSafeBase64Unescape(bytes, &decoded)) {
            throw SyntaxError("the string is not valid Base64", start);
        }
        return decoded;
    }

    Lexer lexer_;
    bool isJson_;
    ParseNotes& notes_;
};

} // namespace

void parseFields(Lexer lexer, bool isJson, onnx::ModelProto& proto, ParseNotes& notes) {
    FieldParser(lexer, isJson, notes).parse(proto);
}

} // namespace graphloupe::onnx_format
