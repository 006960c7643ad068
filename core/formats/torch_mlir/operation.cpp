#include "core/base/text.h"
#include "core/formats/torch_mlir/parser.h"
#include "core/formats/torch_mlir/residue.h"

#include <algorithm>

namespace graphloupe::mlir {
namespace {

constexpr std::string_view onnxPrefix = "torch.onnx.";
constexpr std::int64_t mostResults = 1 << 16;

bool isTerminator(std::string_view op) {
    return op == "return" || op.ends_with(".return") || op.find(".yield") != std::string_view::npos ||
           op.ends_with("terminator") || op.ends_with(".condition") || op == "torch.global_slot.init";
}

/// The attribute that a bare string in the operation's syntax stands for, if that is known.
std::string_view stringAttributeOf(std::string_view op) {
    static constexpr std::string_view named[] = {"torch.prim.GetAttr", "torch.prim.SetAttr", "torch.prim.CallMethod",
                                                 "torch.slot",         "torch.attr",         "torch.method"};
    if (std::ranges::find(named, op) != std::end(named)) {
        return "name";
    }
    return op == "torch.runtime.assert"          ? "message"
           : op == "torch.symbolic_int"          ? "symbol_name"
           : op == "cf.assert" || op == "assert" ? "msg"
                                                 : "";
}

/// The same for an `@symbol`.
std::string_view symbolAttributeOf(std::string_view op) {
    if (op == "call" || op.ends_with(".call")) {
        return "callee";
    }
    if (op.ends_with(".global") || op == "torch.global_slot" || op == "torch.class_type") {
        return "sym_name";
    }
    if (op.find(".global") != std::string_view::npos) {
        return op.starts_with("torch.") ? "slot" : "global";
    }
    return op == "torch.method" ? "function" : "";
}

Type typeSpelled(std::string_view text) {
    Scanner in(text);
    return parseType(in, {});
}

/// The result of an operation that does not write its type, or writes only its operand's.
std::optional<Type> impliedType(std::string_view op, std::span<const Type* const> written) {
    if (op == "tensor.dim" || op == "memref.dim" || op == "tensor.rank" || op.starts_with("affine.apply")) {
        return typeSpelled("index");
    }
    if ((op == "arith.cmpi" || op == "arith.cmpf") && !written.empty() && !written[0]->isTensor()) {
        return typeSpelled("i1");
    }
    if (op == "tensor.extract" && !written.empty() && written[0]->isTensor()) {
        const std::string tensor = printBuiltinTensorType(Type::tensor(written[0]->dtype, Shape()), false);
        return written[0]->dtype == DType::Unknown ? Type() : typeSpelled(tensor.substr(7, tensor.size() - 8));
    }
    if (op == "torch.linear_params.create") {
        return typeSpelled("!torch.LinearParams");
    }
    return op == "memref.load" ? std::optional(Type()) : std::nullopt;
}

/// Types in a row, and where each stands in the pattern.
struct TypeList {
    std::vector<const Type*> types;
    std::vector<std::size_t> slots;
};

/// Reads one operation. Custom syntax is read without knowing the dialect: `%names` are operands, braces hold
/// attributes or a region, and the types after the last `->`, `to` or `:` are those of the results.
class OperationReader {
public:
    OperationReader(Parser& parser, GraphId graph) : parser_(parser), in_(parser.in), graph_(graph) {}

    void read() {
        pattern_.reserve(64);
        parseResults();
        if (in_.peek() == '"') {
            node_.op = parseString(in_);
            form_ = NodeResidue::genericForm;
        } else if (atOperationName(in_.rest()) || (!results_.empty() && isWordChar(in_.peek()))) {
            node_.op = in_.takeWhile(isIdentifierChar);
            parseConstant();
        } else {
            in_.failExpecting("an operation");
        }
        try {
            parseSyntax();
        } catch (const Error& error) {
            // Its regions are in the model, so it stays, as far as it was read.
            if (!id_) {
                throw;
            }
            parser_.skipUnread(lineBegin(in_.text(), in_.position()), error);
            pattern_.clear();
        }
        finish();
    }

private:
    void parseResults() {
        while (in_.peek() == '%') {
            const std::size_t offset = in_.position();
            in_.advance();
            const std::string_view name = in_.takeWhile(isNameChar);
            const auto count = in_.accept(':') ? parseInt(in_.takeWhile(isDigit)) : 1;
            if (name.empty() || !count || *count < 1 || *count > mostResults) {
                in_.failExpecting("a result");
            }
            // A real dump writes a type for each, so it has fewer values than bytes.
            if (*count > 1 && parser_.model.valueLimit() + results_.size() + *count * name.size() > in_.text().size()) {
                in_.fail("it has more results than a dump of this length can hold");
            }
            for (std::int64_t i = 0; i < *count; ++i) {
                results_.emplace_back(*count == 1 ? std::string(name) : fmt::format("{}#{}", name, i), offset);
            }
            skipBlank(in_);
            const bool hasMore = in_.accept(',');
            if (!hasMore) {
                in_.expect('=');
            }
            skipBlank(in_);
            if (!hasMore) {
                return;
            }
        }
    }

    void addSlotAttribute(std::string_view name, TypedDatum value, std::size_t begin) {
        pattern_.append(1, slot::attribute).append(name) += slot::attribute;
        node_.attributes.push_back(attributeOf(std::string(name), std::move(value), in_.since(begin)));
    }

    void parseConstant() {
        constexpr std::string_view prefix = "torch.constant.";
        const std::string_view op = node_.op;
        if (op.starts_with(prefix)) {
            const std::string_view kind = op.substr(prefix.size());
            literalType_ = typeSpelled(std::string("!torch.").append(kind == "device" ? "Device" : kind));
        } else if (op != "arith.constant" && op != "constant") {
            return;
        }
        in_.skipSpaces();
        pattern_ = op.ends_with(".none") ? "" : " ";
        if (op.ends_with(".none") || in_.peek() == '{') {
            return;
        }
        const std::size_t begin = in_.position();
        TypedDatum value =
            parseAttributeValue(in_, parser_.definitions, op.ends_with(".float") ? DType::Float64 : DType::Unknown);
        if (!literalType_.isKnown()) {
            literalType_ = value.datum.is(Datum::Kind::Bool) ? typeSpelled("i1") : value.type;
        }
        addSlotAttribute("value", std::move(value), begin);
    }

    /// Whether what is next, on a later line, goes on with this operation.
    bool continuesAfterLineEnd() const {
        static constexpr std::string_view leadIns[] = {":",          "->",    ",",    "to ", "ins(", "outs(",
                                                       "iter_args(", "else ", "loc(", "<{",  "({",   "reducer("};
        const std::string_view before = trimmed(pattern_);
        const bool isUnfinished = before.ends_with(',') || before.ends_with(':') || before.ends_with("->");
        if (in_.peek() == '%') {
            return !atResults(in_.rest()) && (isUnfinished || operands_.empty());
        }
        return (isUnfinished && !atOperationName(in_.rest()) && in_.peek() != '}') ||
               (in_.peek() == '{' && !in_.at("{-#")) ||
               std::ranges::any_of(leadIns, [&](std::string_view leadIn) { return in_.at(leadIn); });
    }

    /// Skips to the operation's next token, if it has one.
    bool findToken() {
        const std::size_t before = in_.position();
        in_.skipSpaces();
        if (in_.atLineEnd() || in_.at("//")) {
            skipBlank(in_);
            if (depth_ > 0 && (in_.atEnd() || in_.peek() == '}')) {
                throw SyntaxError("a bracket is not closed", before);
            }
            if (in_.atEnd() || (depth_ == 0 && !continuesAfterLineEnd())) {
                in_.seek(before);
                return false;
            }
        }
        if (depth_ == 0 && in_.peek() == '}') {
            return false;
        }
        if (in_.position() != before) {
            pattern_ += ' ';
        }
        return true;
    }

    void parseSyntax() {
        while (findToken()) {
            const char c = in_.peek();
            if (c == '%') {
                parseOperand();
            } else if (c == '{') {
                parseBraces();
            } else if (depth_ == 0 &&
                       (c == ':' || in_.at("->") || (hasColon_ && (in_.atWord("to") || in_.atWord("into"))))) {
                parseSignaturePart();
            } else if (c == 'l' && in_.at("loc(")) {
                location_ = parser_.parseLocation();
            } else if (c == '<' && in_.peek(1) == '{') {
                in_.advance();
                parseDictionary(in_, parser_.definitions, node_.attributes);
                in_.expect('>');
            } else if (!parseSlotAttribute()) {
                parseText();
            }
        }
        if (const std::string_view text = trimmed(pattern_);
            !id_ && (text.ends_with(',') || text.ends_with(':') || text.ends_with("->"))) {
            in_.fail("the statement ends too early");
        }
        if (!id_ && !hasColon_ && !results_.empty() && !literalType_.isKnown() && node_.op.starts_with("torch.aten.")) {
            in_.failExpecting("':' and the types");
        }
    }

    bool parseSlotAttribute() {
        const std::size_t begin = in_.position();
        const char c = in_.peek();
        if (c == '"' && node_.op == "torch.operator" && form_.empty()) {
            node_.op = parseString(in_);
            form_ = NodeResidue::operatorForm;
            return true;
        }
        const std::string_view name = c == '"'               ? stringAttributeOf(node_.op)
                                      : c == '@'             ? symbolAttributeOf(node_.op)
                                      : atTensorLiteral(in_) ? "value"
                                                             : "";
        if (name.empty() || node_.attribute(name)) {
            return false;
        }
        if (name == "value") {
            TypedDatum value = parseTensorLiteral(in_, parser_.definitions);
            parser_.lastLiteral = in_.since(begin);
            literalType_ = value.type;
            addSlotAttribute(name, std::move(value), begin);
        } else {
            Datum value = c == '"' ? Datum::ofString(parseString(in_))
                                   : Datum::ofSymbol('@' + printKey((in_.advance(), parseKey(in_))));
            addSlotAttribute(name, {std::move(value)}, begin);
        }
        return true;
    }

    void parseText() {
        const std::size_t begin = in_.position();
        const char c = in_.peek();
        const bool isTorch = node_.op.starts_with("torch.aten.");
        if (in_.at("<<")) {
            in_.takeBracketed();
            return addOperand("<<unknown>>");
        }
        if (c == '"') {
            in_.takeQuoted();
        } else if (c == '<') {
            in_.takeBracketed();
        } else if (c == '(' || c == '[') {
            ++depth_;
            in_.advance();
        } else if (c == ')' || c == ']' || c == '}') {
            if (depth_-- == 0) {
                in_.fail(fmt::format("this '{}' closes nothing", c));
            }
            in_.advance();
        } else if (c < ' ' && c >= 0) {
            in_.failExpecting("text");
        } else if (in_.takeWhile(isIdentifierChar).empty()) {
            in_.advance();
        }
        // These have one syntax, so anything else in it is a fault.
        if (isTorch && c != ',' && c != '(' && c != ')') {
            in_.seek(begin);
            in_.failExpecting("an operand, attributes or types");
        }
        pattern_ += in_.since(begin);
    }

    void addOperand(std::string_view name) {
        operands_.push_back(name);
        pattern_ += slot::operand;
    }

    void parseOperand() {
        const std::size_t begin = in_.position();
        in_.advance();
        if (in_.takeWhile(isNameChar).empty()) {
            in_.failExpecting("a name");
        }
        if (in_.peek() == '#' && isDigit(in_.peek(1))) {
            in_.advance();
            in_.takeWhile(isDigit);
        }
        const std::string_view name = in_.since(begin + 1);
        // Loops and their kind name their region's inputs: `%i = %start`, `(%in: f32)`, `(%i, %j) in`.
        const bool isTorch = node_.op.starts_with("torch");
        const bool isTyped =
            !isTorch && depth_ > 0 && in_.at(": ") && !pattern_.ends_with("ins(") && !pattern_.ends_with("outs(");
        const bool isCounter = (node_.op.ends_with(".forall") || node_.op.ends_with(".parallel")) &&
                               pattern_.find(')') == std::string::npos;
        if (isTorch && in_.at(" = ")) {
            throw SyntaxError("another statement begins before this one has ended", begin);
        }
        if (!isTyped && !isCounter && !in_.at(" = ")) {
            return addOperand(name);
        }
        Argument& argument = arguments_.emplace_back(Argument{.name = name, .offset = begin});
        if (isTyped) {
            Scanner type(in_.text(), in_.position() + 2);
            argument.type = parseType(type, parser_.definitions);
        }
        pattern_ += slot::argument;
    }

    bool atRegion() const {
        Scanner ahead = in_;
        ahead.advance();
        skipBlank(ahead);
        if (ahead.peek() == '}' || ahead.atEnd()) {
            return ahead.position() > in_.position() + 1;
        }
        if (ahead.peek() == '"') {
            return atOperationName(ahead.rest());
        }
        const std::string_view word = ahead.takeWhile(isIdentifierChar);
        skipBlank(ahead);
        return ahead.peek() == '}' ? isTerminator(word) : word.empty() || (ahead.peek() != '=' && ahead.peek() != ',');
    }

    void parseBraces() {
        if (in_.peek(1) == '%' && !isWhitespace(in_.text()[in_.position() - 1])) {
            // The sizes that some dialects attach to a type: `tensor<?xf32>{%n}`.
            ++depth_;
            pattern_ += '{';
            in_.advance();
        } else if (atRegion()) {
            if (!id_) {
                id_ = parser_.model.addNode(graph_, {});
            }
            const std::size_t index = parser_.model[id_].attributes.size();
            parser_.readRegion(parser_.model.addSubgraph(id_, fmt::format("region{}", index)),
                               std::exchange(arguments_, {}));
            pattern_ += slot::region;
            depth_ = in_.atEnd() ? 0 : depth_;
        } else if (hasDictionary_ && form_.empty()) {
            pattern_ += in_.takeBracketed();
        } else {
            parseDictionary(in_, parser_.definitions, node_.attributes);
            pattern_.resize(trimmedEnd(pattern_).size());
            addDictionarySlot();
        }
    }

    void addDictionarySlot() {
        const bool hadSpace = pattern_.ends_with(' ');
        pattern_.insert(pattern_.size() - (hadSpace ? 1 : 0), 1, slot::dictionary);
        hasDictionary_ = true;
    }

    /// `: A, B`, `: (A, B)`, `-> (C)` or `to C`.
    void parseSignaturePart() {
        const bool isColon = in_.peek() == ':';
        // Where most operations would have their attributes, unless they follow.
        if (isColon && !hasDictionary_ && !id_ && Scanner(in_).takeLine().find('{') == std::string_view::npos) {
            addDictionarySlot();
        }
        const std::size_t begin = in_.position();
        in_.advance(isColon ? 1 : in_.at("into") ? 4 : 2);
        pattern_ += in_.since(begin);
        spellOut(isColon ? afterColon_ : afterArrow_);
        hasColon_ = hasColon_ || isColon;
        hasArrow_ = hasArrow_ || !isColon;
        parseTypes(isColon ? afterColon_ : afterArrow_);
    }

    void parseTypes(TypeList& list) {
        Scanner ahead = in_;
        skipBlank(ahead);
        const bool isBracketed = ahead.accept('(');
        skipBlank(ahead);
        if (!atType(ahead) && !(isBracketed && ahead.peek() == ')')) {
            return;
        }
        in_.seek(ahead.position());
        pattern_ += isBracketed ? " (" : " ";
        while (!(isBracketed && (skipBlank(in_), in_.accept(')')))) {
            if (!list.types.empty()) {
                const std::size_t before = in_.position();
                in_.skipSpaces();
                if (!in_.accept(',') || (skipBlank(in_), !atType(in_))) {
                    in_.seek(before);
                    depth_ += isBracketed ? 1 : 0;
                    return;
                }
                pattern_ += ", ";
            }
            list.types.reserve(8);
            list.slots.reserve(8);
            list.types.push_back(&parser_.parseSharedType());
            list.slots.push_back(pattern_.size());
            pattern_ += slot::operandType;
        }
        pattern_ += ')';
    }

    /// Puts the list's types into the pattern as they were written: they belong to no single value.
    void spellOut(TypeList& list) {
        for (; !list.types.empty(); list.types.pop_back(), list.slots.pop_back()) {
            const std::size_t position = list.slots.back();
            pattern_.replace(position, 1, list.types.back()->spelling);
            for (TypeList* other : {&afterColon_, &afterArrow_}) {
                for (std::size_t& later : other->slots) {
                    later += later > position ? list.types.back()->spelling.size() - 1 : 0;
                }
            }
        }
    }

    std::vector<Type> takeResultTypes() {
        std::vector<Type> types(results_.size());
        const std::optional<Type> implied = hasArrow_ ? std::nullopt : impliedType(node_.op, afterColon_.types);
        TypeList& list = hasArrow_ ? afterArrow_ : afterColon_;
        if (!types.empty() && (implied || list.types.empty())) {
            types[0] = implied.value_or(literalType_);
        } else if (list.types.size() >= types.size()) {
            for (std::size_t i = types.size(); i-- > 0; list.types.pop_back(), list.slots.pop_back()) {
                types[i] = *list.types.back();
                pattern_[list.slots.back()] = slot::resultType;
            }
        }
        spellOut(afterArrow_);
        if (afterColon_.types.size() != operands_.size() || (!hasArrow_ && !types.empty())) {
            spellOut(afterColon_);
        }
        return types;
    }

    ValueId use(std::string_view name) {
        ValueScopes& scopes = *parser_.scopes;
        if (const ValueId value = scopes.find(name)) {
            return value;
        }
        const ValueId first = scopes.find(name.ends_with("#0") ? std::string(name.substr(0, name.size() - 2))
                                                               : fmt::format("{}#0", name));
        return first ? first : scopes.use(name);
    }

    void unwrapOperator() {
        const auto name = std::ranges::find(node_.attributes, "name", &Attribute::name);
        if (node_.op == "torch.operator" && name != node_.attributes.end() && name->value.is(Datum::Kind::String)) {
            node_.op = name->value.text();
            node_.attributes.erase(name);
            form_ = NodeResidue::operatorForm;
        }
        for (Attribute& attribute : node_.attributes) {
            if (form_ == NodeResidue::operatorForm && node_.op.starts_with("onnx.") &&
                attribute.name.starts_with(onnxPrefix)) {
                attribute.name.erase(0, onnxPrefix.size());
            }
        }
    }

    bool closesGraph() const {
        Scanner ahead = in_;
        return results_.empty() && !id_ && isTerminator(node_.op) &&
               (skipBlank(ahead), ahead.atEnd() || ahead.peek() == '}');
    }

    void finish() {
        Model& model = parser_.model;
        std::vector<ValueId> inputs;
        inputs.reserve(operands_.size());
        for (const std::string_view name : operands_) {
            inputs.push_back(use(name));
        }
        if (closesGraph()) {
            model.setOutputs(graph_, std::move(inputs));
            model.edit(graph_).residue = GraphResidue{.terminator = node_.op}.text();
            return;
        }
        unwrapOperator();
        const bool isWhole = !pattern_.empty() || !id_;
        std::vector<Type> types = isWhole ? takeResultTypes() : std::vector<Type>(results_.size());
        node_.residue = NodeResidue{node_.op, form_.empty() ? trimmedEnd(pattern_) : form_, location_}.text();
        node_.span = parser_.lines.span(begin_, in_.position());
        if (id_) {
            Node& added = model.edit(id_);
            std::ranges::move(added.attributes, std::back_inserter(node_.attributes));
            node_.graph = graph_;
            added = std::move(node_);
            model.setInputs(id_, std::move(inputs));
        } else {
            node_.inputs = std::move(inputs);
            id_ = model.addNode(graph_, std::move(node_));
        }
        for (std::size_t i = 0; i < results_.size(); ++i) {
            model.defineAsResult(parser_.declare(graph_, results_[i].first, std::move(types[i]), results_[i].second),
                                 id_);
        }
    }

    static std::string_view trimmedEnd(std::string_view text) { return text.substr(0, text.find_last_not_of(' ') + 1); }

    Parser& parser_;
    Scanner& in_;
    GraphId graph_;
    std::size_t begin_ = in_.position();

    Node node_;
    /// Set early where the operation has regions, which need an owner.
    NodeId id_;
    std::vector<std::pair<std::string, std::size_t>> results_;
    std::vector<std::string_view> operands_;
    std::vector<Argument> arguments_;
    TypeList afterColon_;
    TypeList afterArrow_;
    Type literalType_;
    std::string pattern_;
    std::string_view form_;
    std::string_view location_;
    int depth_ = 0;
    bool hasColon_ = false;
    bool hasArrow_ = false;
    bool hasDictionary_ = false;
};

} // namespace

void readOperation(Parser& parser, GraphId graph) {
    OperationReader(parser, graph).read();
}

} // namespace graphloupe::mlir
