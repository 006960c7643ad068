#pragma once

#include "core/lower/builder.h"

#include <map>

namespace graphloupe::lower {

struct Parameter {
    std::string name;
    /// What older releases call the attribute.
    std::string formerName;
    std::optional<Datum> fallback;
    /// Takes all inputs from its place on.
    bool isVariadic = false;
    /// Stands after the `;`: usually an attribute, though it may be given as an input too.
    bool isAttribute = false;
};

/// The node being lowered, and what its inputs stand for.
struct Call {
    const Model& model;
    const Node& node;
    Operands operands;
    std::span<const Parameter> parameters;

    /// The input at the parameter's place in the signature, else the attribute of that name, else the default.
    Operand operator[](std::string_view parameter) const;
    /// The declared type of a result; unknown where there is none.
    Type resultType(std::size_t index = 0) const;
};

/// Gives the result, or a tuple of the results where the node has several.
using RuleFunction = std::function<Operand(Builder&, const Call&)>;

struct Rule {
    std::vector<Parameter> parameters;
    RuleFunction lower;

    Operand apply(Builder& builder, const Model& model, NodeId node, Operands operands) const;
};

class RuleTable {
public:
    /// `names` and `signature` are separated by spaces: `add("Add TensorAdd", "x y ; alpha=1", addRule)`. A default is
    /// None, true, false, a number, a word, or integers in parentheses: `(1,1)`, `()`. `format|data_format` gives a
    /// former name, and `items...` a variadic parameter.
    void add(std::string_view names, std::string_view signature, const RuleFunction& lower);
    /// Null where there is none.
    const Rule* find(std::string_view name) const;
    const std::map<std::string, Rule, std::less<>>& all() const { return rules_; }

private:
    std::map<std::string, Rule, std::less<>> rules_;
};

/// The rule of an operator that is this ONNX operator on the same inputs.
RuleFunction sameAs(std::string op, Settings settings = {});

} // namespace graphloupe::lower
