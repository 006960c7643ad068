#pragma once

#include "core/formats/paste/scanner.h"
#include "core/ir/graph.h"

/// The syntax of one statement of .dat or .ir text, before any name in it is looked up.
namespace graphloupe::mindspore {

// Keys of Node::metadata, for what a statement says beyond its operator and attributes.
constexpr std::string_view primitiveClassKey = "class";
/// The braces after an operator: `{prim_type=1}`, or the signatures of a MultitypeFuncGraph.
constexpr std::string_view operatorDetailsKey = "details";
/// The graph that a statement belongs to, where a dump prints it again in each graph that uses it.
constexpr std::string_view copiedFromKey = "copied from";
constexpr std::string_view possibleCalleesKey = "possible callees";
/// Its depth on the call path that failed to compile.
constexpr std::string_view failedFrameKey = "failed frame";

struct OperandText {
    enum class Kind : std::uint8_t {
        Literal,
        Value,      ///< `%name`
        OuterValue, ///< `$(@graph:name)`
    };

    Kind kind = Kind::Literal;
    /// For a literal, its text.
    std::string name;
    std::string graph;
    Datum literal;
    std::size_t offset = 0;
};

struct Statement {
    bool isReturn = false;
    std::string result;
    Type type;
    /// Without inputs and outputs.
    Node node;
    /// Of a direct call.
    std::string calleeGraph;
    /// Whether the first operand is the function to call.
    bool isIndirect = false;
    std::vector<OperandText> operands;
};

bool atReturn(const Scanner& scanner);
/// Up to the end of its line. Throws a SyntaxError, by when `statement` holds the result's name if it has one.
void takeStatement(Scanner& scanner, Statement& statement);

} // namespace graphloupe::mindspore
