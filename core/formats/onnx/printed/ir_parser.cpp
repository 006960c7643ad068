#include "core/base/text.h"
#include "core/formats/onnx/printed/ir_values.h"
#include "core/formats/onnx/printed/parsers.h"
#include "core/formats/onnx/printed/python_values.h"

#include <onnx/onnx_pb.h>

#include <map>

namespace graphloupe::onnx_format {
namespace {

/// `domain::name:overload`, up to the bracket.
struct IrOperator {
    explicit IrOperator(Scanner& in) {
        const std::size_t start = in.position();
        const std::string_view whole = in.takeWhile([](char c) { return c != '(' && !isWhitespace(c); });
        const std::size_t colons = whole.find("::");
        if (colons == whole.npos) {
            in.seek(start);
            in.failExpecting("an operator such as ::Add");
        }
        domain = whole.substr(0, colons);
        name = whole.substr(colons + 2);
        if (const std::size_t colon = name.rfind(':'); colon != name.npos && !name.substr(0, colon).ends_with(':')) {
            overload = name.substr(colon + 1);
            name.resize(colon);
        }
    }

    void describe(auto& proto) const {
        if (!domain.empty()) {
            proto.set_domain(domain);
        }
        if (!overload.empty()) {
            proto.set_overload(overload);
        }
    }

    std::string domain;
    std::string name;
    std::string overload;
};

/// Up to the next attribute. Early versions printed strings without quotes, and one may hold commas.
std::string_view takeBareAttribute(Scanner& in) {
    const std::size_t start = in.position();
    while (in.takeWhile([](char c) { return c != ',' && c != '}' && c != '\n'; }), in.peek() == ',') {
        Scanner after(in.text(), in.position() + 1);
        after.skipSpaces();
        if (after.atLineEnd() ||
            (!after.takeWhile(isWordChar).empty() && (after.peek() == '=' || after.peek() == ':'))) {
            break;
        }
        in.advance();
    }
    return trimmed(in.since(start));
}

class IrParser {
public:
    explicit IrParser(PrintedText& text) : text_(text), in_(text.in) {}

    void parse(onnx::ModelProto& model) {
        if (atIrHeader(in_, "ir_version")) {
            parseHeader(model);
        }
        if (!atIrHeader(in_, "opset_imports")) {
            parseGraph(*model.mutable_graph());
        }
        while (in_.skipWhitespace(), atIrHeader(in_, "opset_imports")) {
            parseFunction(*model.add_functions());
        }
        if (!in_.atEnd()) {
            text_.attempt([&] { in_.failExpecting("a function or the end of the model"); });
        }
        if (!rounded_.empty()) {
            text_.note(Severity::Warning,
                       fmt::format("{} printed with rounded numbers, so results may differ in their last digits",
                                   rounded_.size() == 1
                                       ? "this constant may have been"
                                       : fmt::format("this constant and {} more may have been", rounded_.size() - 1)),
                       rounded_.begin()->second);
        }
    }

private:
    using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
    using Infos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

    bool atCaption() const {
        Scanner line = in_;
        line.takeWhile([](char c) { return isDigit(c) || c == ' ' || c == '|'; });
        return line.at("# ");
    }

    /// Items of a signature, up to `close`, which people may have cut out along with some. One that cannot be read is
    /// left out.
    void parseEach(char close, const std::function<void()>& parseItem) {
        while (!text_.isCutOff() && !in_.accept(close)) {
            if (atCaption()) {
                return text_.noteLostSignature();
            }
            text_.attempt(parseItem);
            in_.accept(',');
        }
    }

    template <typename Message>
    void parseHeader(Message& message) {
        in_.expect('<');
        // Cleaning a quoted mail may take the closing `>`.
        while (!text_.isCutOff() && !in_.accept('>') && !atIrGraph(in_) && !in_.at("def ")) {
            text_.attempt([&] { parseHeaderEntry(message); });
            in_.accept(',');
        }
        in_.skipWhitespace();
    }

    template <typename Message>
    void parseHeaderEntry(Message& message) {
        const std::string key(in_.takeWhile(isWordChar));
        in_.expect('=');
        if (key == "opset_imports") {
            parsePythonItems(in_, '{', '}', [&] {
                const Datum domain = takeOfKind(Datum::Kind::String, "a domain");
                in_.expect(':');
                const Datum version = takeOfKind(Datum::Kind::Int, "a version");
                auto& opset = *message.add_opset_import();
                opset.set_domain(domain.text());
                opset.set_version(version.asInt());
            });
            return;
        }
        const auto* field = Message::descriptor()->FindFieldByName(key);
        if (in_.acceptWord("None")) {
            return;
        }
        if (!field || field->is_repeated() || field->message_type()) {
            in_.fail(fmt::format("this header has no key '{}'", printable(key)));
        }
        if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_STRING) {
            Message::GetReflection()->SetString(&message, field, takeOfKind(Datum::Kind::String, "a string").text());
        } else {
            Message::GetReflection()->SetInt64(&message, field, takeOfKind(Datum::Kind::Int, "a number").asInt());
        }
    }

    Datum takeOfKind(Datum::Kind kind, std::string_view wanted) {
        const Scanner before = in_;
        Datum value = takeReprValue(in_);
        if (!value.is(kind)) {
            before.failExpecting(wanted);
        }
        return value;
    }

    void declare(const IrValue& value, std::size_t start, Infos& infos) {
        onnx::ValueInfoProto& info = *infos.Add();
        info.set_name(value.name);
        if (value.type.isKnown()) {
            *info.mutable_type() = typeToProto(value.type);
        }
        text_.notes.notePlace(&info, start, in_);
    }

    void parseDeclarations(Infos& infos) {
        parseEach(')', [&] {
            const std::size_t start = in_.position();
            declare(takeIrValue(in_), start, infos);
        });
    }

    void hold(IrTensor printed, onnx::TensorProto& proto) {
        const std::size_t index = text_.hold(std::move(printed.tensor), proto);
        if (printed.mayBeRounded) {
            rounded_[index] = in_.position() - 1;
        }
    }

    void parseInitializer(onnx::GraphProto& graph) {
        const std::size_t start = in_.position();
        const IrValue value = takeIrValue(in_);
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(value.name);
        // Its uses print all digits, and without any it is better left for the user to give.
        const bool isExact = value.constant && !value.constant->mayBeRounded;
        constants_.back()[value.name] = text_.hold(
            isExact ? value.constant->tensor : unprintedTensor(value.type.dtype, value.type.fixedSizes()), tensor);
        text_.notes.notePlace(&tensor, start, in_);
    }

    /// Without its signature where only some statements were copied.
    void parseGraph(onnx::GraphProto& graph) {
        const Scanner::Nesting nesting(in_);
        const std::size_t start = in_.position();
        constants_.emplace_back();
        graph.set_name("graph");
        if (in_.accept("graph(")) {
            parseEach(')', [&] {
                if (in_.accept("name=")) {
                    graph.set_name(takeBareAttribute(in_));
                } else if (in_.accept("inputs=(")) {
                    parseDeclarations(*graph.mutable_input());
                } else if (in_.accept("outputs=(")) {
                    parseDeclarations(*graph.mutable_output());
                } else {
                    in_.expect("initializers=(");
                    parseEach(')', [&] { parseInitializer(graph); });
                }
            });
        } else if (!in_.atEnd()) {
            text_.noteLostSignature();
        }
        parseBody(*graph.mutable_node(), *graph.mutable_value_info());
        std::set<std::string_view> outputs;
        for (const onnx::ValueInfoProto& output : graph.output()) {
            outputs.insert(output.name());
        }
        Infos& infos = *graph.mutable_value_info();
        const auto isInner = [&](const onnx::ValueInfoProto* info) { return !outputs.contains(info->name()); };
        const auto innerEnd = std::stable_partition(infos.pointer_begin(), infos.pointer_end(), isInner);
        const auto inner = static_cast<int>(innerEnd - infos.pointer_begin());
        infos.DeleteSubrange(inner, infos.size() - inner);
        constants_.pop_back();
        text_.notes.notePlace(&graph, start, in_);
    }

    void parseFunction(onnx::FunctionProto& function) {
        const std::size_t start = in_.position();
        constants_.assign(1, {});
        parameterTypes_.clear();
        parseHeader(function);
        text_.attempt([&] {
            in_.expect("def ");
            const IrOperator op(in_);
            op.describe(function);
            function.set_name(op.name);
            in_.expect('(');
        });
        parseEach(')', [&] {
            if (in_.accept("attributes={")) {
                return parseEach('}', [&] { parseParameter(function); });
            }
            const bool areInputs = in_.accept("inputs=(");
            if (!areInputs) {
                in_.expect("outputs=(");
            }
            parseEach(')', [&] {
                const std::size_t valueStart = in_.position();
                const IrValue value = takeIrValue(in_);
                areInputs ? function.add_input(value.name) : function.add_output(value.name);
                if (areInputs && value.type.isKnown()) {
                    declare(value, valueStart, *function.mutable_value_info());
                }
            });
        });
        parseBody(*function.mutable_node(), *function.mutable_value_info());
        text_.notes.notePlace(&function, start, in_);
    }

    /// `alpha: FLOAT = 1.0`
    void parseParameter(onnx::FunctionProto& function) {
        onnx::AttributeProto parameter;
        parameter.set_name(in_.takeWhile(isWordChar));
        in_.expect(": ");
        onnx::AttributeProto::AttributeType type{};
        if (!onnx::AttributeProto::AttributeType_Parse(std::string(in_.takeWhile(isWordChar)), &type)) {
            in_.failExpecting("the type of an attribute");
        }
        parameterTypes_[parameter.name()] = type;
        if (!in_.accept(" =")) {
            return function.add_attribute(parameter.name());
        }
        if (type == onnx::AttributeProto::STRING) {
            setAttributeValue(Datum::ofString(std::string(takeBareAttribute(in_))), parameter);
        } else {
            parseAttributeValue(parameter);
            settleAttributeType(parameter, type);
        }
        *function.add_attribute_proto() = parameter;
    }

    void parseBody(Nodes& nodes, Infos& infos) {
        in_.skipWhitespace();
        in_.accept('{');
        while (!text_.isCutOff() && !in_.accept('}')) {
            if (in_.acceptWord("return")) {
                // The signature has listed them.
                text_.attempt([&] {
                    while (in_.skipWhitespace(), in_.peek() == '%') {
                        takeIrValue(in_);
                        in_.accept(',');
                    }
                });
                continue;
            }
            const std::size_t start = in_.position();
            onnx::NodeProto& node = *nodes.Add();
            const bool isWhole = text_.attempt([&] { parseNode(node, infos); });
            // What a cut-off leaves of a node may hold whole graphs.
            if (isWhole ||
                (text_.notes.isCutOff && std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g))) {
                text_.notes.notePlace(&node, start, in_);
            } else {
                nodes.RemoveLast();
                skipRestOfStatement();
            }
        }
    }

    void skipRestOfStatement() {
        for (int depth = 0; in_.skipWhitespace(), !in_.atEnd(); in_.takeLine()) {
            if (depth == 0 && (atCaption() || in_.peek() == '%' || in_.atWord("return") || in_.peek() == '}')) {
                return;
            }
            depth += atIrGraph(in_) ? 1 : in_.peek() == '}' ? -1 : 0;
        }
    }

    /// `7 |  # name`, of which cleaning may have left any part.
    void parseCaption(onnx::NodeProto& node) {
        in_.takeWhile([](char c) { return isDigit(c) || isWhitespace(c) || c == '|'; });
        if (in_.accept('#')) {
            const std::size_t start = in_.position();
            while (!in_.atLineEnd() && !in_.at(" %\"")) {
                in_.advance();
            }
            if (const std::string_view name = trimmed(in_.since(start)); !name.starts_with(":anonymous_node:")) {
                node.set_name(name);
            }
            in_.skipWhitespace();
        }
    }

    void parseNode(onnx::NodeProto& node, Infos& infos) {
        parseCaption(node);
        while (in_.peek() == '%') {
            const std::size_t start = in_.position();
            const IrValue result = takeIrValue(in_);
            node.add_output(result.name);
            if (result.type.isKnown() && !result.name.empty()) {
                declare(result, start, infos);
            }
            in_.accept(',');
            in_.skipWhitespace();
        }
        // The arrow is an emoji, which terminals and encodings turn into almost anything.
        if (Scanner arrow = in_;
            arrow.takeWhile([](char c) { return !isWhitespace(c); }).find("::") == std::string_view::npos) {
            in_.seek(arrow.position());
            in_.skipSpaces();
        }
        const IrOperator op(in_);
        op.describe(node);
        node.set_op_type(op.name);
        parsePythonItems(in_, '(', ')', [&] { node.add_input(in_.acceptWord("None") ? "" : takeOperand()); });
        in_.skipSpaces();
        if (in_.peek() == '{') {
            parsePythonItems(in_, '{', '}', [&] { parseAttribute(node); });
        }
        if (op.name == "Constant" && op.domain.empty() && node.output_size() == 1 && node.attribute_size() == 1 &&
            node.attribute(0).has_t()) {
            constants_.back()[node.output(0)] = text_.tensors.size() - 1;
        }
    }

    /// A small constant is printed again at each use, and there with all its digits.
    std::string takeOperand() {
        std::string name = takeIrName(in_);
        const std::string_view elements = in_.peek() == '{' ? takeReprBrackets(in_) : "";
        for (auto scope = constants_.rbegin(); !elements.empty() && scope != constants_.rend(); ++scope) {
            if (const auto found = scope->find(name); found != scope->end()) {
                if (std::optional<Tensor> exact = withElements(text_.tensors[found->second], elements)) {
                    text_.tensors[found->second] = std::move(*exact);
                    rounded_.erase(found->second);
                }
                break;
            }
        }
        return name;
    }

    void parseAttribute(onnx::NodeProto& node) {
        onnx::AttributeProto& attribute = *node.add_attribute();
        attribute.set_name(in_.takeWhile(CharSet::word(".-")));
        in_.expect('=');
        if (in_.acceptWord("None")) {
            node.mutable_attribute()->RemoveLast();
        } else {
            parseAttributeValue(attribute);
        }
    }

    void parseAttributeValue(onnx::AttributeProto& attribute) {
        in_.skipWhitespace();
        const std::size_t start = in_.position();
        const bool isList = in_.peek() == '[' || in_.peek() == '(';
        if (in_.peek() == '@' || in_.at("RefAttr(")) {
            attribute.set_ref_attr_name(takeReference());
            settleAttributeType(attribute, parameterTypes_[attribute.ref_attr_name()]);
        } else if (atIrGraph(in_)) {
            attribute.set_type(onnx::AttributeProto::GRAPH);
            parseGraph(*attribute.mutable_g());
        } else if (atIrTensor(in_)) {
            IrTensor tensor = takeIrTensor(in_);
            attribute.set_type(onnx::AttributeProto::TENSOR);
            hold(std::move(tensor), *attribute.mutable_t());
        } else if (isList && atIrTensor(Scanner(in_.text(), start + 1))) {
            attribute.set_type(onnx::AttributeProto::TENSORS);
            parsePythonItems(in_, in_.peek(), in_.peek() == '[' ? ']' : ')', [&] {
                IrTensor tensor = takeIrTensor(in_);
                hold(std::move(tensor), *attribute.add_tensors());
            });
        } else if (!setAttributeValue(isList || atPythonString(in_) ? takeReprValue(in_) : takeBareValue(),
                                      attribute)) {
            throw SyntaxError("this is no value of an attribute", start);
        }
    }

    /// `@alpha`, and in early versions `RefAttr('scale', FLOAT, ref_attr_name='alpha')`.
    std::string takeReference() {
        if (in_.accept('@')) {
            return std::string(in_.takeWhile(isWordChar));
        }
        in_.takeWhile([](char c) { return c != '=' && c != '\n'; });
        in_.expect('=');
        std::string name = takeOfKind(Datum::Kind::String, "the name of an attribute").text();
        in_.expect(')');
        return name;
    }

    Datum takeBareValue() {
        const std::size_t start = in_.position();
        const std::string_view text = takeBareAttribute(in_);
        if (const auto dtype = dtypeNamed(text.substr(text.starts_with("DataType.") ? text.find('.') + 1 : 0))) {
            return Datum::ofInt(static_cast<int>(*dtype));
        }
        const bool isNumber = parseDouble(text) || text == "True" || text == "False" || text.starts_with("np.");
        if (isNumber) {
            Scanner number(in_.text(), start, in_.position());
            return takeReprValue(number);
        }
        return text.find('(') == text.npos ? Datum::ofString(std::string(text)) : Datum();
    }

    PrintedText& text_;
    Lexer& in_;
    /// For each graph around the position: the places in `text_.tensors` of its constants, by name.
    std::vector<std::unordered_map<std::string, std::size_t>> constants_;
    /// From places in `text_.tensors` to places in the text.
    std::map<std::size_t, std::size_t> rounded_;
    /// Of the function around the position.
    std::map<std::string, int> parameterTypes_;
};

} // namespace

void parseIrText(PrintedText& text, onnx::ModelProto& proto) {
    IrParser(text).parse(proto);
}

} // namespace graphloupe::onnx_format
