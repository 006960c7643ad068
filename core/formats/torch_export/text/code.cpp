#include "core/formats/torch_export/text/statements.h"

#include <map>

namespace graphloupe::fx {
namespace {

using Piece = PythonExpression::Kind;

/// `# File: model.py:12 in forward, code: x = self.fc(x)`. Any other comment begins nodes of unknown origin.
std::string originInComment(std::string_view comment) {
    constexpr std::string_view fileMark = "File: ";
    constexpr std::string_view codeMark = ", code: ";
    const std::size_t file = comment.find(fileMark);
    if (file == std::string_view::npos) {
        return {};
    }
    std::string origin(trimmed(comment.substr(file + fileMark.size())));
    const std::size_t code = origin.find(codeMark);
    return code == std::string::npos ? origin : origin.replace(code, codeMark.size(), ": ");
}

/// After its colon. Until PyTorch 2.2 it had no quotes.
std::string_view takeAnnotation(Scanner& in) {
    in.skipSpaces();
    return in.peek() == '"' ? in.takeQuoted() : trimmed(in.takeUntil(CharSet("=,;\n")));
}

class CodeParser {
public:
    CodeParser(std::string_view text, std::size_t begin, std::size_t end) : in_(text, begin, end) {
        graph_.begin = begin;
        graph_.end = end;
    }

    PrintedGraph parse() && {
        guarded([&] { readHeader(); });
        for (skipComments(); !in_.atEnd() && !graph_.result; skipComments()) {
            guarded([&] { readLine(); });
        }
        return std::move(graph_);
    }

private:
    void guarded(const auto& read) {
        const std::size_t begin = in_.position();
        try {
            read();
        } catch (const SyntaxError& error) {
            // One whose brackets stay open has run on into the next statements.
            const std::size_t end = lineEnd(in_.text(), begin);
            graph_.unread.emplace_back(error.what(), std::min(error.offset, end));
            in_.seek(end);
        }
    }

    void skipComments() {
        for (in_.skipWhitespace(); in_.peek() == '#' || in_.at("\"\"\""); in_.skipWhitespace()) {
            if (in_.accept("\"\"\"")) {
                in_.seek(std::min(in_.text().find("\"\"\"", in_.position()), in_.text().size()) + 3);
            } else {
                origin_ = originInComment(in_.takeLine());
            }
        }
    }

    bool accept(char sign) {
        in_.skipSpaces();
        return in_.accept(sign);
    }

    void readHeader() {
        in_.takeUntil(CharSet("(\n"));
        in_.expect('(');
        for (skipComments(); !in_.accept(')'); skipComments()) {
            PrintedGraph::Parameter parameter{{.begin = in_.position()}};
            in_.takeWhile([](char c) { return c == '*'; });
            parameter.name = in_.takeWhile(isWordChar);
            parameter.annotation = accept(':') ? takeAnnotation(in_) : "";
            parameter.hasDefault = accept('=');
            parameter.value = parameter.hasDefault ? readPythonExpression(in_) : PythonExpression();
            parameter.end = in_.position();
            if (!accept(',') && in_.peek() != ')' && !in_.atLineEnd() && in_.peek() != '#') {
                in_.failExpecting("',' or ')'");
            }
            if (in_.position() == parameter.begin) {
                in_.failExpecting("a parameter");
            }
            if (!parameter.name.empty() && parameter.name != "self") {
                graph_.parameters.push_back(std::move(parameter));
            }
        }
        in_.takeLine();
    }

    void readLine() {
        if (in_.acceptWord("return")) {
            readResult();
            return;
        }
        do {
            in_.skipSpaces();
            if (!in_.atLineEnd() && in_.peek() != '#') {
                readStatement();
            }
        } while (accept(';'));
        if (!in_.atLineEnd() && in_.peek() != '#') {
            in_.failExpecting("the end of the statement");
        }
        in_.takeLine();
    }

    void readResult() {
        in_.skipSpaces();
        PythonExpression result = in_.atLineEnd() ? PythonExpression{.kind = Piece::Tuple} : readPythonExpression(in_);
        if (accept(',')) {
            result = {.kind = Piece::Tuple, .parts = {result}};
            do {
                result.parts.push_back(readPythonExpression(in_));
            } while (accept(','));
        }
        const bool unflattens = result.isCallOf("pytree.tree_unflatten") && result.parts.size() > 1;
        graph_.result = unflattens ? result.parts[1] : result;
    }

    void readStatement() {
        Statement statement{.origin = origin_, .begin = in_.position()};
        PythonExpression target = readPythonExpression(in_);
        const bool isName = target.kind == Piece::Name;
        if (isName && accept(':')) {
            statement.annotation = declared_[target.text] = takeAnnotation(in_);
            if (in_.skipSpaces(); in_.peek() != '=') {
                return;
            }
        }
        if (isName && in_.peek() == ',') {
            return readFlattenedInputs(target.text);
        }
        const std::string_view sign = in_.takeWhile(CharSet("+-*/%@&|^<>"));
        if (target.kind != Piece::Call) {
            in_.expect('=');
            statement.value = readPythonExpression(in_);
        }
        if (target.kind == Piece::Call) {
            statement.value = std::move(target);
        } else if (target.kind == Piece::Subscript && sign.empty()) {
            target.parts.push_back(std::move(statement.value));
            statement.value =
                callExpression(nameExpression("operator.setitem", statement.begin), std::move(target.parts));
        } else if (!isName || target.text.find('.') != std::string::npos) {
            throw SyntaxError("only a name can be assigned to", statement.begin);
        } else if (!sign.empty()) {
            statement.name = target.text;
            statement.value = {
                .kind = Piece::Operator, .text = fmt::format("{}=", sign), .parts = {target, statement.value}};
        } else if (isRelease(statement.value)) {
            return;
        } else {
            statement.name = target.text;
        }
        statement.end = in_.position();
        graph_.statements.push_back(std::move(statement));
    }

    /// `a = b = None` only frees memory.
    bool isRelease(PythonExpression& value) {
        bool isChain = false;
        for (; accept('='); isChain = true) {
            value = readPythonExpression(in_);
        }
        const bool isNone = value.kind == Piece::Literal && value.literal.isNone();
        if (isChain && !isNone) {
            in_.fail("only None can be assigned to several names");
        }
        return isNone;
    }

    /// `x, y, = fx_pytree.tree_flatten_spec(...)` gives the real inputs of a module that takes nested ones.
    void readFlattenedInputs(const std::string& first) {
        std::vector<PrintedGraph::Parameter> inputs{{{.name = first, .annotation = declared_[first]}}};
        while (accept(',') && !accept('=')) {
            const std::string name(in_.takeWhile(isWordChar));
            inputs.push_back({{.name = name, .annotation = declared_[name]}});
        }
        accept('=');
        const PythonExpression source = readPythonExpression(in_);
        if (!source.isCallOf("fx_pytree.tree_flatten_spec") || !graph_.statements.empty()) {
            throw SyntaxError("only the inputs can be unpacked", source.offset);
        }
        for (PrintedGraph::Parameter& input : inputs) {
            input.begin = input.end = source.offset;
        }
        graph_.parameters = std::move(inputs);
    }

    Scanner in_;
    PrintedGraph graph_;
    std::string origin_;
    std::map<std::string, std::string_view> declared_;
};

} // namespace

PrintedGraph parseCode(std::string_view text, std::size_t begin, std::size_t end) {
    return CodeParser(text, begin, end).parse();
}

PythonExpression nameExpression(std::string name, std::size_t offset) {
    return {.kind = Piece::Name, .text = std::move(name), .offset = offset};
}

PythonExpression callExpression(PythonExpression function, std::vector<PythonExpression> arguments) {
    const std::size_t offset = function.offset;
    arguments.insert(arguments.begin(), std::move(function));
    return {.kind = Piece::Call, .parts = std::move(arguments), .offset = offset};
}

} // namespace graphloupe::fx
