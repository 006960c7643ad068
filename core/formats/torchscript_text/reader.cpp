#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/ssa/value_scopes.h"
#include "core/formats/torchscript_text/syntax.h"

namespace graphloupe::torchscript {
namespace {

/// How far past its first line a statement may run, as when a mail wrapped it.
constexpr std::size_t longestContinuation = 4096;

struct Definition {
    std::string_view name;
    Type type;
    std::size_t offset = 0;
};

/// A graph with its own names, and those of its nodes whose `with` trailer is still to come.
struct Unit {
    std::unordered_map<std::string, NodeId> awaitingTrailer;
};

void skipBlank(Scanner& in) {
    for (in.skipWhitespace(); in.peek() == '#' || in.at("//"); in.skipWhitespace()) {
        in.takeLine();
    }
}

Definition parseDefinition(Scanner& in) {
    Definition definition{.offset = in.position()};
    in.expect('%');
    std::string_view name = in.takeWhile(isNameChar);
    // Written by hand, the colon may touch the name or the type.
    if (const std::size_t colon = name.rfind(':');
        colon != std::string_view::npos && !in.at(" :") && (colon == 0 || name[colon - 1] != ':')) {
        name = name.substr(0, colon);
        in.seek(definition.offset + 1 + colon);
    }
    if (name.empty()) {
        in.failExpecting("a name");
    }
    definition.name = name;
    in.skipSpaces();
    if (in.accept(':')) {
        in.skipWhitespace();
        definition.type = parseType(in);
    }
    return definition;
}

std::vector<std::string_view> parseUses(Scanner& in) {
    std::vector<std::string_view> names;
    in.expect('(');
    for (in.skipWhitespace(); !in.accept(')'); in.skipWhitespace()) {
        in.expect('%');
        names.push_back(in.takeWhile(isNameChar));
        if (names.back().empty()) {
            in.failExpecting("a name");
        }
        in.skipWhitespace();
        if (!in.accept(',') && in.peek() != ')') {
            in.failExpecting("',' or ')'");
        }
    }
    return names;
}

void parseAttributes(Scanner& in, Node& node, const Type& result) {
    in.expect('[');
    for (in.skipWhitespace(); !in.accept(']'); in.skipWhitespace()) {
        const std::string_view name = in.takeWhile(isOperatorChar);
        in.skipSpaces();
        in.expect('=');
        Datum value = parseAttributeValue(in, node.op, name, result);
        if (name == "onnx_name" && value.is(Datum::Kind::String)) {
            node.name = value.text();
        } else {
            node.attributes.push_back({std::string(name), std::move(value)});
        }
        if (in.peek() != ']') {
            in.expect(',');
        }
    }
}

/// `, uses = [...], scope: path; # file:line:column`
void parseSuffixes(Scanner& in, Node& node) {
    in.skipSpaces();
    if (in.accept(", uses = ")) {
        in.takeBracketed();
    }
    if (in.accept(", scope:")) {
        const std::size_t begin = in.position();
        const std::string_view line = in.takeLine();
        const std::string_view scope = line.substr(0, std::min(line.find(" #"), line.find(';')));
        node.scope = trimmed(scope);
        in.seek(begin + scope.size());
    }
    in.accept(';');
    in.skipSpaces();
    if (in.accept('#')) {
        node.origin = trimmed(in.takeLine());
    } else if (in.at("//")) {
        in.takeLine();
    } else if (!in.atLineEnd()) {
        in.failExpecting("the end of the line");
    }
}

/// Of `prim::FusionGroup_0`, the length of `prim::FusionGroup`; 0 for an operator without such a number.
std::size_t lengthWithoutNumber(std::string_view op) {
    const std::size_t last = op.find_last_not_of("0123456789");
    return last != std::string_view::npos && last + 1 < op.size() && op[last] == '_' ? last : 0;
}

class Reader {
public:
    Reader(Model& model, const Dump& dump)
        : model_(model), in_(*model.sourceText, dump.begin, dump.end), lines_(in_.text()), scopes_(model) {}

    void read(Progress& progress) {
        const std::size_t first = in_.position();
        for (skipBlank(in_); !in_.atEnd(); skipBlank(in_)) {
            const std::size_t begin = in_.position();
            progress.report(static_cast<double>(begin - first), static_cast<double>(in_.text().size() - first));
            try {
                readLine();
            } catch (const SyntaxError& error) {
                skipUnread(begin, error.what(), error.offset);
            } catch (const Error& error) {
                skipUnread(begin, error.what(), begin);
            }
        }
        closeUnfinished();
        if (const std::int64_t opset = guessOnnxOpset(model_)) {
            model_.opsets.push_back({"", opset});
        }
    }

private:
    void skipUnread(std::size_t begin, const std::string& message, std::size_t offset) {
        const std::size_t end = lineEnd(in_.text(), begin);
        model_.diagnostics.push_back(lines_.unreadStatement(SyntaxError(message, std::min(offset, end))));
        in_.seek(end);
        owner_ = {};
    }

    void report(Severity severity, std::string message, Diagnostic::Kind kind = Diagnostic::Kind::General) {
        model_.diagnostics.push_back(lines_.diagnostic(severity, std::move(message), in_.position(), kind));
    }

    void readLine() {
        const std::string_view rest = in_.rest();
        if (rest[0] == '%' || rest[0] == '=') {
            readStatement();
        } else if (atGraphHeader(rest)) {
            readHeader({});
        } else if (atTrailer(rest)) {
            readTrailerHeader();
        } else if (atBlockHeader(rest)) {
            readBlockHeader();
        } else if (in_.accept("->")) {
            readBlockEnd();
        } else if (in_.acceptWord("return")) {
            readReturn();
        } else if (!in_.accept('}')) {
            in_.failExpecting("a statement");
        }
    }

    GraphId currentGraph() {
        if (open_.empty()) {
            if (!units_.empty()) {
                in_.fail("it follows the graph's return");
            }
            report(Severity::Warning, "these statements have no 'graph(...)' header, so their inputs are not defined");
            beginUnit(model_.addGraph({}));
        }
        return open_.back();
    }

    void beginUnit(GraphId graph) {
        units_.emplace_back();
        scopes_.beginFunction(graph);
        open(graph);
    }

    void open(GraphId graph) {
        model_.edit(graph).span = lines_.span(in_.position(), in_.position());
        open_.push_back(graph);
        scopes_.enter();
        owner_ = {};
    }

    void close() {
        Graph& graph = model_.edit(open_.back());
        graph.span.lastLine = lines_.span(in_.position(), in_.position()).line;
        owner_ = graph.owner;
        open_.pop_back();
        scopes_.leave();
    }

    void closeUnfinished() {
        if (!open_.empty()) {
            report(Severity::Error, "the dump is cut off: the graph ends without its 'return'",
                   Diagnostic::Kind::CutOff);
        }
        while (!open_.empty()) {
            close();
        }
    }

    ValueId declare(Definition& definition) {
        return scopes_.declare(open_.back(), definition.name, std::move(definition.type),
                               lines_.span(definition.offset, definition.offset));
    }

    /// `(%a : T, %b : T):`, or with line breaks for the commas and `{` for the colon.
    void readInputs() {
        in_.takeWhile([](char c) { return c != '('; });
        in_.advance();
        for (skipBlank(in_); !in_.atEnd() && !in_.accept(')'); skipBlank(in_)) {
            const std::size_t begin = in_.position();
            try {
                Definition input = parseDefinition(in_);
                in_.skipSpaces();
                if (in_.peek() == '=') {
                    in_.seek(begin);
                    report(Severity::Error, "the list of inputs is not closed before this statement",
                           Diagnostic::Kind::Unread);
                    return;
                }
                model_.defineAsInput(declare(input), open_.back());
                in_.accept(',');
            } catch (const SyntaxError& error) {
                skipUnread(begin, error.what(), error.offset);
                if (const std::string_view line = trimmed(in_.since(begin));
                    line.ends_with(':') || line.ends_with('{')) {
                    return;
                }
            }
        }
        in_.skipSpaces();
        in_.advance(in_.peek() == ':' || in_.peek() == '{' ? 1 : 0);
    }

    void readHeader(NodeId owner, std::string name = {}) {
        closeUnfinished();
        const GraphId graph = owner ? model_.addSubgraph(owner, "Subgraph") : model_.addGraph({});
        model_.edit(graph).name = std::move(name);
        beginUnit(graph);
        readInputs();
    }

    // Trailers have trailers, numbered from 0 again, so a name goes to the innermost graph that awaits it.
    void readTrailerHeader() {
        in_.expect("with ");
        const std::string name(in_.takeWhile(isOperatorChar));
        NodeId owner;
        for (std::size_t depth = std::min<std::size_t>(units_.size(), limits::textNesting); depth > 0 && !owner;
             --depth) {
            if (const auto entry = units_[depth - 1].awaitingTrailer.extract(name)) {
                owner = entry.mapped();
                model_.edit(owner).op.resize(lengthWithoutNumber(name));
                units_.resize(depth);
            }
        }
        readHeader(owner, name);
    }

    void readBlockHeader() {
        const std::size_t begin = in_.position();
        const std::string name(in_.takeWhile(isWordChar));
        in_.seek(begin);
        currentGraph();
        const auto blocksOf = [&](NodeId node) {
            return std::ranges::count_if(model_[node].attributes, [](const Attribute& attribute) {
                return attribute.value.is(Datum::Kind::Graph);
            });
        };
        const auto isNextOf = [&](NodeId node) { return node && name == fmt::format("block{}", blocksOf(node)); };
        if (!isNextOf(owner_) && open_.size() > 1 && isNextOf(model_[open_.back()].owner)) {
            report(Severity::Error, "the block before this one has no '->'", Diagnostic::Kind::Unread);
            close();
        }
        if (open_.size() >= limits::textNesting) {
            report(Severity::Error,
                   fmt::format("cannot read on from here: blocks are nested more than {} deep", limits::textNesting),
                   Diagnostic::Kind::Unread);
            in_.seek(in_.text().size());
            return;
        }
        if (!owner_ || model_[owner_].attribute(name)) {
            const bool isKnown = !model_.diagnostics.empty() && model_.diagnostics.back().marksGap();
            report(Severity::Warning, "this block's statement is missing or could not be read",
                   isKnown ? Diagnostic::Kind::General : Diagnostic::Kind::Unread);
            owner_ = model_.addNode(open_.back(), {.op = "unread::statement", .span = lines_.span(begin, begin)});
        }
        open(model_.addSubgraph(owner_, name));
        readInputs();
    }

    /// Closes the graph even where its outputs cannot be read.
    void readOutputs() {
        const std::size_t begin = in_.position();
        try {
            in_.skipSpaces();
            for (const std::string_view name : parseUses(in_)) {
                model_.addOutput(open_.back(), scopes_.use(name));
            }
            in_.accept(';');
        } catch (const SyntaxError& error) {
            skipUnread(begin, error.what(), error.offset);
        }
        close();
    }

    void readBlockEnd() {
        if (open_.size() < 2) {
            in_.fail("no block is open");
        }
        readOutputs();
    }

    void readReturn() {
        currentGraph();
        while (open_.size() > 1) {
            report(Severity::Error, "a block before this 'return' has no '->'", Diagnostic::Kind::Unread);
            close();
        }
        readOutputs();
        in_.takeLine();
    }

    void readStatement() {
        const GraphId graph = currentGraph();
        const std::size_t begin = in_.position();
        Scanner in(in_.text(), begin, lineEnd(in_.text(), begin) + longestContinuation);
        results_.clear();
        for (; !in.accept('='); in.skipWhitespace()) {
            if (!results_.empty() && !in.accept(',')) {
                in.failExpecting("',' or '='");
            }
            in.skipWhitespace();
            results_.push_back(parseDefinition(in));
        }
        Node node = parseOperator(in);
        const std::vector<std::string_view> operands = parseUses(in);
        parseSuffixes(in, node);
        in_.seek(in.position());

        node.span = lines_.span(begin, in.position());
        node.inputs.reserve(operands.size());
        for (const std::string_view name : operands) {
            node.inputs.push_back(scopes_.use(name));
        }
        owner_ = model_.addNode(graph, std::move(node));
        for (Definition& result : results_) {
            model_.defineAsResult(declare(result), owner_);
        }
        if (lengthWithoutNumber(model_[owner_].op) > 0) {
            units_.back().awaitingTrailer.emplace(model_[owner_].op, owner_);
        }
    }

    Node parseOperator(Scanner& in) const {
        static const Type unknown;
        in.skipWhitespace();
        const std::size_t begin = in.position();
        const bool isPython = in.accept('^');
        if (isPython ? in.takeWhile(CharSet::word(".<>")).empty() : in.takeWhile(isOperatorChar).empty()) {
            in.failExpecting("an operator");
        }
        Node node{.op = std::string(in.since(begin))};
        if (in.peek() == '[') {
            parseAttributes(in, node, results_.empty() ? unknown : results_[0].type);
        }
        if (isPython && in.peek() == '(' && in.peek(1) != '%') {
            node.attributes.push_back({"arguments", Datum::ofSymbol(std::string(in.takeBracketed()))});
        }
        in.skipWhitespace();
        return node;
    }

    Model& model_;
    Scanner in_;
    LineIndex lines_;
    ValueScopes scopes_;
    std::vector<Unit> units_;
    /// The unit's graph, and the blocks inside it.
    std::vector<GraphId> open_;
    /// The node that a block header would belong to.
    NodeId owner_;
    std::vector<Definition> results_;
};

} // namespace

void readDump(Model& model, const Dump& dump, Progress& progress) {
    Reader(model, dump).read(progress);
}

} // namespace graphloupe::torchscript
