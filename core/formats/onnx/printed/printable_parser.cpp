#include "core/base/text.h"
#include "core/formats/onnx/printed/parsers.h"
#include "core/formats/onnx/printed/python_values.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::onnx_format {
namespace {

/// Dimensions are joined by `x`, which a symbol may hold too.
bool isLetterOfSymbol(std::string_view dims, std::size_t x) {
    static constexpr std::string_view words[] = {"max",  "axes",  "axis",   "index",  "idx",    "box",  "text", "ctx",
                                                 "next", "pixel", "matrix", "prefix", "suffix", "onnx", "exp",  "exa"};
    if (x == 0 || x + 1 == dims.size() || dims[x + 1] == '_' || dims[x + 1] == 'x' || dims[x - 1] == '_') {
        return true;
    }
    if (isDigit(dims[x + 1]) || dims[x + 1] == '?') {
        return false;
    }
    return std::ranges::any_of(words, [&](std::string_view word) {
        const std::size_t before = word.find('x');
        const auto isSameLetter = [](char c, char lower) { return (c | ' ') == lower; };
        return x >= before && std::ranges::equal(dims.substr(x - before, word.size()), word, isSameLetter);
    });
}

Shape printedShape(std::string_view dims) {
    Shape shape;
    std::size_t start = 0;
    for (std::size_t end = 0; dims != "scalar" && end <= dims.size(); ++end) {
        const std::string_view dim = dims.substr(start, end - start);
        if (end < dims.size() && (dims[end] != 'x' || dim.empty())) {
            continue;
        }
        const std::optional<std::int64_t> size = dim.size() < 20 ? parseInt(dim) : std::nullopt;
        if (end == dims.size() || size || dim == "?" || !isLetterOfSymbol(dims, end)) {
            shape.push_back(size ? Dim{std::max<std::int64_t>(*size, -1)}
                                 : Dim{.symbol = dim == "?" ? "" : std::string(dim)});
            start = end + 1;
        }
    }
    return shape;
}

class PrintableParser {
public:
    explicit PrintableParser(PrintedText& text) : text_(text), in_(text.in) {}

    /// The graphs that it holds follow it, each with those that it holds in turn.
    void parseGraph(std::string_view name, onnx::GraphProto& graph) {
        const Scanner::Nesting nesting(in_);
        const std::size_t start = in_.position();
        graph.set_name(name);
        parseSignature(graph);
        parseBody(graph);
        text_.notes.notePlace(&graph, start, in_);
        for (onnx::NodeProto& node : *graph.mutable_node()) {
            parseGraphsOf(node);
        }
    }

private:
    void parseGraphsOf(onnx::NodeProto& node) {
        std::multimap<std::string, onnx::GraphProto*, std::less<>> awaited;
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) {
                awaited.emplace(attribute.g().name(), attribute.mutable_g());
            }
            for (onnx::GraphProto& graph : *attribute.mutable_graphs()) {
                awaited.emplace(graph.name(), &graph);
            }
        }
        while (!awaited.empty()) {
            in_.skipWhitespace();
            const std::size_t start = in_.position();
            const std::optional<std::string_view> name = takePrintableHeader(in_);
            const auto found = name ? awaited.find(*name) : awaited.end();
            if (found == awaited.end()) {
                in_.seek(start);
                return noteGap(node, fmt::format("its graph '{}' does not follow", printable(awaited.begin()->first)));
            }
            // They follow in the order of the attributes, but those are printed sorted.
            if (awaited.count(*name) > 1) {
                noteGap(node, fmt::format("two of its graphs are called '{}', and the text does not say which is which",
                                          printable(*name)));
            }
            onnx::GraphProto& graph = *found->second;
            awaited.erase(found);
            parseGraph(*name, graph);
        }
    }

    /// Just before the node, so that no run gets to it.
    void noteGap(const onnx::NodeProto& node, const std::string& reason) {
        SourceSpan place = text_.notes.spans[&node];
        place.column -= place.column > 0 ? 1 : 0;
        text_.notes.diagnostics.push_back({.message = fmt::format("cannot read this statement: {}", reason),
                                           .span = place,
                                           .kind = Diagnostic::Kind::Unread});
    }

    bool isCutOff() {
        while (!text_.isCutOff() && (in_.at("//") || in_.peek() == '#')) {
            in_.takeLine();
        }
        return in_.atEnd();
    }

    /// People cut long lists of weights short, and often the end of the signature with them.
    bool atStatement() const {
        Scanner line = in_;
        line.takeWhile([](char c) { return c != '=' && c != '[' && c != '\n'; });
        return line.at("= ");
    }

    void parseSignature(onnx::GraphProto& graph) {
        while (!isCutOff() && !in_.accept('{')) {
            const std::string_view heading = trimmed(in_.takeWhile([](char c) { return isWordChar(c) || c == ' '; }));
            const bool areInputs = heading != "initializers";
            if (!text_.attempt([&] { in_.expect('('); })) {
                return;
            }
            while (!isCutOff() && !in_.accept(')')) {
                if (atStatement()) {
                    return text_.noteLostSignature();
                }
                text_.attempt([&] { parseDeclaration(graph, areInputs, !heading.empty()); });
                in_.accept(',');
            }
        }
    }

    /// `%w[FLOAT, 3x4]`
    void parseDeclaration(onnx::GraphProto& graph, bool isInput, bool hasData) {
        const std::size_t start = in_.position();
        in_.expect('%');
        std::optional<DType> dtype;
        std::string name;
        do {
            in_.takeWhile([](char c) { return c != '[' && c != '\n'; });
            name = in_.since(start + 1);
            in_.expect('[');
            dtype = dtypeNamed(in_.takeWhile(isWordChar));
        } while (!dtype && !in_.at(" type ") && !in_.since(start).ends_with("[") && name.size() < 4096);
        Type type = dtype ? Type::tensor(*dtype) : Type();
        const bool hasShape = in_.accept(", ");
        const std::string_view dims = in_.takeWhile([](char c) { return c != ']' && c != '\n'; });
        in_.expect(']');
        if (dtype && hasShape) {
            type.shape = printedShape(dims);
            noteDoubtfulSymbols(*type.shape, dims, start);
        }
        if (isInput) {
            onnx::ValueInfoProto& input = *graph.add_input();
            input.set_name(name);
            if (type.isKnown()) {
                *input.mutable_type() = typeToProto(type);
            }
            text_.notes.notePlace(&input, start, in_);
        }
        if (hasData) {
            onnx::TensorProto& tensor = *graph.add_initializer();
            tensor.set_name(name);
            text_.hold(unprintedTensor(type.dtype, type.fixedSizes()), tensor);
            text_.notes.notePlace(&tensor, start, in_);
        }
    }

    void noteDoubtfulSymbols(const Shape& shape, std::string_view dims, std::size_t offset) {
        const auto areSymbols = [](const Dim& a, const Dim& b) { return !a.symbol.empty() && !b.symbol.empty(); };
        const auto holdsX = [](const Dim& dim) { return dim.symbol.find('x') != std::string::npos; };
        const bool isDoubtful =
            std::ranges::adjacent_find(shape, areSymbols) != shape.end() || std::ranges::any_of(shape, holdsX);
        if (isDoubtful && doubtfulShapes_.emplace(dims).second) {
            text_.note(Severity::Note,
                       printable(fmt::format("the shape {} is read as {}; an x may part dimensions or belong to a name",
                                             dims, shapeText(shape))),
                       offset);
        }
    }

    void parseBody(onnx::GraphProto& graph) {
        while (!isCutOff() && !in_.accept('}')) {
            const std::size_t start = in_.position();
            if (in_.acceptWord("return")) {
                in_.skipSpaces();
                for (const std::string& name : takeNames(" }")) {
                    graph.add_output()->set_name(name);
                }
            } else if (onnx::NodeProto& node = *graph.add_node(); text_.attempt([&] { parseNode(node); })) {
                text_.notes.notePlace(&node, start, in_);
            } else {
                graph.mutable_node()->RemoveLast();
            }
        }
    }

    /// A name may hold any character, so only what must follow it ends it.
    std::vector<std::string> takeNames(std::string_view end) {
        std::vector<std::string> names;
        while (in_.accept('%')) {
            const std::size_t start = in_.position();
            for (int depth = 0; !in_.atLineEnd() && !in_.at(", %") && !(depth == 0 && in_.at(end)); in_.advance()) {
                depth += in_.peek() == '(' ? 1 : in_.peek() == ')' && depth > 0 ? -1 : 0;
            }
            names.emplace_back(trimmed(in_.since(start)));
            in_.accept(", ");
        }
        return names;
    }

    void parseNode(onnx::NodeProto& node) {
        for (const std::string& name : takeNames(" = ")) {
            node.add_output(name);
        }
        if (node.output_size() > 0) {
            in_.expect(" = ");
        }
        if (!isWordChar(in_.peek())) {
            in_.failExpecting("an operator");
        }
        node.set_op_type(in_.takeWhile(CharSet::word(".:-")));
        if (in_.peek() == '[') {
            parsePythonItems(in_, '[', ']', [&] { parseAttribute(*node.add_attribute()); });
        }
        in_.expect('(');
        for (const std::string& name : takeNames(")")) {
            node.add_input(name);
        }
        in_.expect(')');
    }

    void parseAttribute(onnx::AttributeProto& attribute) {
        using Proto = onnx::AttributeProto;
        attribute.set_name(in_.takeWhile(CharSet::word(".-")));
        in_.expect(" = ");
        const std::size_t start = in_.position();
        if (in_.accept("<Unknown>")) {
            attribute.set_type(Proto::INTS);
        } else if (in_.at("<Tensor>") || in_.at("<Scalar Tensor ")) {
            attribute.set_type(Proto::TENSOR);
            const Tensor tensor = in_.accept("<Tensor>") ? unprintedTensor(DType::Unknown, std::nullopt) : takeScalar();
            text_.untyped.insert(text_.hold(tensor, *attribute.mutable_t()));
        } else if (in_.at("<graph ")) {
            attribute.set_type(Proto::GRAPH);
            attribute.mutable_g()->set_name(takeGraphName());
        } else if (in_.at("[ <graph ")) {
            attribute.set_type(Proto::GRAPHS);
            parsePythonItems(in_, '[', ']', [&] { attribute.add_graphs()->set_name(takeGraphName()); });
        } else if (!setAttributeValue(takeReprValue(in_), attribute)) {
            throw SyntaxError("this is no value of an attribute", start);
        }
        const std::string_view printed = in_.since(start);
        if (const std::size_t cut = printed.find("...<+len="); cut != printed.npos) {
            throw SyntaxError("the printer has shortened this string", start + cut);
        }
    }

    std::string_view takeGraphName() {
        in_.expect("<graph ");
        const std::string_view name = in_.takeWhile([](char c) { return c != '>' && c != '\n'; });
        in_.expect('>');
        return trimmed(name);
    }

    /// Its number is printed unless it was stored as raw bytes, but its dtype never is.
    Tensor takeScalar() {
        in_.expect("<Scalar Tensor ");
        const Datum elements = takeReprValue(in_);
        in_.expect('>');
        for (const DType dtype : {DType::Int64, DType::Float64, DType::String}) {
            if (std::optional<Tensor> scalar = tensorOfRepr(elements, dtype, {})) {
                return *scalar;
            }
        }
        return unprintedTensor(DType::Unknown, Sizes());
    }

    PrintedText& text_;
    Lexer& in_;
    std::set<std::string, std::less<>> doubtfulShapes_;
};

} // namespace

void parsePrintableGraph(PrintedText& text, onnx::ModelProto& proto) {
    text.namesDomains = false;
    PrintableParser(text).parseGraph(takePrintableHeader(text.in).value_or(""), *proto.mutable_graph());
}

} // namespace graphloupe::onnx_format
