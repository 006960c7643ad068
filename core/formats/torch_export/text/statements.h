#pragma once

#include "core/formats/python_expression.h"

#include <optional>

/// FX prints a graph as Python code, or as a line for each node. Both are parsed into the statements of the first.
namespace graphloupe::fx {

/// `name: annotation = value`
struct Statement {
    std::string name;
    std::string_view annotation;
    PythonExpression value;
    std::string origin;
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// The `forward` of one module.
struct PrintedGraph {
    /// That of its class, which for a nested module is its attribute.
    std::string name;
    /// The value of one is its default, if it `hasDefault`.
    struct Parameter : Statement {
        bool hasDefault = false;
    };
    std::vector<Parameter> parameters;
    std::vector<Statement> statements;
    /// Absent where the text is cut off.
    std::optional<PythonExpression> result;
    std::vector<SyntaxError> unread;
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// From its `def` to `end`.
PrintedGraph parseCode(std::string_view text, std::size_t begin, std::size_t end);
/// From the first `%name : [num_users=1] = ...` or the header before it, to `end`.
PrintedGraph parseNodeLines(std::string_view text, std::size_t begin, std::size_t end);

/// Whether the text begins with such a line.
bool atNodeLine(std::string_view text);

PythonExpression nameExpression(std::string name, std::size_t offset);
PythonExpression callExpression(PythonExpression function, std::vector<PythonExpression> arguments);

} // namespace graphloupe::fx
