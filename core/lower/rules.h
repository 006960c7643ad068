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
    /// Written `~name`: the rule need not read it, since it does not always bear on the result.
    bool mayStayUnread = false;
};

/// The node being lowered, and what its inputs stand for.
struct Call {
    const Model& model;
    const Node& node;
    Operands operands;
    std::span<const Parameter> parameters;
    /// Which places of the signature, and inputs beyond them, the rule has asked for. Copies of a call share it.
    std::vector<bool>* placesRead = nullptr;

    /// The input at the parameter's place in the signature, else the attribute of that name, else the default.
    Operand operator[](std::string_view parameter) const;
    /// For overloads whose inputs have no one name. None where there is no such input.
    Operand input(std::size_t place) const;
    /// Whether the rule has read it, or its signature says that it need not: with `~`, with `...`, or by being empty.
    bool accountsFor(std::size_t place) const;
    /// The declared type of a result; unknown where there is none.
    Type resultType(std::size_t index = 0) const;
};

/// Gives the result, or a tuple of the results where the node has several.
using RuleFunction = std::function<Operand(Builder&, const Call&)>;

/// Runs after a rule, and throws an Error for an argument that the rule should have read.
using ArgumentCheck = void (*)(const Call&, NodeId);

struct Rule {
    std::vector<Parameter> parameters;
    RuleFunction lower;
    ArgumentCheck check = nullptr;

    Operand apply(Builder& builder, const Model& model, NodeId node, Operands operands) const;
};

class RuleTable {
public:
    explicit RuleTable(ArgumentCheck check = nullptr) : check_(check) {}

    /// `names` and `signature` are separated by spaces: `add("Add TensorAdd", "x y ; alpha=1", addRule)`. A default is
    /// None, true, false, a number, a word, or integers in parentheses: `(1,1)`, `()`. `format|data_format` gives a
    /// former name, `items...` a variadic parameter, and `~momentum` one that may stay unread.
    void add(std::string_view names, std::string_view signature, const RuleFunction& lower);
    /// Gives a rule another function, and keeps its signature. A new one gets an empty signature.
    void setFunction(const std::string& name, const RuleFunction& lower);
    /// Null where there is none.
    const Rule* find(std::string_view name) const;
    const std::map<std::string, Rule, std::less<>>& all() const { return rules_; }

private:
    ArgumentCheck check_;
    std::map<std::string, Rule, std::less<>> rules_;
};

/// The rule of an operator that is this ONNX operator on the same inputs.
RuleFunction sameAs(std::string op, Settings settings = {});

} // namespace graphloupe::lower
