#pragma once

#include "core/dialects/aten/rules/composites/syntax.h"
#include "core/lower/rules.h"

#include <deque>
#include <map>

namespace graphloupe::aten::composites {

struct Arguments {
    lower::Operands positional;
    std::vector<std::pair<std::string, lower::Operand>> named;
};

/// All that a definition can call.
class Library {
public:
    /// Reads the definitions. `rules` are those written in C++.
    explicit Library(lower::RuleTable rules);

    std::vector<std::string> definedOperators() const;
    /// Lowers a node of the source, whose operator is one of those.
    lower::Operand lowerNode(lower::Builder& builder, const std::string& name, const lower::Call& call) const;
    /// Calls the first of these that takes the arguments: a definition, a builtin, a rule in C++.
    lower::Operand call(lower::Builder& builder, const Model& source, const std::string& name,
                        const Arguments& arguments) const;

private:
    std::optional<lower::Operand> callDefinition(lower::Builder& builder, const Model& source, const std::string& name,
                                                 const Arguments& arguments) const;

    lower::RuleTable rules_;
    std::deque<Definition> definitions_;
    std::map<std::string, std::vector<const Definition*>> overloads_;
};

} // namespace graphloupe::aten::composites
