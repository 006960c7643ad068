#include "core/lower/rules.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace graphloupe::lower {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        words.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(words.back().size() + 1, text.size()));
    }
    return words;
}

Datum parseDefault(std::string_view text) {
    if (text.starts_with('(')) {
        std::vector<Datum> items;
        std::ranges::transform(split(text.substr(1, text.size() - 2), ','), std::back_inserter(items), parseDefault);
        return Datum::ofTuple(std::move(items));
    }
    if (text == "true" || text == "false") {
        return Datum::ofBool(text == "true");
    }
    return text == "None"      ? Datum()
           : parseInt(text)    ? Datum::ofInt(*parseInt(text))
           : parseDouble(text) ? Datum::ofFloat(*parseDouble(text))
                               : Datum::ofString(std::string(text));
}

std::vector<Parameter> parseSignature(std::string_view signature) {
    std::vector<Parameter> parameters;
    bool inAttributes = false;
    for (const std::string_view word : split(signature, ' ')) {
        if (word == ";") {
            inAttributes = true;
            continue;
        }
        const std::vector<std::string_view> names = split(word.substr(0, word.find_first_of("=.")), '|');
        Parameter& parameter = parameters.emplace_back();
        parameter.name = names[0];
        parameter.formerName = names.back();
        parameter.isVariadic = word.ends_with("...");
        parameter.isAttribute = inAttributes;
        if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
            parameter.fallback = parseDefault(word.substr(equals + 1));
        }
    }
    return parameters;
}

} // namespace

Operand Call::operator[](std::string_view name) const {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
        fail("the rule for {} has no parameter '{}'", node.op, name);
    }
    if (const auto place = static_cast<std::size_t>(parameter - parameters.begin()); place < operands.size()) {
        return operands[place];
    }
    for (const Datum* given : {node.attribute(name), node.attribute(parameter->formerName)}) {
        if (given) {
            return *given;
        }
    }
    if (!parameter->fallback) {
        fail("the {} '{}' is missing", parameter->isAttribute ? "attribute" : "input", name);
    }
    return *parameter->fallback;
}

Type Call::resultType(std::size_t index) const {
    return index < node.outputs.size() && node.outputs[index] ? model[node.outputs[index]].type : Type();
}

Operand Rule::apply(Builder& builder, const Model& model, NodeId node, Operands operands) const {
    builder.setSource(model, node);
    return lower(builder, {model, model[node], std::move(operands), parameters});
}

void RuleTable::add(std::string_view names, std::string_view signature, const RuleFunction& lower) {
    for (const std::string_view name : split(names, ' ')) {
        rules_[std::string(name)] = {parseSignature(signature), lower};
    }
}

const Rule* RuleTable::find(std::string_view name) const {
    const auto found = rules_.find(name);
    return found == rules_.end() ? nullptr : &found->second;
}

RuleFunction sameAs(std::string op, Settings settings) {
    return [op = std::move(op), settings = std::move(settings)](Builder& builder, const Call& call) {
        return builder.op(op, call.operands, settings);
    };
}

} // namespace graphloupe::lower
