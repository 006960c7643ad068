#pragma once

#include "core/ir/datum.h"

#include <optional>

/// What a dialect says of its operators. Schemas live as long as the program, and any thread may ask for them.
namespace graphloupe {

struct PortSchema {
    enum class Arity : std::uint8_t { Single, Optional, Variadic };

    std::string name;
    std::string doc;
    Arity arity = Arity::Single;
    /// A type variable such as `T`, or the only type allowed.
    std::string typeName;
    /// As the dialect spells them: `tensor(float)`.
    std::vector<std::string> allowedTypes;
    /// Of an operand that stands for a setting.
    std::optional<Datum> defaultValue;
    /// A call in Python must give it by its name.
    bool isKeyword = false;
};

struct AttributeSchema {
    std::string name;
    std::string doc;
    /// Int, Float, String, Tensor, Graph or Type: of the attribute, or of each item of a list.
    Datum::Kind kind = Datum::Kind::None;
    bool isList = false;
    bool required = false;
    /// None where there is no default.
    Datum defaultValue;
};

struct OperatorSchema {
    std::string op;
    std::string domain;
    std::int64_t sinceVersion = 0;
    bool deprecated = false;
    /// Markdown.
    std::string doc;
    std::vector<PortSchema> inputs;
    std::vector<PortSchema> outputs;
    std::vector<AttributeSchema> attributes;

    // Null where there is none. A variadic port takes all slots from its own on.
    const PortSchema* input(std::size_t slot) const;
    const PortSchema* output(std::size_t slot) const;
    const AttributeSchema* attribute(std::string_view name) const;
};

} // namespace graphloupe
