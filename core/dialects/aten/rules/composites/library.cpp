#include "core/dialects/aten/rules/composites/library.h"

#include "core/dialects/aten/rules/composites/builtins.h"
#include "core/dialects/aten/rules/composites/definition_files.h"
#include "core/dialects/aten/rules/composites/encoded_tensors.h"
#include "core/dialects/aten/rules/composites/evaluator.h"
#include "core/dialects/aten/rules/rule_support.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

namespace graphloupe::aten {
namespace composites {
namespace {

bool isPlain(const Operand& operand) {
    if (operand.hasItems()) {
        return std::ranges::all_of(operand.items(), isPlain);
    }
    return operand.encoding().empty() && !isComplex(operand.dtype()) && !isQuantizedTensor(operand);
}

bool isPlainTensor(const Operand& operand) {
    return !operand.isNumber() && operand.type().isTensor() && isPlain(operand);
}

bool accepts(const Formal& formal, const Operand& operand) {
    if (operand.isNone() && formal.fallback && formal.fallback->isNone()) {
        return true;
    }
    switch (formal.annotation) {
    case Annotation::Plain: return isPlain(operand);
    case Annotation::Any: return true;
    case Annotation::Tensor: return isPlainTensor(operand);
    case Annotation::Number: return operand.isNumber();
    case Annotation::Bool: return operand.isNumber() && operand.dtype() == DType::Bool;
    case Annotation::String: return isConstantOf(operand, Datum::Kind::String);
    case Annotation::List: return operand.hasItems() && isPlain(operand);
    case Annotation::Complex: return isComplexTensor(operand);
    case Annotation::Quantized:
        return operand.hasItems() ? !operand.items().empty() && std::ranges::all_of(operand.items(), isQuantizedTensor)
                                  : isQuantizedTensor(operand);
    default: return operand.isNumber() || (isPlainTensor(operand) && operand.dtype() != DType::Unknown);
    }
}

/// None unless each argument has a parameter that accepts it, and each other parameter a default.
std::optional<Variables> bound(const Definition& definition, const Arguments& arguments) {
    Variables variables;
    auto next = arguments.positional.begin();
    const auto end = arguments.positional.end();
    std::size_t namedCount = 0;
    for (const Formal& formal : definition.formals) {
        const auto named = std::ranges::find_if(arguments.named, [&](const auto& each) {
            return each.first == formal.name || '_' + each.first == formal.name;
        });
        Operand value;
        if (formal.isVariadic) {
            value = Operand::list({std::exchange(next, end), end});
        } else if (next != end) {
            value = *next++;
        } else if (named != arguments.named.end()) {
            value = named->second;
            ++namedCount;
        } else if (formal.fallback) {
            value = *formal.fallback;
        } else {
            return std::nullopt;
        }
        if (!accepts(formal, value)) {
            return std::nullopt;
        }
        variables[formal.name] = std::move(value);
    }
    return next == end && namedCount == arguments.named.size() ? std::optional(std::move(variables)) : std::nullopt;
}

/// Casts the parameters that ask for it to the dtype to compute in. Gives that of the results, or Unknown for any.
DType promote(Builder& builder, const Definition& definition, Variables& variables) {
    std::vector<Operand*> promoted;
    Operands operands;
    Annotation annotation = Annotation::Common;
    for (const Formal& formal : definition.formals) {
        if (Operand& value = variables[formal.name]; formal.annotation >= Annotation::Common && !value.isNone()) {
            promoted.push_back(&value);
            operands.push_back(value);
            annotation = formal.annotation;
        }
    }
    if (operands.empty()) {
        return DType::Unknown;
    }
    DType dtype = promotedDType(operands);
    if (annotation != Annotation::Common && !isFloat(dtype)) {
        dtype = DType::Float32;
    }
    const bool isHalf = dtype == DType::Float16 || dtype == DType::BFloat16;
    const DType working = annotation == Annotation::Precise ? DType::Float64 : isHalf ? DType::Float32 : dtype;
    for (Operand* value : promoted) {
        *value = cast(builder, *value, working);
    }
    return isFloat(dtype) ? dtype : DType::Unknown;
}

Operand withFloatsAs(Builder& builder, const Operand& result, DType dtype) {
    if (!result.hasItems()) {
        return isFloat(result.dtype()) ? cast(builder, result, dtype) : result;
    }
    Operands items = result.items();
    for (Operand& item : items) {
        item = withFloatsAs(builder, item, dtype);
    }
    return result.type().kind == Type::Kind::List ? Operand::list(std::move(items)) : Operand::tuple(std::move(items));
}

[[noreturn]] void failToCall(const std::string& name, const Arguments& arguments) {
    std::vector<std::string> types;
    for (const Operand& operand : arguments.positional) {
        types.push_back(operand.encoding().empty() ? typeText(operand.type()) : std::string(operand.encoding()));
    }
    fail("{} has no rule for ({})", name, fmt::join(types, ", "));
}

} // namespace

Library::Library(RuleTable rules) : rules_(std::move(rules)) {
    for (const DefinitionFile& file : definitionFiles()) {
        for (Definition& parsed : parseDefinitions(file.name, file.text)) {
            const Definition& definition = definitions_.emplace_back(std::move(parsed));
            for (const std::string& name : definition.names) {
                overloads_[name].push_back(&definition);
            }
        }
    }
}

std::vector<std::string> Library::definedOperators() const {
    std::vector<std::string> names;
    for (const auto& [name, overloads] : overloads_) {
        if (overloads[0]->isOperator) {
            names.push_back(name);
        }
    }
    return names;
}

Operand Library::lowerNode(Builder& builder, const std::string& name, const Call& call) const {
    Arguments arguments{call.operands};
    bool areListsKnown = true;
    for (std::size_t slot = 0; slot < arguments.positional.size(); ++slot) {
        // A list of numbers that the run computes is a tensor, which a definition would take for one.
        if (Operand& list = arguments.positional[slot]; list.isRuntime() && isList(call, slot)) {
            areListsKnown = areListsKnown && !isSequence(list) && list.size(0);
            Operands items;
            for (std::int64_t index = 0; areListsKnown && index < list.knownSize(0); ++index) {
                items.push_back(itemOf(builder, list, integer(index)));
            }
            list = Operand::list(std::move(items));
        }
    }
    for (const Attribute& attribute : call.node.attributes) {
        arguments.named.emplace_back(attribute.name, attribute.value);
    }
    if (const auto result = areListsKnown ? callDefinition(builder, call.model, name, arguments) : std::nullopt) {
        // A definition has a parameter for each, and the parser has seen that it reads them.
        for (std::size_t place = 0; place < call.operands.size(); ++place) {
            call.input(place);
        }
        return *result;
    }
    if (const lower::Rule* rule = rules_.find(name)) {
        return rule->lower(builder, call);
    }
    if (!areListsKnown) {
        fail("the lengths of its lists must be known");
    }
    failToCall(name, arguments);
}

Operand Library::call(Builder& builder, const Model& source, const std::string& name,
                      const Arguments& arguments) const {
    if (const std::optional<Operand> result = callDefinition(builder, source, name, arguments)) {
        return *result;
    }
    if (const std::optional<Operand> result = callBuiltin(builder, name, arguments)) {
        return *result;
    }
    const lower::Rule* rule = rules_.find(name);
    if (!rule || !arguments.named.empty()) {
        failToCall(name, arguments);
    }
    Node node;
    node.op = name;
    node.inputs.resize(arguments.positional.size());
    return rule->lower(builder, {source, node, arguments.positional, rule->parameters});
}

std::optional<Operand> Library::callDefinition(Builder& builder, const Model& source, const std::string& name,
                                               const Arguments& arguments) const {
    const auto found = overloads_.find(name);
    if (found == overloads_.end()) {
        return std::nullopt;
    }
    for (const Definition* definition : found->second) {
        if (std::optional<Variables> variables = bound(*definition, arguments)) {
            const DType dtype = promote(builder, *definition, *variables);
            (*variables)["op"] = Datum::ofString(name);
            const Operand result = evaluate(definition->body, std::move(*variables), builder, source, *this);
            return dtype == DType::Unknown ? result : withFloatsAs(builder, result, dtype);
        }
    }
    return std::nullopt;
}

} // namespace composites

void addCompositeRules(RuleTable& rules) {
    const auto library = std::make_shared<const composites::Library>(rules);
    for (const std::string& name : library->definedOperators()) {
        rules.setFunction(name, [library, name](Builder& builder, const Call& call) {
            return library->lowerNode(builder, name, call);
        });
    }
}

} // namespace graphloupe::aten
