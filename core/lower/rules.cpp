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
    for (std::string_view word : split(signature, ' ')) {
        if (word == ";") {
            inAttributes = true;
            continue;
        }
        Parameter& parameter = parameters.emplace_back();
        parameter.mayStayUnread = word.starts_with('~');
        word.remove_prefix(parameter.mayStayUnread ? 1 : 0);
        const std::vector<std::string_view> names = split(word.substr(0, word.find_first_of("=.")), '|');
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
    const auto place = static_cast<std::size_t>(parameter - parameters.begin());
    if (Operand given = input(place); place < operands.size()) {
        return given;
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

Operand Call::input(std::size_t place) const {
    if (placesRead && place < placesRead->size()) {
        (*placesRead)[place] = true;
    }
    return place < operands.size() ? operands[place] : Operand();
}

bool Call::accountsFor(std::size_t place) const {
    const auto upToPlace = parameters.first(std::min(place + 1, parameters.size()));
    return parameters.empty() || (placesRead && placesRead->at(place)) ||
           std::ranges::any_of(upToPlace, &Parameter::isVariadic) ||
           (place < parameters.size() && parameters[place].mayStayUnread);
}

Type Call::resultType(std::size_t index) const {
    return index < node.outputs.size() && node.outputs[index] ? model[node.outputs[index]].type : Type();
}

Operand Rule::apply(Builder& builder, const Model& model, NodeId node, Operands operands) const {
    builder.setSource(model, node);
    std::vector<bool> placesRead(std::max(operands.size(), parameters.size()));
    const Call call{model, model[node], std::move(operands), parameters, &placesRead};
    Operand result = lower(builder, call);
    if (check) {
        check(call, node);
    }
    return result;
}

void RuleTable::add(std::string_view names, std::string_view signature, const RuleFunction& lower) {
    for (const std::string_view name : split(names, ' ')) {
        rules_[std::string(name)] = {parseSignature(signature), lower, check_};
    }
}

void RuleTable::setFunction(const std::string& name, const RuleFunction& lower) {
    rules_.try_emplace(name, Rule{.check = check_}).first->second.lower = lower;
}

const Rule* RuleTable::find(std::string_view name) const {
    const auto found = rules_.find(name);
    return found == rules_.end() ? nullptr : &found->second;
}

RuleFunction sameAs(std::string op, Settings settings) {
    return [op = std::move(op), settings = std::move(settings)](Builder& builder, const Call& call) {
        Operands inputs;
        while (inputs.size() < call.operands.size()) {
            inputs.push_back(call.input(inputs.size()));
        }
        return builder.op(op, inputs, settings);
    };
}

} // namespace graphloupe::lower
