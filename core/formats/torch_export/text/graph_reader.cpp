#include "core/formats/torch_export/text/graph_reader.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/torch_export/enumerators.h"
#include "core/formats/torch_export/signature.h"
#include "core/formats/torch_export/text/annotations.h"
#include "core/ir/dialect.h"
#include "core/ir/operator_schema.h"
#include "core/ir/traversal.h"

namespace graphloupe::fx {
namespace {

using Term = PythonExpression::Kind;

constexpr std::string_view selfPrefix = "self.";

std::string functionOfSign(const PythonExpression& operation) {
    static const std::map<std::string_view, std::string_view> infix{
        {"+", "add"}, {"-", "sub"},     {"*", "mul"},     {"/", "truediv"}, {"//", "floordiv"},
        {"%", "mod"}, {"**", "pow"},    {"@", "matmul"},  {"&", "and_"},    {"|", "or_"},
        {"^", "xor"}, {"<<", "lshift"}, {">>", "rshift"}, {"==", "eq"},     {"!=", "ne"},
        {"<", "lt"},  {"<=", "le"},     {">", "gt"},      {">=", "ge"}};
    static const std::map<std::string_view, std::string_view> prefix{
        {"-", "neg"}, {"+", "pos"}, {"~", "invert"}, {"not", "not_"}};
    const std::string_view sign = operation.text;
    const auto& functions = operation.parts.size() == 1 ? prefix : infix;
    if (functions.contains(sign)) {
        return fmt::format("_operator.{}", functions.at(sign));
    }
    const auto inPlace = infix.find(sign.substr(0, sign.size() - 1));
    if (!sign.ends_with('=') || inPlace == infix.end()) {
        throw SyntaxError(fmt::format("FX has no operator '{}'", sign), operation.offset);
    }
    return fmt::format("_operator.i{}", inPlace->second.substr(0, inPlace->second.find('_')));
}

/// As an archive has it. Generated code knows `math.ceil` as `math_ceil`, and reports leave out `torch.ops.`.
std::string targetOfFunction(std::string name) {
    constexpr std::string_view edgePrefix = "executorch.exir.dialects.edge._ops.";
    if (name.starts_with(edgePrefix)) {
        return "torch.ops." + name.substr(edgePrefix.size());
    }
    if (name.starts_with("aten.") || name.starts_with("prims.")) {
        return "torch.ops." + name;
    }
    if (name.starts_with("math_")) {
        return name.replace(name.find('_'), 1, ".");
    }
    const bool isBuiltIn = std::ranges::all_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    return isBuiltIn ? "builtins." + name : name.starts_with("operator.") ? "_" + name : name;
}

/// What a call makes that is only how a literal is written: `device(type='cuda', index=0)`, `float('inf')`.
std::optional<Datum> constructedLiteral(const PythonExpression& call) {
    const auto given = [&](std::size_t position, std::string_view name) {
        const PythonExpression* found = call.keyword(name);
        return found ? found->literal : position + 1 < call.parts.size() ? call.parts[position + 1].literal : Datum();
    };
    if ((call.isCallOf("device") || call.isCallOf("torch.device")) && given(0, "type").is(Datum::Kind::String)) {
        const Datum index = given(1, "index");
        return Datum::ofString(given(0, "type").text() + (index.isNone() ? "" : ":" + pythonRepr(index)));
    }
    if (call.isCallOf("complex") && given(0, "real").isNumber() && given(1, "imag").isNumber()) {
        return Datum::ofObject(
            "complex", {Datum::ofString("real"), Datum::ofString("imag")},
            {Datum::ofFloat(given(0, "real").asFloat()), Datum::ofFloat(given(1, "imag").asFloat())});
    }
    const bool isSpelt = call.isCallOf("float") && given(0, "x").is(Datum::Kind::String);
    const std::optional<double> number = isSpelt ? parseDouble(given(0, "x").text()) : std::nullopt;
    return number ? std::optional(Datum::ofFloat(*number)) : std::nullopt;
}

/// `-inf` and `(1-2j)`.
std::optional<Datum> computedLiteral(const PythonExpression& operation) {
    const PythonExpression& last = operation.parts.back();
    const double sign = operation.text == "-" ? -1 : 1;
    if (operation.text != "-" && operation.text != "+") {
        return std::nullopt;
    }
    if (operation.parts.size() == 1 && (last.isName("inf") || last.isName("math.inf"))) {
        return Datum::ofFloat(sign * INFINITY);
    }
    if (operation.parts.size() == 2 && operation.parts[0].literal.isNumber() && last.literal.is(Datum::Kind::Object)) {
        return Datum::ofObject(last.literal.text(), last.literal.keys(),
                               {Datum::ofFloat(operation.parts[0].literal.asFloat()),
                                Datum::ofFloat(sign * last.literal.items()[1].asFloat())});
    }
    return std::nullopt;
}

/// `name[3]`, in either form: the name and the index.
std::optional<std::pair<std::string, std::int64_t>> itemTaken(const PythonExpression& value) {
    const bool isCall = value.kind == Term::Call && value.parts.size() == 3 &&
                        (value.parts[0].isName(getItemOperator) ||
                         value.parts[0].literal == Datum::ofSymbol(std::string(getItemOperator)));
    if (value.kind != Term::Subscript && !isCall) {
        return std::nullopt;
    }
    const PythonExpression& source = value.parts[value.parts.size() - 2];
    const Datum& index = value.parts.back().literal;
    return source.kind == Term::Name && index.is(Datum::Kind::Int) && index.asInt() >= 0
               ? std::optional(std::pair(source.text, index.asInt()))
               : std::nullopt;
}

/// The printed forms have no module stack, but the path of a node's weight or module tells as much.
std::string scopeOfPath(std::string_view path) {
    std::string scope;
    for (Scanner in(path); !in.atEnd(); in.advance()) {
        const std::string_view level = in.takeWhile([](char c) { return c != '.'; });
        scope.append(scope.empty() ? "" : std::ranges::all_of(level, isDigit) ? "." : "/").append(level);
    }
    return scope;
}

} // namespace

GraphReader::GraphReader(Model& model, const LineIndex& lines, const PrintedGraph& printed, ChildReader readChild)
    : model_(model), lines_(lines), printed_(printed), readChild_(std::move(readChild)), builder_(model, printed.name) {
    model.edit(builder_.graph()).span = lines.span(printed.begin, printed.end);
    for (const PrintedGraph::Parameter& parameter : printed.parameters) {
        const ValueId input = builder_.addInput(parameter.name, typeOfAnnotation(parameter.annotation),
                                                stridesOfAnnotation(parameter.annotation));
        model.edit(input).span = lines.span(parameter.begin, parameter.end);
        if (parameter.hasDefault && parameter.value.kind == Term::Literal) {
            model.defineAsConstant(input, builder_.graph(), parameter.value.literal);
        }
    }
}

std::vector<Operand> GraphReader::readStatements(Progress& progress) {
    const auto guarded = [&](const auto& read) {
        try {
            read();
        } catch (const SyntaxError& error) {
            model_.diagnostics.push_back(lines_.unreadStatement(error));
        }
    };
    for (const SyntaxError& error : printed_.unread) {
        model_.diagnostics.push_back(lines_.unreadStatement(error));
    }
    countUses();
    for (const Statement& statement : printed_.statements) {
        progress.throwIfCancelled();
        if (!folded_.contains(&statement)) {
            guarded([&] { readStatement(statement); });
        }
    }
    if (!printed_.result) {
        model_.diagnostics.push_back(lines_.diagnostic(Severity::Error, "the graph is cut off: it has no return",
                                                       printed_.end, Diagnostic::Kind::CutOff));
        return {};
    }
    const PythonExpression& result = *printed_.result;
    setNote(model_.edit(builder_.graph()), GraphNote{.returnsSingle = !result.isSequence()});
    place_ = {.span = lines_.span(result.offset, printed_.end)};
    std::vector<Operand> outputs;
    guarded([&] { outputs = operandsOf(result.isSequence() ? std::span(result.parts) : std::span(&result, 1)); });
    return outputs;
}

void GraphReader::countUses() {
    const auto countWhole = [&](const auto& self, const PythonExpression& expression) -> void {
        if (expression.kind == Term::Name) {
            ++uses_[expression.text.substr(0, expression.text.find('.'))].whole;
        }
        std::ranges::for_each(expression.parts, [&](const PythonExpression& part) { self(self, part); });
    };
    for (const Statement& statement : printed_.statements) {
        ++uses_[statement.name].definitions;
        if (const auto item = itemTaken(statement.value)) {
            uses_[item->first].items.emplace_back(item->second, &statement);
        } else {
            countWhole(countWhole, statement.value);
        }
    }
    if (printed_.result) {
        countWhole(countWhole, *printed_.result);
    }
}

void GraphReader::readStatement(const Statement& statement) {
    place_ = {.span = lines_.span(statement.begin, statement.end), .origin = statement.origin};
    const PythonExpression& value = statement.value;
    if (std::optional<std::string> path = modulePath(value)) {
        attributes_[statement.name] = {std::move(*path), statement.annotation};
        builder_.bind(statement.name, {});
        return;
    }
    // It repeats what the inputs' types say.
    if (value.isCallOf("self._guards_fn")) {
        return;
    }
    if (value.kind == Term::Call || value.kind == Term::Operator || value.kind == Term::Subscript) {
        addResults(addCall(value), statement);
    } else {
        const ValueId known = builder_.valueOf(operandOf(value));
        Value& aliased = model_.edit(known);
        aliased.name = aliased.name.empty() ? statement.name : aliased.name;
        aliased.type = aliased.type.isKnown() ? aliased.type : typeOfAnnotation(statement.annotation);
        builder_.bind(statement.name, known);
    }
    attributes_.erase(statement.name);
}

/// `layers.0.weight` of `getattr(self.layers, "0").weight`. Nothing for what is not reached from `self`.
std::optional<std::string> GraphReader::modulePath(const PythonExpression& expression) const {
    const auto extended = [&](const PythonExpression& object, const std::string& name) -> std::optional<std::string> {
        const std::optional<std::string> path = object.isName("self") ? "" : modulePath(object);
        return path ? std::optional(path->empty() ? name : *path + "." + name) : std::nullopt;
    };
    if (expression.kind == Term::Attribute) {
        return extended(expression.parts[0], expression.text);
    }
    if (expression.isCallOf("getattr") && expression.parts.size() == 3 &&
        expression.parts[2].literal.is(Datum::Kind::String)) {
        return extended(expression.parts[1], expression.parts[2].literal.text());
    }
    return expression.kind == Term::Name && expression.text.starts_with(selfPrefix)
               ? std::optional(expression.text.substr(selfPrefix.size()))
               : std::nullopt;
}

Operand GraphReader::attributeOfModule(const std::string& path, std::string_view annotation) {
    if (const GraphId graph = readChild_(path)) {
        return Datum::ofGraph(graph);
    }
    ValueId& weight = weights_[path];
    if (!weight) {
        const Type declared = typeOfAnnotation(annotation);
        weight = model_.addConstant(builder_.graph(), path, missingWeight(declared, "a printed graph has no weights"));
        model_.edit(weight).type = declared;
    }
    return weight;
}

Operand GraphReader::operandOfName(const PythonExpression& name) {
    const std::size_t dot = name.text.find('.');
    const std::string head = name.text.substr(0, dot);
    const auto attribute = attributes_.find(head);
    if (attribute == attributes_.end() && !builder_.find(head)) {
        const std::string_view bare = std::string_view(name.text).substr(head == "math" ? dot + 1 : 0);
        if (bare == "inf" || bare == "nan") {
            return Datum::ofFloat(bare == "inf" ? INFINITY : NAN);
        }
        const Enumerator* enumerator = head == "torch" ? enumeratorNamed(name.text) : nullptr;
        if (dot != std::string::npos || head == "Ellipsis" || head.starts_with('<')) {
            return Datum::ofSymbol(enumerator ? std::string(enumerator->name) : name.text);
        }
    }
    if (dot != std::string::npos) {
        const std::size_t last = name.text.rfind('.');
        if (std::ranges::count(name.text, '.') > limits::textNesting) {
            throw SyntaxError("this name has too many dots", name.offset);
        }
        return operandOf({.kind = Term::Attribute,
                          .text = name.text.substr(last + 1),
                          .parts = {nameExpression(name.text.substr(0, last), name.offset)}});
    }
    return attribute == attributes_.end() ? builder_.use(head)
                                          : attributeOfModule(attribute->second.first, attribute->second.second);
}

Operand GraphReader::operandOf(const PythonExpression& expression) {
    if (const std::optional<std::string> path = modulePath(expression)) {
        return attributeOfModule(*path, "");
    }
    std::optional<Datum> literal;
    switch (expression.kind) {
    case Term::Literal: return expression.literal;
    case Term::Name: return operandOfName(expression);
    case Term::List: return builder_.collect(listOperator, operandsOf(expression.parts), place_);
    case Term::Tuple: return builder_.collect(tupleOperator, operandsOf(expression.parts), place_);
    case Term::Dict: return builder_.collect(dictOperator, operandsOf(expression.parts), place_);
    case Term::Operator: literal = computedLiteral(expression); break;
    case Term::Call: literal = constructedLiteral(expression); break;
    default: break;
    }
    if (expression.isCallOf("slice")) {
        return builder_.collect(sliceOperator, operandsOf(std::span(expression.parts).subspan(1)), place_);
    }
    if (expression.isCallOf("torch.Size") && expression.parts.size() == 2) {
        return operandOf(expression.parts[1]);
    }
    return literal ? Operand(*literal) : model_.addResult(addCall(expression), "");
}

std::vector<Operand> GraphReader::operandsOf(std::span<const PythonExpression> expressions) {
    std::vector<Operand> operands;
    for (const PythonExpression& expression : expressions) {
        operands.push_back(operandOf(expression));
        if (const Datum* literal = std::get_if<Datum>(&operands.back()); literal && literal->is(Datum::Kind::Graph)) {
            // Its graph stays, to be looked at.
            operands.back() = Datum::ofSymbol(model_[literal->graph()].name);
        }
    }
    return operands;
}

NodeId GraphReader::addCall(const PythonExpression& expression) {
    std::vector<Argument> arguments;
    const auto addArguments = [&](std::span<const PythonExpression> given) {
        for (const PythonExpression& each : given) {
            const bool isKeyword = each.kind == Term::Keyword;
            arguments.push_back({{isKeyword ? each.text : "", isKeyword}, operandOf(isKeyword ? each.parts[0] : each)});
        }
    };
    if (expression.kind != Term::Call) {
        addArguments(expression.parts);
        if (expression.kind == Term::Attribute) {
            arguments.push_back({.operand = Datum::ofString(expression.text)});
        }
        return addCall(expression.kind == Term::Operator    ? functionOfSign(expression)
                       : expression.kind == Term::Subscript ? "_" + std::string(getItemOperator)
                                                            : "builtins.getattr",
                       std::move(arguments));
    }
    const PythonExpression& function = expression.parts[0];
    const std::size_t dot = function.text.rfind('.');
    const std::string head = function.text.substr(0, function.text.find('.'));
    std::string target = function.kind == Term::Name ? function.text : pythonText(function);
    if (const std::optional<std::string> path = modulePath(function)) {
        const GraphId graph = readChild_(*path);
        arguments.push_back({{graph ? *path : "callee", true}, graph ? Datum::ofGraph(graph) : Datum::ofString(*path)});
        place_.scope = scopeOfPath(*path);
        target = moduleCallOperator;
    } else if (function.kind == Term::Attribute) {
        addArguments(function.parts);
        target = std::string(methodPrefix) + function.text;
    } else if (function.kind == Term::Name && dot != std::string::npos &&
               (builder_.find(head) || attributes_.contains(head))) {
        arguments.push_back({.operand = operandOf(nameExpression(function.text.substr(0, dot), function.offset))});
        target = std::string(methodPrefix) + function.text.substr(dot + 1);
    } else {
        target = targetOfFunction(std::move(target));
    }
    addArguments(std::span(expression.parts).subspan(1));
    return addCall(std::move(target), std::move(arguments));
}

NodeId GraphReader::addCall(std::string target, std::vector<Argument> arguments) {
    for (const Argument& argument : arguments) {
        const ValueId* value = std::get_if<ValueId>(&argument.operand);
        if (place_.scope.empty() && value && model_[*value].role == Value::Role::Constant) {
            const std::string_view path = model_[*value].name;
            place_.scope = scopeOfPath(path.substr(0, path.find('.') == std::string_view::npos ? 0 : path.rfind('.')));
        }
    }
    return builder_.addCall({place_, {.target = std::move(target)}, std::move(arguments)});
}

void GraphReader::addResults(NodeId node, const Statement& statement) {
    const Uses& uses = uses_[statement.name];
    const OperatorSchema* schema = model_.dialect().schemaOf(model_, node);
    const bool isUnused = uses.whole == 0 && uses.items.empty();
    if (statement.name.empty() || (isUnused && schema && schema->outputs.empty())) {
        return;
    }
    const std::vector<GraphId> graphs = subgraphs(model_, node);
    Type type = typeOfAnnotation(statement.annotation);
    // An operator that libtorch lacks, or whose graph is not printed, is judged by what is done with its result.
    const bool isSequence =
        !type.isKnown() && (!graphs.empty() ? !noteOf<GraphNote>(model_[graphs.back()]).returnsSingle
                            : schema        ? givesSeveral(model_, node)
                                            : isRegisteredOperator(model_[node]) && !uses.items.empty());
    constexpr std::int64_t mostUnusedItems = 256;
    const auto isNear = [&](const auto& item) {
        return item.first < std::ssize(uses.items) + mostUnusedItems && uses_[item.second->name].definitions == 1;
    };
    if (isSequence && uses.whole == 0 && uses.definitions == 1 && std::ranges::all_of(uses.items, isNear)) {
        addItemResults(node, uses);
        auto note = noteOf<CallNote>(model_[node]);
        note.name = statement.name;
        note.spreadsResult = true;
        return setNote(model_.edit(node), note);
    }
    if (isSequence) {
        type =
            schema && schema->outputs.size() == 1 ? Type::of(Type::Kind::List, {Type()}) : Type::of(Type::Kind::Tuple);
    }
    model_.edit(builder_.addResult(node, statement.name, std::move(type))).span = place_.span;
}

void GraphReader::addItemResults(NodeId node, const Uses& uses) {
    auto items = uses.items;
    std::ranges::stable_sort(items, {}, [](const auto& item) { return item.first; });
    for (const auto& [index, statement] : items) {
        folded_.insert(statement);
        while (std::ssize(model_[node].outputs) < index) {
            model_.defineAsResult({}, node);
        }
        if (std::ssize(model_[node].outputs) > index) {
            builder_.bind(statement->name, model_[node].outputs[index]);
            continue;
        }
        const ValueId result = builder_.addResult(node, statement->name, typeOfAnnotation(statement->annotation));
        model_.edit(result).span = lines_.span(statement->begin, statement->end);
    }
}

} // namespace graphloupe::fx
