#include "core/dialects/mindspore/rules/unread_arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/mindspore/rules/primitives.h"

namespace graphloupe::mindspore {
namespace {

/// They name ports and devices, order effects, or repeat what the operands' types tell.
constexpr std::string_view bookkeeping =
    "input_names output_names name instance_name checkpoint primitive_target in_strategy out_strategy strategy "
    "is_load IsFeatureMapOutput IsFeatureMapInputList pri_format T SrcT N n num inputNums max_length in_channel "
    "out_channel kernel_size has_bias num_directions";

bool isSameSetting(const Datum& given, const Datum& usual) {
    return given.isNumber() && usual.isNumber() ? given.asFloat() == usual.asFloat() : given == usual;
}

} // namespace

void refuseUnreadArguments(const lower::Call& call, NodeId /*node*/) {
    for (std::size_t place = 0; place < call.parameters.size(); ++place) {
        if (call.accountsFor(place)) {
            continue;
        }
        const lower::Parameter& parameter = call.parameters[place];
        const lower::Operand given = call[parameter.name];
        if (!given.isNone() &&
            !(given.isConstant() && parameter.fallback && isSameSetting(given.constant(), *parameter.fallback))) {
            fail("its rule does not take the argument '{}' into account", parameter.name);
        }
    }
}

std::vector<std::string> unknownAttributes(const Node& node) {
    std::vector<std::string> names;
    for (const Attribute& attribute : node.attributes) {
        const std::string& name = attribute.name;
        const auto isIt = [&](const lower::Parameter& each) { return each.name == name || each.formerName == name; };
        if (!isAmong(name, bookkeeping) && !name.starts_with("side_effect_") &&
            std::ranges::none_of(ruleFor(node)->parameters, isIt)) {
            names.push_back(name);
        }
    }
    return names;
}

} // namespace graphloupe::mindspore
