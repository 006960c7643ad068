#include "core/dialects/aten/rules/unread_arguments.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_schemas.h"

#include <algorithm>

namespace graphloupe::aten {
namespace {

/// Where a tensor lies, how fast it is computed, and what its gradient is.
constexpr std::string_view hintArguments = "device pin_memory memory_format non_blocking copy implicit requires_grad "
                                           "sparse_grad benchmark deterministic cudnn_enable cudnn_enabled allow_tf32";

/// `1`, `1.0`, `True` and `[1, 1]` all spell the default 1.
bool spellsDefault(const Datum& given, const Datum& usual) {
    if (given.isNumber() && usual.isNumber()) {
        return given.asFloat() == usual.asFloat();
    }
    if (given.hasItems() && usual.isNumber()) {
        return std::ranges::all_of(given.items(), [&](const Datum& item) { return spellsDefault(item, usual); });
    }
    return given.hasItems() && usual.hasItems() ? std::ranges::equal(given.items(), usual.items(), spellsDefault)
                                                : given == usual;
}

void requireNoEffect(const lower::Operand& given, const PortSchema& port) {
    const std::optional<Datum> usual = port.name == "layout" ? Datum::ofInt(0) : port.defaultValue;
    const bool isUsual = given.isNone() || (given.isConstant() && usual && spellsDefault(given.constant(), *usual));
    if (!isUsual && !isAmong(port.name, hintArguments)) {
        fail("its rule does not take the argument '{}' into account", port.name);
    }
}

} // namespace

void refuseUnreadArguments(const lower::Call& call, NodeId node) {
    for (std::size_t place = 0; place < call.operands.size(); ++place) {
        if (call.accountsFor(place) || call.operands[place].isNone()) {
            continue;
        }
        const OperatorSchema* schema = torchSchemaOf(call.model, node);
        if (const PortSchema* port = schema ? schema->input(place) : nullptr) {
            requireNoEffect(call.operands[place], *port);
        } else if (place >= call.parameters.size()) {
            fail("its rule does not take input {} into account", place);
        }
    }
    // Old dumps give arguments as attributes.
    for (const Attribute& attribute : call.node.attributes) {
        const auto parameter = std::ranges::find(call.parameters, attribute.name, &lower::Parameter::name);
        if (parameter != call.parameters.end() && call.accountsFor(parameter - call.parameters.begin())) {
            continue;
        }
        if (const std::optional<std::size_t> slot = torchArgumentSlot(call.model, node, attribute.name)) {
            const PortSchema* port = torchSchemaOf(call.model, node)->input(*slot);
            requireNoEffect(attribute.value,
                            port && port->name == attribute.name ? *port : PortSchema{.name = attribute.name});
        }
    }
}

} // namespace graphloupe::aten
