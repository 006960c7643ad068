#pragma once

#include "core/ir/datum.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Operators that are defined by other operators, in a small language that docs/developing.md describes.
namespace graphloupe::aten::composites {

struct Expression {
    enum class Kind : std::uint8_t {
        Constant,
        Variable,
        Call, ///< Also `a + b` and the like, as calls of PyTorch's operators.
        List,
        Tuple,
        Spread,        ///< `*items`, within one of the three above.
        Keyword,       ///< `name=value`, within a call.
        Index,         ///< What is indexed, and then the indices.
        Slice,         ///< Start, end and step, within an index.
        Ellipsis,      ///< Within an index.
        Conditional,   ///< The condition, and the two results. `and` and `or` become these.
        Comprehension, ///< The item, the list that `targets` walk, and the condition.
    };

    Kind kind = Kind::Constant;
    std::string name;
    std::vector<Expression> parts;
    Datum constant;
    std::vector<std::string> targets;
};

struct Statement {
    enum class Kind : std::uint8_t { Assign, Return, Refuse, If, For, While };

    Kind kind = Kind::Assign;
    /// Several unpack a tuple or a list.
    std::vector<std::string> targets;
    Expression value;
    /// How `value` is spelled, for messages.
    std::string_view text;
    std::vector<Statement> body;
    std::vector<Statement> otherwise;
};

/// What a parameter accepts, which chooses among overloads. All accept None where that is their default.
enum class Annotation : std::uint8_t {
    Plain, ///< Anything but a complex or a quantized tensor.
    Any,
    Tensor,
    Number,
    Bool,
    String,
    List,
    Complex,
    Quantized,
    // These are promoted to one dtype, which is also that of the float results. Halves are computed in float32.
    Common,
    Real,    ///< Integers become float32.
    Precise, ///< As Real, but computed in float64.
};

struct Formal {
    std::string name;
    Annotation annotation = Annotation::Plain;
    std::optional<Datum> fallback;
    bool isVariadic = false;
};

struct Definition {
    std::vector<std::string> names;
    /// Begins with `op`. One that begins with `def` serves only other definitions.
    bool isOperator = false;
    std::vector<Formal> formals;
    std::vector<Statement> body;
};

/// Throws at a mistake, and at a parameter that is never read unless its name begins with an underscore. The text must
/// outlive the result.
std::vector<Definition> parseDefinitions(std::string_view fileName, std::string_view text);

} // namespace graphloupe::aten::composites
