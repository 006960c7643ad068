#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_dumps.h"
#include "core/formats/mindspore/text_literals.h"
#include "core/formats/mindspore/text_names.h"
#include "core/formats/mindspore/text_tokens.h"
#include "core/formats/mindspore/text_types.h"
#include "core/ir/traversal.h"

namespace graphloupe::mindspore {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The text of the section "Caught exception" of an analyze_fail file, on one line.
std::string exceptionText(std::string_view banner) {
    std::string message;
    Scanner scanner(banner, std::min(banner.find("Caught exception:"), banner.size()));
    scanner.takeLine();
    for (int rules = 0; rules < 2 && (scanner.skipWhitespace(), !scanner.atEnd());) {
        const std::string_view line = trimmed(scanner.takeLine());
        if (line.starts_with("-----") || line.starts_with("# =====")) {
            ++rules;
        } else {
            message += fmt::format("{}{}", message.empty() ? "" : " ", line);
        }
    }
    return message;
}

/// Of a node's many locations, the innermost in the user's own program says most.
bool isBetterOrigin(std::string_view location, std::string_view origin) {
    const bool isLibrary = location.find("/mindspore/") != npos || location.find("\\mindspore\\") != npos;
    return origin.empty() || (!isLibrary && location.find("<~~") == npos);
}

Datum missingWeight(const Type& type) {
    const std::optional<Sizes> sizes = type.fixedSizes();
    return Datum::ofTensor(
        {type.dtype, sizes.value_or(Sizes()), MissingData{"a text dump holds no weights", sizes.has_value()}});
}

/// Reads line by line. Both generations are read alike, since some releases mix them in one file.
class TextReader {
public:
    TextReader(Model& model, const Dump& dump)
        : model_(model), scanner_(*model.sourceText, dump.begin, dump.end), lines_(*model.sourceText),
          names_(model, lines_) {}

    void read(Progress& progress) {
        for (std::size_t count = 0; scanner_.skipWhitespace(), !scanner_.atEnd(); ++count) {
            if (count % 4096 == 0) {
                progress.report(static_cast<double>(scanner_.position()), static_cast<double>(scanner_.text().size()));
            }
            try {
                readLine();
            } catch (const SyntaxError& error) {
                model_.diagnostics.push_back(lines_.unreadStatement(error));
                scanner_.takeLine();
            }
        }
        finish();
    }

private:
    struct Parameter {
        std::string name;
        /// The program's own name for it, where the dump gives that apart.
        std::string alias;
        Type type;
        bool isWeight = false;
        std::optional<Datum> data;
        SourceSpan span;
    };

    void readLine() {
        const std::string_view rest = scanner_.rest();
        if (rest[0] == '#') {
            readComment();
        } else if (isIrGraphHeader(rest) || isDatGraphHeader(rest)) {
            readGraphHeader();
        } else if (!graph_ && rest[0] == '%' && atDeclaration()) {
            topParameters_.push_back(takeParameter());
        } else if (graph_ && rest[0] == ':') {
            readDetail();
        } else if (graph_ && scanner_.accept('}')) {
            closeGraph();
        } else if (rest[0] == '%' || atReturn(scanner_) || (graph_ && !scanner_.at("subgraph "))) {
            readStatement();
        } else {
            readFlag();
        }
    }

    void readComment() {
        const std::size_t begin = scanner_.position();
        const std::string_view line = trimmed(scanner_.takeLine());
        const std::string_view text = trimmed(line.substr(1));
        const std::string_view afterColon = trimmed(text.substr(text.find(':') + 1));
        if (text.starts_with("-----") && text.find('>') != npos) {
            frame_ = trimmed(text.substr(text.find('>') + 1));
        } else if (graph_) {
            noteOnStatement(line, text, afterColon);
        } else if (isFailureBanner(line)) {
            const std::size_t end = std::min(scanner_.text().find("# The following shows the IR", begin),
                                             scanner_.text().find("# IR entry", begin));
            scanner_.seek(end == npos ? scanner_.position() : end);
            model_.residue = scanner_.since(begin);
        } else if (isEntryHeader(line)) {
            Scanner name(line, line.find('@') + 1);
            entryName_ = takeName(name, NameKind::Graph);
        } else if (text.starts_with("Total subgraph")) {
            announcedGraphs_ = parseInt(afterColon).value_or(0);
        } else if (text.starts_with("Total params")) {
            entryFlags_ = std::exchange(next_.attributes, {});
        } else if (text.starts_with("[No.")) {
            const std::string_view label = text.substr(text.find(']') + 1);
            next_.metadata.emplace_back("label", trimmed(label.substr(0, label.find(" @ctx"))));
        } else if (text.starts_with("In file ")) {
            next_.metadata.emplace_back("origin", text.substr(8));
        } else if (text.starts_with("Parameters: ")) {
            parameterTypes_ = text.substr(std::min(text.find('('), text.size()));
        }
    }

    void noteOnStatement(std::string_view line, std::string_view text, std::string_view afterColon) {
        if (!node_) {
            return;
        }
        Node& node = model_.edit(node_);
        const bool isWrapped = afterColon.starts_with('(') && afterColon.ends_with(')');
        const std::string_view path = isWrapped ? afterColon.substr(1, afterColon.size() - 2) : afterColon;
        if (text.starts_with("Fullname with scope:")) {
            setFullName(node, path);
        } else if (text.starts_with("scope:") || text.starts_with("Scope:")) {
            node.scope = path;
        } else if (const std::size_t scope = text.find(" #scope: "); scope != npos && node.scope.empty()) {
            // The end of a statement that was wrapped.
            const std::string_view rest = text.substr(scope + 9);
            node.scope = trimmed(rest.substr(0, rest.find(" @ctx.addr")));
        } else if (!text.empty()) {
            if (text.starts_with("In file ") && isBetterOrigin(text, node.origin)) {
                node.origin = text.substr(8);
            }
            node.residue.append(line).push_back('\n');
        }
    }

    /// A line between graphs: a flag of the next one, or something that says nothing of the model.
    void readFlag() {
        const std::size_t begin = scanner_.position();
        const std::string_view line = trimmed(scanner_.takeLine());
        const std::string_view key = trimmed(line.substr(0, line.find(':')));
        if (key.starts_with("subgraph ")) {
            closeGraph();
        } else if (key.size() < line.size() && std::ranges::all_of(key, isWordChar)) {
            Scanner value(line, line.find(':') + 1);
            const std::string_view spelling = trimmed(value.rest());
            const std::optional<std::int64_t> number = parseInt(spelling);
            next_.attributes.push_back(
                {std::string(key), number ? Datum::ofInt(*number) : Datum::ofString(std::string(spelling))});
        } else if (!key.starts_with("Node counting") && !key.starts_with("Total number") && !hasSkippedText_) {
            hasSkippedText_ = true;
            model_.diagnostics.push_back(
                lines_.diagnostic(Severity::Note, "text between the graphs is passed over, first here", begin));
        }
    }

    bool atDeclaration() const {
        Scanner ahead = scanner_;
        ahead.advance();
        const bool isParameter = takeName(ahead, NameKind::Value).starts_with("para");
        if (ahead.skipSpaces(); ahead.accept("= ")) {
            takeName(ahead, NameKind::Graph);
            ahead.skipSpaces();
        }
        return isParameter || (ahead.accept(':') && (ahead.skipSpaces(), ahead.peek() == '<'));
    }

    /// `%para1_x: <T> : has_default`, `%para1 = x : <T>`, or .dat's `%para1 : T = @null # x`.
    Parameter takeParameter() {
        const std::size_t begin = scanner_.position();
        scanner_.expect('%');
        Parameter parameter{takeName(scanner_, NameKind::Value)};
        parameter.span = lines_.span(begin, begin);
        if (scanner_.skipSpaces(); !scanner_.at("= @") && scanner_.accept("= ")) {
            parameter.alias = takeName(scanner_, NameKind::Graph);
        }
        for (scanner_.skipSpaces(); scanner_.accept(':'); scanner_.skipSpaces()) {
            scanner_.skipSpaces();
            const std::string_view field =
                scanner_.peek() == '<'
                    ? takeIrType(scanner_)
                    : trimmed(scanner_.takeWhile([](char c) { return c != ':' && c != '=' && c != '#' && c != '\n'; }));
            if (field == "has_default" || (field == "IsWeight" && scanner_.at(":true"))) {
                parameter.isWeight = true;
            } else if (!parameter.type.isKnown() && (field.starts_with('<') || graph_)) {
                parameter.type = parseType(field);
            }
        }
        if (scanner_.accept("= @")) {
            scanner_.takeWhile([](char c) { return !isWhitespace(c); });
        } else if (scanner_.accept('=')) {
            parameter.data = takeLiteral(scanner_, BareWord::IsSymbol);
        }
        if (scanner_.skipSpaces(); scanner_.accept('#')) {
            parameter.alias = trimmed(scanner_.takeLine());
        }
        return parameter;
    }

    void addParameter(GraphId graph, Parameter parameter) {
        const ValueId id = model_.addUndefined(graph, std::move(parameter.name), std::move(parameter.type));
        model_.edit(id).span = parameter.span;
        model_.edit(id).residue = parameter.alias.empty() ? "" : '=' + parameter.alias;
        if (!parameter.isWeight) {
            model_.defineAsInput(id, graph);
        }
        if (parameter.data || parameter.isWeight) {
            model_.defineAsConstant(id, graph, parameter.data.value_or(missingWeight(model_[id].type)));
        }
        names_.defineValue(id);
    }

    void openGraph(std::string name, std::string parentName, std::size_t offset) {
        closeGraph();
        next_.name = std::move(name);
        next_.span = lines_.span(offset, offset);
        graph_ = model_.addGraph(std::exchange(next_, {}));
        names_.defineGraph(graph_, std::move(parentName));
        if (!topParameters_.empty() && (entryName_.empty() || entryName_ == model_[graph_].name)) {
            adoptTopParameters(graph_);
        }
    }

    void adoptTopParameters(GraphId graph) {
        for (Parameter& parameter : std::exchange(topParameters_, {})) {
            addParameter(graph, std::move(parameter));
        }
    }

    void readGraphHeader() {
        const std::size_t begin = scanner_.position();
        scanner_.takeWhile(isWordChar);
        scanner_.skipSpaces();
        scanner_.accept('@');
        std::string name = takeName(scanner_, NameKind::Graph);
        std::string parentName;
        if (scanner_.accept(" parent: [subgraph @") || scanner_.accept('[')) {
            parentName = takeName(scanner_, NameKind::Graph);
            scanner_.accept(']');
        }
        openGraph(std::move(name), std::move(parentName), begin);
        Scanner types(std::exchange(parameterTypes_, {}));
        scanner_.expect('(');
        for (scanner_.skipWhitespace(); !scanner_.accept(')'); scanner_.skipWhitespace()) {
            if (!scanner_.accept(',')) {
                Parameter parameter = takeParameter();
                if (types.takeWhile([](char c) { return c != '<'; }); !types.atEnd()) {
                    parameter.type = parseType(takeIrType(types));
                }
                addParameter(graph_, std::move(parameter));
            }
        }
        scanner_.skipSpaces();
        scanner_.expect('{');
    }

    void closeGraph() {
        if (graph_ && !hasReturned_) {
            const std::string message =
                fmt::format("the graph '{}' is cut off before its Return", printable(model_[graph_].name));
            model_.diagnostics.push_back(
                lines_.diagnostic(Severity::Warning, message, scanner_.position(), Diagnostic::Kind::CutOff));
            // The last result stands in, so that the part that is there can still be run.
            if (!model_[graph_].nodes.empty()) {
                model_.addOutput(graph_, model_[model_[graph_].nodes.back()].outputs[0]);
            }
        }
        if (graph_) {
            model_.edit(graph_).span.lastLine = lines_.span(scanner_.position(), scanner_.position()).line;
        }
        graph_ = {};
        node_ = {};
        hasReturned_ = expectsTypes_ = false;
    }

    void readStatement() {
        const std::size_t begin = scanner_.position();
        if (!graph_) {
            openGraph(entryName_.empty() || names_.firstGraph(entryName_) ? "fragment" : entryName_, {}, begin);
        }
        node_ = {};
        expectsTypes_ = false;
        Statement statement;
        takeStatement(scanner_, statement);
        statement.node.span = lines_.span(begin, scanner_.position());
        isIndirect_ = statement.isIndirect;
        expectsTypes_ = true;
        statement.isReturn ? addReturn(statement) : addNode(statement, begin);
    }

    void addReturn(Statement& statement) {
        hasReturned_ = true;
        for (OperandText& operand : statement.operands) {
            const Use use{{}, graph_, static_cast<std::uint32_t>(model_[graph_].outputs.size())};
            const ValueId value = names_.operand(std::move(operand), use);
            model_.addOutput(graph_, value);
            if (std::exchange(frame_, std::nullopt) && value && model_[value].producer) {
                model_.focus = model_[value].producer;
            }
        }
    }

    void addNode(Statement& statement, std::size_t offset) {
        Node& node = statement.node;
        node_ = {model_.nodeLimit()};
        node.inputs.reserve(statement.operands.size());
        for (OperandText& operand : statement.operands) {
            const Use use{node_, graph_, static_cast<std::uint32_t>(node.inputs.size())};
            node.inputs.push_back(names_.operand(std::move(operand), use));
        }
        if (frame_) {
            node.metadata.emplace_back(failedFrameKey, *std::exchange(frame_, std::nullopt));
            model_.focus = node_;
        }
        const SourceSpan span = node.span;
        model_.addNode(graph_, std::move(node));
        const ValueId result = model_.addResult(node_, std::move(statement.result), std::move(statement.type));
        model_.edit(result).span = span;
        names_.defineValue(result);
        if (!statement.calleeGraph.empty()) {
            names_.call(node_, std::move(statement.calleeGraph), offset);
        }
    }

    /// The first line after a statement gives the inferred types. Later ones give the scope, or types on the device.
    void readDetail() {
        const std::size_t begin = scanner_.position();
        scanner_.advance();
        scanner_.skipSpaces();
        scanner_.expect('(');
        const bool holdsTypes = scanner_.peek() == '<' || scanner_.peek() == ')';
        if (holdsTypes && std::exchange(expectsTypes_, false)) {
            readTypes();
        } else if (const std::string_view rest = trimmed(scanner_.takeLine()); !node_) {
            return;
        } else if (holdsTypes || rest.find("->") != npos || rest.empty()) {
            model_.edit(node_).residue.append(scanner_.since(begin)).push_back('\n');
        } else if (const std::string_view path = rest.substr(0, rest.size() - 1); path.find("-op") != npos) {
            setFullName(model_.edit(node_), path);
        } else {
            model_.edit(node_).scope = path;
        }
    }

    void readTypes() {
        for (std::uint32_t slot = isIndirect_ ? 1 : 0; scanner_.peek() == '<'; ++slot) {
            names_.noteOperandType({node_, graph_, slot}, takeIrType(scanner_));
            scanner_.accept(',');
            scanner_.skipSpaces();
        }
        scanner_.expect(')');
        if (node_ && scanner_.accept(" -> (")) {
            model_.edit(model_[node_].outputs[0]).type = parseType(takeIrType(scanner_));
        }
        scanner_.takeLine();
    }

    void finish() {
        closeGraph();
        if (!topParameters_.empty()) {
            // The entry graph is printed last, and the dump ends before it.
            openGraph(entryName_.empty() ? "main" : entryName_, {}, scanner_.position());
            closeGraph();
        }
        if (!model_.entry) {
            fail("this MindSpore dump ends before its first graph");
        }
        if (const GraphId named = names_.firstGraph(entryName_)) {
            model_.entry = named;
        }
        if (model_[model_.entry].attributes.empty()) {
            model_.edit(model_.entry).attributes = std::move(entryFlags_);
        }
        names_.finish();
        turnReferencesIntoWeights();
        if (announcedGraphs_ > model_.graphLimit()) {
            const std::string message =
                fmt::format("the dump announces {} graphs, and holds {}", announcedGraphs_, model_.graphLimit());
            model_.diagnostics.push_back(lines_.diagnostic(Severity::Warning, message, scanner_.position()));
        }
        reportFailure();
    }

    /// Most releases mark a weight by its type alone.
    void turnReferencesIntoWeights() {
        std::vector<ValueId> inputs;
        for (const ValueId id : std::exchange(model_.edit(model_.entry).inputs, {})) {
            if (isReference(model_[id].type) && !model_[id].constant) {
                model_.undefine(id);
                model_.defineAsConstant(id, model_.entry, missingWeight(model_[id].type));
            } else {
                inputs.push_back(id);
            }
        }
        model_.edit(model_.entry).inputs = std::move(inputs);
    }

    void reportFailure() {
        const std::string cause = exceptionText(model_.residue);
        if (model_.focus || !cause.empty()) {
            Diagnostic failure{.message = "MindSpore's compiler failed here", .node = model_.focus};
            failure.message += cause.empty() ? "; the file does not say why" : ": " + cause;
            failure.span = model_.focus ? model_[model_.focus].span : SourceSpan();
            model_.diagnostics.insert(model_.diagnostics.begin(), std::move(failure));
        }
    }

    Model& model_;
    Scanner scanner_;
    LineIndex lines_;
    TextNames names_;

    std::string entryName_;
    std::vector<Attribute> entryFlags_;
    std::vector<Parameter> topParameters_;
    std::int64_t announcedGraphs_ = 0;
    bool hasSkippedText_ = false;

    // What the lines above a graph's header say of it.
    Graph next_;
    std::string_view parameterTypes_;

    GraphId graph_;
    bool hasReturned_ = false;
    /// The number on the arrow above the next statement.
    std::optional<std::string_view> frame_;
    // Of the latest statement. A Return is no node.
    NodeId node_;
    bool isIndirect_ = false;
    bool expectsTypes_ = false;
};

} // namespace

void readTextDump(Model& model, const Dump& dump, Progress& progress) {
    TextReader(model, dump).read(progress);
}

} // namespace graphloupe::mindspore
