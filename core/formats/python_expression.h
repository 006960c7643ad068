#pragma once

#include "core/formats/paste/scanner.h"
#include "core/ir/datum.h"

#include <string>
#include <vector>

/// Expressions in Python's syntax, as frameworks print graphs and symbolic sizes. They are only ever parsed.
namespace graphloupe {

struct PythonExpression {
    enum class Kind : std::uint8_t {
        Literal,
        Name,      ///< With its dots: `torch.float32`. Also an object's repr in angle brackets.
        Attribute, ///< `text` of the one part, which is no name.
        Call,      ///< The function, and then its arguments.
        Keyword,   ///< An argument `text=` the one part.
        Subscript, ///< A slice in it is a call of `slice`.
        Operator,  ///< `text` on one or two parts.
        List,
        Tuple,
        Dict, ///< Keys and items in turn.
    };

    Kind kind = Kind::Literal;
    std::string text;
    Datum literal;
    std::vector<PythonExpression> parts;
    /// Where it begins in the text.
    std::size_t offset = 0;

    bool isName(std::string_view name) const { return kind == Kind::Name && text == name; }
    bool isCallOf(std::string_view function) const { return kind == Kind::Call && parts[0].isName(function); }
    bool isSequence() const { return kind == Kind::List || kind == Kind::Tuple; }
    /// The value of a call's keyword argument, or null.
    const PythonExpression* keyword(std::string_view name) const;
};

/// One expression, which goes on over lines only within brackets. Throws a SyntaxError.
PythonExpression readPythonExpression(Scanner& in);
/// The same for a text that holds nothing else.
PythonExpression parsePythonExpression(std::string_view text);

/// With only the brackets that it needs.
std::string pythonText(const PythonExpression& expression);
/// As `repr` writes None, a number, a string, or a list or tuple of those. A symbol is its text.
std::string pythonRepr(const Datum& datum);

} // namespace graphloupe
