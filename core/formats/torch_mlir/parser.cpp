#include "core/formats/torch_mlir/parser.h"

namespace graphloupe::mlir {
namespace {

/// Each may cost a search to the end of the text, for a bracket that is never closed.
constexpr std::size_t mostUnreadStatements = 1000;

} // namespace

Parser::Parser(Model& target, const Dump& dump, Progress& progress)
    : model(target), in(*target.sourceText, dump.begin, dump.end), lines(in.text()), progress_(progress) {}

void Parser::report(Severity severity, std::string message, std::size_t offset, Diagnostic::Kind kind) {
    model.diagnostics.push_back(lines.diagnostic(severity, std::move(message), offset, kind));
}

void Parser::reportCutOff() {
    if (!std::exchange(isCutOff_, true)) {
        report(Severity::Error, "the dump is cut off: a '{' is never closed", in.position(), Diagnostic::Kind::CutOff);
    }
}

void Parser::skipUnread(std::size_t begin, const Error& error) {
    const auto* syntax = dynamic_cast<const SyntaxError*>(&error);
    const std::size_t end = lineEnd(in.text(), begin);
    model.diagnostics.push_back(
        lines.unreadStatement(SyntaxError(error.what(), syntax ? std::min(syntax->offset, end) : begin)));
    in.seek(end);
    if (++unreadCount_ == mostUnreadStatements) {
        report(Severity::Error, fmt::format("cannot read on from here, after {} unreadable statements", unreadCount_),
               end, Diagnostic::Kind::Unread);
        in.seek(in.text().size());
        isCutOff_ = true;
    }
}

ValueId Parser::declare(GraphId graph, std::string_view name, Type type, std::size_t offset) {
    const TensorFlavour flavour = flavourOf(type);
    const ValueId value = scopes->declare(graph, name, std::move(type), lines.span(offset, offset));
    model.edit(value).residue = static_cast<char>(flavour);
    return value;
}

const Type& Parser::parseSharedType() {
    Scanner ahead = in;
    ahead.accept('!');
    ahead.takeWhile(isIdentifierChar);
    if (ahead.peek() == '<') {
        ahead.takeBracketed();
    }
    std::optional<Type>& type = types_[ahead.since(in.position())];
    if (!type) {
        type = parseType(in, definitions);
    }
    in.seek(ahead.position());
    return *type;
}

std::string_view Parser::parseLocation() {
    const std::size_t before = in.position();
    in.skipSpaces();
    if (const std::size_t begin = in.position(); in.at("loc(")) {
        in.advance(3);
        in.takeBracketed();
        return in.since(begin);
    }
    in.seek(before);
    return {};
}

std::vector<Argument> Parser::parseArguments() {
    std::vector<Argument> arguments;
    in.expect('(');
    for (skipBlank(in); !in.accept(')'); skipBlank(in)) {
        Argument& argument = arguments.emplace_back(Argument{.offset = in.position()});
        if (in.accept('%')) {
            argument.name = in.takeWhile(isNameChar);
            skipBlank(in);
            in.expect(':');
            skipBlank(in);
        }
        argument.type = parseType(in, definitions);
        const std::size_t suffix = in.position();
        in.skipSpaces();
        if (in.peek() == '{') {
            in.takeBracketed();
        }
        parseLocation();
        argument.suffix = trimmed(in.since(suffix));
        skipBlank(in);
        if (in.peek() != ')') {
            in.expect(',');
        }
    }
    return arguments;
}

void Parser::defineArguments(GraphId graph, std::vector<Argument> arguments) {
    for (Argument& argument : arguments) {
        const ValueId value = declare(graph, argument.name, std::move(argument.type), argument.offset);
        model.edit(value).residue += argument.suffix;
        model.defineAsInput(value, graph);
    }
}

// The first block's arguments are the graph's inputs. A graph has no further blocks, so their labels become nodes.
void Parser::readLabel(GraphId graph) {
    const std::size_t begin = in.position();
    in.advance();
    in.takeWhile(isNameChar);
    const std::string_view label = in.since(begin);
    std::vector<Argument> arguments = in.peek() == '(' ? parseArguments() : std::vector<Argument>();
    in.skipSpaces();
    in.expect(':');
    if (model[graph].nodes.empty()) {
        return defineArguments(graph, std::move(arguments));
    }
    const NodeId node = model.addNode(graph, {.op = std::string(label), .span = lines.span(begin, in.position())});
    for (Argument& argument : arguments) {
        model.defineAsResult(declare(graph, argument.name, std::move(argument.type), argument.offset), node);
    }
}

// Otherwise their closing braces would close the graphs around them.
void Parser::readRegionsOfUnread(GraphId graph, std::size_t begin) {
    NodeId owner;
    for (std::string_view line = trimmed(in.since(begin)); line.ends_with('{') && !isCutOff_;) {
        if (!owner) {
            owner = model.addNode(graph, {.op = "unread.statement", .span = lines.span(begin, begin)});
        }
        in.seek(&line.back() - in.text().data());
        readRegion(model.addSubgraph(owner, fmt::format("region{}", model[owner].attributes.size())), {});
        line = trimmed(in.takeLine());
    }
}

void Parser::readStatement(GraphId graph) {
    const std::size_t begin = in.position();
    progress_.report(static_cast<double>(begin), static_cast<double>(in.text().size()));
    try {
        if (in.peek() == '^') {
            readLabel(graph);
        } else if (in.peek() != '%' && !model[graph].owner && atFunction(in.rest())) {
            in.fail("a function begins inside another one; the lines of several processes may be mixed");
        } else {
            readOperation(*this, graph);
        }
    } catch (const Error& error) {
        skipUnread(begin, error);
        readRegionsOfUnread(graph, begin);
    }
}

void Parser::readRegion(GraphId graph, std::vector<Argument> arguments) {
    const std::size_t begin = in.position();
    try {
        const Scanner::Nesting nesting(in);
        scopes->enter();
        defineArguments(graph, std::move(arguments));
        in.advance();
        for (skipBlank(in); !in.atEnd() && in.peek() != '}' && !in.at("{-#"); skipBlank(in)) {
            readStatement(graph);
        }
        scopes->leave();
    } catch (const SyntaxError& error) {
        report(Severity::Error, fmt::format("cannot read on from here: {}", error.what()), begin,
               Diagnostic::Kind::Unread);
        in.seek(in.text().size());
        isCutOff_ = true;
    }
    if (!in.accept('}')) {
        reportCutOff();
    }
    model.edit(graph).span = lines.span(begin, in.position());
}

} // namespace graphloupe::mlir
