#include "core/formats/mindspore/text_statement.h"

#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_literals.h"
#include "core/formats/mindspore/text_tokens.h"
#include "core/formats/mindspore/text_types.h"

namespace graphloupe::mindspore {
namespace {

constexpr CharSet endsOperator("([{\n");

std::string_view inside(std::string_view group) {
    return group.substr(1, group.size() - 2);
}

OperandText takeOperand(Scanner& scanner) {
    OperandText operand{.offset = scanner.position()};
    if (scanner.accept('%')) {
        operand.kind = OperandText::Kind::Value;
        operand.name = takeName(scanner, NameKind::Value);
    } else if (scanner.accept("$(")) {
        operand.kind = OperandText::Kind::OuterValue;
        scanner.accept('@');
        operand.graph = takeName(scanner, NameKind::Graph);
        scanner.expect(':');
        operand.name = scanner.accept('%') ? '%' + takeName(scanner, NameKind::Value) : std::string(takeItem(scanner));
        scanner.expect(')');
    } else {
        operand.literal = takeLiteral(scanner, BareWord::IsSymbol);
        operand.name = trimmed(scanner.since(operand.offset));
        if (operand.name.empty()) {
            scanner.failExpecting("an operand");
        }
    }
    return operand;
}

void takeOperands(Scanner& scanner, std::vector<OperandText>& operands) {
    scanner.expect('(');
    for (scanner.skipSpaces(); scanner.peek() != ')'; scanner.skipSpaces()) {
        operands.push_back(takeOperand(scanner));
        scanner.skipSpaces();
        if (!scanner.accept(',')) {
            break;
        }
    }
    scanner.expect(')');
}

/// `$(owner):`, unlike the outer value `$(@graph:name)`.
void takeOwner(Scanner& scanner, Node& node) {
    if (Scanner ahead = scanner; ahead.accept('$') && ahead.peek() == '(') {
        const std::string_view owner = takeGroup(ahead);
        if (ahead.accept(':')) {
            node.metadata.emplace_back(copiedFromKey, inside(owner));
            scanner.seek(ahead.position());
        }
    }
}

/// Brackets after an operator hold attributes where they begin with a key.
bool atAttributeList(Scanner ahead) {
    return ahead.accept('[') && !ahead.takeWhile(isWordChar).empty() && (ahead.accept('=') || ahead.accept(": "));
}

void takePrimitive(Scanner& scanner, Node& node) {
    if (scanner.peek() == '"') {
        node.op = takeName(scanner, NameKind::Graph);
        return;
    }
    std::string_view name = trimmed(scanner.takeWhile([](char c) { return !endsOperator(c); }));
    if (const std::size_t colons = name.find("::"); colons != name.npos && name.find("Primitive") < colons) {
        node.metadata.emplace_back(primitiveClassKey, name.substr(0, colons));
        name = name.substr(colons + 2);
        name = name.substr(0, name.find('@'));
    }
    node.op = name;
    while (scanner.peek() == '{' || scanner.peek() == '[') {
        if (atAttributeList(scanner)) {
            takeAttributes(scanner, node.attributes);
        } else {
            node.metadata.emplace_back(operatorDetailsKey, takeGroup(scanner));
        }
    }
}

/// Late dumps write a parameter without its `%` where it is the callee.
bool atBareParameter(Scanner ahead) {
    return ahead.accept("para") && (ahead.takeWhile(isDigit), ahead.accept('_'));
}

void takeCallee(Scanner& scanner, Statement& statement) {
    takeOwner(scanner, statement.node);
    if (scanner.accept("call @") || scanner.accept("FuncGraph::") || scanner.accept("Graph::") || scanner.accept('@')) {
        statement.calleeGraph = takeName(scanner, NameKind::Graph);
    } else if (scanner.peek() == '%' || scanner.peek() == '$') {
        statement.operands.push_back(takeOperand(scanner));
    } else if (atBareParameter(scanner) || scanner.peek() == '(') {
        const std::size_t offset = scanner.position();
        statement.operands.push_back({OperandText::Kind::Value, takeName(scanner, NameKind::Value), {}, {}, offset});
    } else {
        takePrimitive(scanner, statement.node);
        return;
    }
    statement.node.op = callOperator;
    statement.isIndirect = !statement.operands.empty();
    if (scanner.peek() == '[') {
        statement.node.metadata.emplace_back(possibleCalleesKey, inside(takeGroup(scanner)));
    }
}

void takeResult(Scanner& scanner, Statement& statement) {
    if (!scanner.accept('%')) {
        scanner.failExpecting("a statement");
    }
    statement.result = takeName(scanner, NameKind::Value);
    if (scanner.at("(\"")) {
        scanner.advance();
        statement.node.name = takeName(scanner, NameKind::Value);
        scanner.expect(')');
    } else if (scanner.peek() == '(') {
        statement.node.name = inside(takeGroup(scanner));
    }
    scanner.skipSpaces();
    if (scanner.accept(':')) {
        scanner.skipSpaces();
        takeOwner(scanner, statement.node);
        statement.type = parseType(trimmed(scanner.takeWhile([](char c) { return c != '=' && c != '\n'; })));
    }
    scanner.expect('=');
    scanner.skipSpaces();
}

/// What follows the operands: labelled maps in .ir, a comment in .dat.
void takeExtras(Scanner& scanner, Node& node) {
    for (scanner.skipSpaces(); !scanner.atLineEnd(); scanner.skipSpaces()) {
        if (scanner.peek() == '#') {
            const std::string_view comment = scanner.takeLine();
            if (const std::size_t scope = comment.find("#scope:"); scope != std::string_view::npos) {
                const std::string_view path = comment.substr(scope + 7);
                node.scope = trimmed(path.substr(0, path.find(" @ctx.addr")));
            }
            return;
        }
        const std::size_t begin = scanner.position();
        const std::string_view label = scanner.takeWhile(isWordChar);
        scanner.accept(':');
        scanner.skipSpaces();
        if (scanner.peek() != '{') {
            scanner.seek(begin);
            scanner.failExpecting("attributes or the end of the line");
        }
        if (scanner.at("{instance name: ")) {
            node.metadata.emplace_back(instanceNameKey, inside(takeGroup(scanner)).substr(15));
        } else if (scanner.at("{in_strategy: ") || scanner.at("{strategy: ")) {
            node.metadata.emplace_back("strategy", takeGroup(scanner));
        } else if (label.empty() || label.starts_with("primitive_attr")) {
            takeAttributes(scanner, node.attributes);
        } else {
            node.metadata.emplace_back(label, takeGroup(scanner));
        }
    }
}

} // namespace

bool atReturn(const Scanner& scanner) {
    Scanner ahead = scanner;
    ahead.accept("Primitive::");
    return (ahead.accept("Return") || ahead.accept("return")) && (ahead.peek() == '(' || ahead.peek() == '{');
}

void takeStatement(Scanner& scanner, Statement& statement) {
    statement.isReturn = atReturn(scanner);
    if (!statement.isReturn) {
        takeResult(scanner, statement);
    }
    takeCallee(scanner, statement);
    takeOperands(scanner, statement.operands);
    takeExtras(scanner, statement.node);
}

} // namespace graphloupe::mindspore
