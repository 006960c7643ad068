#include "core/base/text.h"
#include "core/formats/torch_mlir/parser.h"
#include "core/formats/torch_mlir/residue.h"

#include <algorithm>

namespace graphloupe::mlir {
namespace {

std::optional<Datum> takeAttribute(std::vector<Attribute>& attributes, std::string_view name) {
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    if (found == attributes.end()) {
        return std::nullopt;
    }
    Datum value = std::move(found->value);
    attributes.erase(found);
    return value;
}

std::string plainText(const Datum& datum) {
    return datum.is(Datum::Kind::String) ? datum.text() : datumText(datum);
}

/// An import from ONNX notes the model's opsets and producer on its function.
void readOnnxFacts(Model& model, GraphId function) {
    constexpr std::string_view prefix = "torch.onnx_meta.";
    std::vector<Opset> opsets;
    for (const Attribute& attribute : model[function].attributes) {
        const std::string_view name = attribute.name;
        if (name == "torch.onnx_meta.opset_version" && attribute.value.is(Datum::Kind::Int)) {
            opsets.push_back({"", attribute.value.asInt()});
        } else if (name == "torch.onnx_meta.opset_versions" && attribute.value.is(Datum::Kind::Dict)) {
            for (std::size_t i = 0; i < attribute.value.items().size(); ++i) {
                if (const Datum& version = attribute.value.items()[i]; version.is(Datum::Kind::Int)) {
                    opsets.push_back({attribute.value.keys()[i].text(), version.asInt()});
                }
            }
        } else if (name.starts_with(prefix) && model.opsets.empty()) {
            model.properties.emplace_back(name.substr(prefix.size()), plainText(attribute.value));
        }
    }
    if (model.opsets.empty()) {
        model.opsets = opsets;
    }
    model.edit(function).opsets = std::move(opsets);
}

/// Modules, functions, and the declarations between them.
class ModuleReader {
public:
    ModuleReader(Model& model, const Dump& dump, Progress& progress)
        : model_(model), parser_(model, dump, progress), in_(parser_.in), moduleScopes_(model), functionScopes_(model),
          moduleLevel_(model.addGraph({})) {
        moduleScopes_.beginFunction(moduleLevel_);
    }

    void read() {
        readResources();
        for (skipBlank(in_); !in_.atEnd(); skipBlank(in_)) {
            const std::size_t begin = in_.position();
            try {
                readItem();
            } catch (const Error& error) {
                parser_.skipUnread(begin, error);
                openModules_ += trimmed(in_.since(begin)).ends_with('{') ? 1 : 0;
            }
        }
        if (openModules_ > 0) {
            parser_.reportCutOff();
        }
        finish();
    }

private:
    void keep(char kind, std::string_view text) { model_.residue.append(1, kind).append(text) += fieldSeparator; }

    /// The section comes last, and literals before it need its data.
    void readResources() {
        Scanner in = in_;
        for (std::size_t found = in.text().find("{-#", in.position()); found != std::string_view::npos;
             found = in.text().find("{-#", in.position())) {
            in.seek(found + 3);
            try {
                readResourceEntries(in);
            } catch (const SyntaxError& error) {
                parser_.report(Severity::Error, fmt::format("cannot read the resources from here: {}", error.what()),
                               error.offset, Diagnostic::Kind::Unread);
            }
        }
    }

    void readResourceEntries(Scanner& in) {
        static constexpr CharSet isPunctuation("{}, \t\n");
        for (in.takeWhile(isPunctuation); !in.accept("#-}"); in.takeWhile(isPunctuation)) {
            std::string key = parseKey(in);
            in.skipSpaces();
            in.expect(':');
            in.skipWhitespace();
            if (in.at("\"0x")) {
                parser_.definitions.resources.emplace(std::move(key), in.takeQuoted().substr(2));
            } else if (in.peek() == '"') {
                in.takeQuoted();
            } else {
                in.takeWhile(isWordChar);
            }
        }
    }

    void readItem() {
        const std::string_view rest = in_.rest();
        if (in_.accept("{-#")) {
            const std::size_t end = rest.find("#-}");
            in_.advance(std::min(end, rest.size()));
        } else if (in_.accept('}')) {
            openModules_ = std::max(0, openModules_ - 1);
            if (in_.accept(')')) {
                readGenericTail(moduleAttributes_);
            }
            parser_.parseLocation();
        } else if (atAlias(rest)) {
            readAlias();
        } else if (atModule(rest)) {
            readModuleHeader();
        } else if (atFunction(rest)) {
            readFunction();
        } else if (rest.starts_with("^bb0:")) {
            in_.advance(5);
        } else {
            readDeclaration();
        }
    }

    void readAlias() {
        static constexpr CharSet endsLine("\n");
        const std::size_t begin = in_.position();
        in_.advance();
        in_.takeWhile(isNameChar);
        const std::string_view name = in_.since(begin);
        in_.expect(" = ");
        if (name[0] == '!') {
            in_.accept("type ");
            parser_.definitions.types[name.substr(1)] = parseType(in_, parser_.definitions);
        } else {
            parser_.definitions.attributes[name] = trimmed(in_.takeUntil(endsLine));
        }
        keep(kept::alias, trimmed(in_.since(begin)));
    }

    /// `"name"() <{properties}> (`
    void readGenericHead(std::vector<Attribute>& attributes) {
        in_.takeQuoted();
        in_.expect("()");
        skipBlank(in_);
        if (in_.accept('<')) {
            parseDictionary(in_, parser_.definitions, attributes);
            in_.expect('>');
            skipBlank(in_);
        }
        in_.expect('(');
        skipBlank(in_);
    }

    /// ` {attributes} : () -> ()`
    void readGenericTail(std::vector<Attribute>& attributes) {
        skipBlank(in_);
        if (in_.peek() == '{') {
            parseDictionary(in_, parser_.definitions, attributes);
            skipBlank(in_);
        }
        in_.expect(':');
        skipBlank(in_);
        parseType(in_, parser_.definitions);
    }

    void readKeywordAttributes(std::vector<Attribute>& attributes) {
        skipBlank(in_);
        if (in_.acceptWord("attributes")) {
            skipBlank(in_);
            parseDictionary(in_, parser_.definitions, attributes);
            skipBlank(in_);
        }
    }

    void readModuleHeader() {
        std::vector<Attribute> attributes;
        if (in_.peek() == '"') {
            readGenericHead(attributes);
        } else {
            in_.takeWhile(isIdentifierChar);
            in_.skipSpaces();
            if (in_.accept('@')) {
                attributes.push_back({"sym_name", Datum::ofString(parseKey(in_))});
            }
            readKeywordAttributes(attributes);
        }
        in_.expect('{');
        if (openModules_++ == 0) {
            moduleAttributes_ = std::move(attributes);
        }
    }

    /// One field for the attributes of each result. The types are those of the values returned.
    std::string readResultTypes() {
        std::string fields;
        skipBlank(in_);
        if (in_.accept("->")) {
            skipBlank(in_);
            if (in_.peek() != '(') {
                parseType(in_, parser_.definitions);
                return fields;
            }
            for (const Argument& result : parser_.parseArguments()) {
                fields += joinFields({result.suffix});
            }
        }
        return fields;
    }

    struct Header {
        Graph graph;
        std::string keywords;
        std::string resultAttributes;
        std::vector<Argument> arguments;
    };

    void readCustomHeader(Header& header) {
        const std::size_t begin = in_.position();
        header.keywords = trimmed(in_.takeWhile([](char c) { return c != '@'; }));
        try {
            in_.advance();
            header.graph.name = parseKey(in_);
            skipBlank(in_);
            header.arguments = parser_.parseArguments();
            header.resultAttributes = readResultTypes();
            const std::size_t end = in_.position();
            readKeywordAttributes(header.graph.attributes);
            if (in_.peek() != '{' && header.graph.attributes.empty()) {
                in_.seek(end);
            }
        } catch (const Error& error) {
            // The body still opens, with its arguments undefined.
            const std::size_t lastLine = std::min(in_.text().find("{\n", begin), in_.position());
            parser_.skipUnread(std::max(begin, lineBegin(in_.text(), lastLine)), error);
            in_.seek(std::min(in_.text().find("{\n", begin), in_.text().size()));
        }
    }

    void readGenericEnd(GraphId function, Header& header) {
        std::vector<Attribute>& attributes = model_.edit(function).attributes;
        if (in_.accept(')')) {
            readGenericTail(attributes);
        }
        takeAttribute(attributes, "function_type");
        takeAttribute(attributes, "type");
        model_.edit(function).name = plainText(takeAttribute(attributes, "sym_name").value_or(Datum::ofString("")));
        if (const std::optional<Datum> visibility = takeAttribute(attributes, "sym_visibility")) {
            header.keywords += ' ' + plainText(*visibility);
        }
    }

    void readFunction() {
        const std::size_t begin = in_.position();
        const bool isGeneric = in_.peek() == '"';
        Header header;
        if (isGeneric) {
            header.keywords = Scanner(in_).takeQuoted();
            readGenericHead(header.graph.attributes);
        } else {
            readCustomHeader(header);
        }
        if (in_.peek() != '{' || in_.at("{-#")) {
            parser_.parseLocation();
            declarations_.push_back({.text = trimmed(in_.since(begin))});
            return;
        }
        const GraphId function = model_.addGraph(std::move(header.graph));
        functions_.push_back(function);
        functionScopes_.beginFunction(function);
        parser_.scopes = &functionScopes_;
        parser_.readRegion(function, std::move(header.arguments));
        if (isGeneric) {
            readGenericEnd(function, header);
        }
        Graph& graph = model_.edit(function);
        graph.residue = GraphResidue{GraphResidue::from(graph.residue).terminator, header.keywords,
                                     parser_.parseLocation(), header.resultAttributes}
                            .text();
        graph.span = parser_.lines.span(begin, in_.position());
        readOnnxFacts(model_, function);
        if (isGeneric && graph.nodes.empty() && graph.inputs.empty() && graph.residue[0] == fieldSeparator) {
            model_.removeGraph(function);
            functions_.pop_back();
            declarations_.push_back({.text = in_.since(begin)});
        }
    }

    void readDeclaration() {
        const std::size_t begin = in_.position();
        const std::size_t count = model_[moduleLevel_].nodes.size();
        parser_.scopes = &moduleScopes_;
        parser_.lastLiteral = {};
        parser_.readStatement(moduleLevel_);
        if (const std::vector<NodeId>& nodes = model_[moduleLevel_].nodes; nodes.size() > count) {
            declarations_.push_back({nodes.back(), in_.since(begin), parser_.lastLiteral});
        }
    }

    GraphId chooseEntry() const {
        const auto rank = [&](GraphId id) {
            const Graph& graph = model_[id];
            const bool isPrivate = GraphResidue::from(graph.residue).keywords.ends_with("private");
            const bool isUsual = graph.name == "main" || graph.name == "forward" || graph.name.ends_with(".forward");
            return (isPrivate ? 2 : 0) + (isUsual ? 0 : 1);
        };
        return *std::ranges::min_element(functions_, {}, rank);
    }

    void keepModuleHeader() {
        Losses none;
        AttributePrinter printer(none);
        std::string header = "module";
        if (const std::optional<Datum> name = takeAttribute(moduleAttributes_, "sym_name")) {
            model_.properties.emplace_back("module", plainText(*name));
            header += " @" + printKey(plainText(*name));
        }
        for (const Attribute& attribute : moduleAttributes_) {
            model_.properties.emplace_back(attribute.name, plainText(attribute.value));
            header += &attribute == &moduleAttributes_.front() ? " attributes {" : ", ";
            header += printer.printEntry(attribute.name, attribute);
        }
        keep(kept::moduleHeader, moduleAttributes_.empty() ? header : header + '}');
    }

    void keepDeclaration(const Declaration& declaration) {
        constexpr std::string_view reference = "dense_resource<";
        const std::string_view text = declaration.text;
        keep(kept::declaration, text);
        for (std::size_t found = text.find(reference); found != std::string_view::npos;
             found = text.find(reference, found + 1)) {
            Scanner in(text, found + reference.size());
            const std::string key(in.takeWhile(isIdentifierChar));
            if (const auto entry = parser_.definitions.resources.extract(key)) {
                keep(kept::resource, fmt::format("{}: \"0x{}\"", key, entry.mapped()));
            }
        }
    }

    void finish() {
        keepModuleHeader();
        const std::vector<Declaration> unlinked = linkModule(parser_, std::move(declarations_));
        for (const Declaration& declaration : unlinked) {
            if (!functions_.empty() || !declaration.node) {
                keepDeclaration(declaration);
            }
        }
        if (functions_.empty()) {
            parser_.report(Severity::Warning,
                           "the dump has no function with a body, so the statements outside functions are shown",
                           in_.position());
            return;
        }
        if (!unlinked.empty()) {
            parser_.report(
                Severity::Note,
                fmt::format("declarations outside functions are not drawn, but are kept on saving ({} of them)",
                            unlinked.size()),
                unlinked[0].text.data() - in_.text().data());
        }
        trimModuleLevel();
        model_.entry = chooseEntry();
    }

    void trimModuleLevel() {
        std::vector<NodeId> declarations = model_[moduleLevel_].nodes;
        std::erase_if(declarations, [&](NodeId node) { return definesValue(model_[node]); });
        model_.removeNodes(declarations);
        if (model_[moduleLevel_].nodes.empty()) {
            return model_.removeGraph(moduleLevel_);
        }
        model_.edit(moduleLevel_).name = "(module)";
        model_.edit(moduleLevel_).residue = GraphResidue{.keywords = GraphResidue::moduleLevel}.text();
    }

    Model& model_;
    Parser parser_;
    Scanner& in_;
    ValueScopes moduleScopes_;
    ValueScopes functionScopes_;
    /// Holds the statements outside functions.
    GraphId moduleLevel_;
    std::vector<GraphId> functions_;
    std::vector<Declaration> declarations_;
    std::vector<Attribute> moduleAttributes_;
    int openModules_ = 0;
};

} // namespace

void readDump(Model& model, const Dump& dump, Progress& progress) {
    ModuleReader(model, dump, progress).read();
}

} // namespace graphloupe::mlir
