#include "core/formats/onnx/text/parsers.h"
#include "core/formats/onnx/text/syntax_values.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

using google::protobuf::FieldDescriptor;

constexpr std::size_t nowhere = std::string_view::npos;

bool containsAny(std::string_view text, std::initializer_list<std::string_view> signs) {
    return std::ranges::any_of(signs, [&](std::string_view sign) { return text.find(sign) != nowhere; });
}

/// Passes over a field of a model or of a bare graph, if one is next, and gives its name.
std::string_view takeTopField(Lexer& lexer) {
    Lexer after = lexer;
    const std::string_view name = after.word();
    const FieldDescriptor* field = onnx::ModelProto::descriptor()->FindFieldByName(name);
    field = field ? field : onnx::GraphProto::descriptor()->FindFieldByName(name);
    if (!field) {
        return {};
    }
    const bool hasColon = after.take(':');
    const char first = after.next();
    const bool isString = field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    if (field->message_type() ? first != '{'
                              : !hasColon || !(isString ? first == '"' : isDigit(first) || first == '-')) {
        return {};
    }
    after.accept('-');
    after.skipToken();
    lexer = after;
    return name;
}

/// From a first field to the last one that follows it closely. A few unreadable words do not end a model.
std::optional<Dump> takeProtobufText(Lexer& lexer) {
    constexpr int mostStrayTokens = 64;
    Dump dump{formatNamed("onnx-prototext"), lexer.position(), lexer.position()};
    std::set<std::string_view> seen;
    for (int strays = 0; strays < mostStrayTokens && !lexer.isDone();) {
        const std::string_view name = takeTopField(lexer);
        if (name.empty() && seen.empty()) {
            return std::nullopt;
        }
        if (name.empty()) {
            lexer.skipToken();
            ++strays;
        } else if (!seen.insert(name).second && (name == "ir_version" || name == "graph")) {
            break;
        } else {
            dump.end = lexer.position();
            strays = 0;
        }
    }
    lexer.seek(dump.end);
    const std::string_view content = lexer.since(dump.begin);
    const bool isOnnx = (seen.contains("graph") || seen.contains("node") || seen.contains("functions")) &&
                        (seen.contains("ir_version") || containsAny(content, {"op_type", "elem_type"}));
    return isOnnx ? std::optional(dump) : std::nullopt;
}

/// `name (...) => (`, with a function's `<...>` after the name. A graph alone must have a type to be sure of.
bool atSignature(Lexer lexer, bool needsType) {
    constexpr int mostTokens = 100'000;
    if (lexer.next() != '"' && !isWordChar(lexer.peek())) {
        return false;
    }
    lexer.skipToken();
    if (needsType ? !lexer.take('(') || !(lexer.next() == ')' || isTypeName(lexer.peekWord()))
                  : lexer.next() != '(' && lexer.peek() != '<') {
        return false;
    }
    int depth = needsType ? 1 : 0;
    for (int tokens = 0; tokens < mostTokens && !lexer.isDone(); ++tokens) {
        const char c = lexer.peek();
        lexer.skipToken();
        depth += c == '(' ? 1 : c == ')' ? -1 : 0;
        if (c == ')' && depth == 0) {
            return lexer.take('=') && lexer.accept('>') && lexer.take('(') &&
                   (!needsType || isTypeName(lexer.peekWord()));
        }
    }
    return false;
}

/// Other braces hold the numbers of tensors.
void skipPastBody(Lexer& lexer) {
    for (char previous = 0; !lexer.isDone();) {
        const char c = lexer.peek();
        lexer.skipToken(true);
        if (c == '{' && (previous == ')' || previous == '>')) {
            return;
        }
        previous = c;
    }
}

bool atFunction(Lexer lexer) {
    if (!atSyntaxHeader(lexer)) {
        return atSignature(lexer, false);
    }
    while (!lexer.isDone() && lexer.peek() != '>' && !lexer.atWord("ir_version")) {
        lexer.skipToken(true);
    }
    return !lexer.atWord("ir_version");
}

/// Of `name (float[2] x) => (`.
std::size_t findSignature(std::string_view line) {
    std::size_t place = std::min(line.find(") =>"), line.find(")=>"));
    for (int depth = 1; place != nowhere && depth > 0;) {
        place = place == 0 ? nowhere : line.find_last_of("()", place - 1);
        depth += place != nowhere && line[place] == ')' ? 1 : -1;
    }
    if (place == nowhere) {
        return nowhere;
    }
    std::string_view before = line.substr(0, line.substr(0, place).find_last_not_of(' ') + 1);
    if (before.size() > 1 && before.ends_with('"')) {
        place = before.rfind('"', before.size() - 2);
    } else {
        place = std::find_if_not(before.rbegin(), before.rend(), isWordChar).base() - before.begin();
    }
    return place != nowhere && atSignature(Lexer(line, place), true) ? place : nowhere;
}

} // namespace

std::size_t findFirstTextLine(std::string_view line) {
    std::size_t first = findSign(line, "ir_version:");
    for (const std::string_view key : {"\"irVersion\":", "\"ir_version\":", "\"opType\":"}) {
        first = std::min(first, line.find(key));
    }
    if (first != nowhere) {
        const std::size_t last = line.substr(0, first).find_last_not_of(' ');
        return last != nowhere && (line[last] == '<' || line[last] == '{') ? last : first;
    }
    for (const std::string_view field : {"graph {", "node {"}) {
        if (line.ends_with(field)) {
            return findSign(line, field);
        }
    }
    return findSignature(line);
}

bool atJsonModel(Lexer lexer) {
    if (!lexer.take('{') || !lexer.take('"')) {
        return false;
    }
    const std::string_view key = lexer.takeWhile(isWordChar);
    const auto* model = onnx::ModelProto::descriptor();
    return (model->FindFieldByName(key) || model->FindFieldByCamelcaseName(key)) && lexer.accept('"') &&
           lexer.take(':');
}

bool atSyntaxHeader(Lexer lexer) {
    static const std::set<std::string_view> keys{"ir_version",       "opset_import",   "producer_name",
                                                 "producer_version", "domain",         "model_version",
                                                 "doc_string",       "metadata_props", "overload"};
    return lexer.take('<') && keys.contains(lexer.word()) && lexer.take(':');
}

std::vector<Dump> findProtobufTextDumps(std::string_view text) {
    std::vector<Dump> dumps;
    if (!containsAny(text, {"ir_version:", "op_type:"})) {
        return dumps;
    }
    for (Lexer lexer(text); !lexer.isDone();) {
        const std::size_t start = lexer.position();
        if (const auto dump = takeProtobufText(lexer)) {
            dumps.push_back(*dump);
        } else if (lexer.position() == start && lexer.takeWhile(isWordChar).empty()) {
            lexer.advance();
        }
    }
    return dumps;
}

std::vector<Dump> findJsonDumps(std::string_view text) {
    const auto isOnnx = [](std::string_view part) {
        return containsAny(part, {"\"irVersion\"", "\"ir_version\"", "\"opType\"", "\"op_type\""});
    };
    std::vector<Dump> dumps;
    for (std::size_t start = isOnnx(text) ? text.find('{') : nowhere; start != nowhere;) {
        Lexer lexer(text, start);
        if (atJsonModel(lexer)) {
            lexer.skipToken();
            if (isOnnx(lexer.since(start))) {
                dumps.push_back({formatNamed("onnx-json"), start, lexer.position()});
            }
        }
        start = text.find('{', std::max(lexer.position(), start + 1));
    }
    return dumps;
}

std::vector<Dump> findSyntaxDumps(std::string_view text) {
    std::vector<Dump> dumps;
    if (!containsAny(text, {") =>", ")=>", "=> (", "=>("})) {
        return dumps;
    }
    for (Lexer lexer(text); !lexer.isDone();) {
        const std::size_t start = lexer.position();
        if (!atSyntaxHeader(lexer) && !atSignature(lexer, true)) {
            lexer.advance(lexer.takeWhile(isWordChar).empty() ? 1 : 0);
            continue;
        }
        do {
            skipPastBody(lexer);
        } while (atFunction(lexer));
        dumps.push_back({formatNamed("onnx-syntax"), start, lexer.position()});
    }
    return dumps;
}

} // namespace graphloupe::onnx_format
