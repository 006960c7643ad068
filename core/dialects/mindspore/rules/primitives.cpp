#include "core/dialects/mindspore/rules/primitives.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/mindspore/rules/rule_support.h"
#include "core/dialects/mindspore/rules/unread_arguments.h"
#include "core/formats/mindspore/conventions.h"

#include <numeric>

namespace graphloupe::mindspore {
namespace {

constexpr std::string_view handleClass = "handle";

bool isOneOf(const Node& node, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, primitiveName(node.op)) > 0;
}

} // namespace

const RuleTable& primitiveRules() {
    static const RuleTable table = [] {
        RuleTable rules(refuseUnreadArguments);
        for (const auto add : {addStructureRules, addElementwiseRules, addLayerRules, addWindowRules, addShapeRules}) {
            add(rules);
        }
        return rules;
    }();
    return table;
}

const lower::Rule* ruleFor(const Node& node) {
    return primitiveRules().find(primitiveName(node.op));
}

Operand applyPrimitive(Builder& builder, const Model& model, NodeId id, Operands operands) {
    const Node& node = model[id];
    const lower::Rule* rule = ruleFor(node);
    if (!rule) {
        fail("the primitive {} cannot be run: there is no rule for it", printable(node.op));
    }
    // A primitive with a side effect takes the token as one more input.
    while (!operands.empty() && !handsOn(node, 1) && operands.back().isConstant() &&
           isMonad(operands.back().constant())) {
        operands.pop_back();
    }
    if (operands.size() > rule->parameters.size() &&
        std::ranges::none_of(rule->parameters, &lower::Parameter::isVariadic)) {
        fail("{} takes at most {} inputs, but has {}", node.op, rule->parameters.size(), operands.size());
    }
    return rule->apply(builder, model, id, std::move(operands));
}

bool handsOn(const Node& node, std::size_t slot) {
    return isOneOf(node, {"Depend", "depend", "MakeTuple", "make_tuple", "MakeList", "make_list", "Partial", "partial",
                          "TupleGetItem", "tuple_getitem", "ListGetItem", "list_getitem"}) ||
           (slot > 0 && isOneOf(node, {"Switch", "switch", "SwitchLayer", "switch_layer"}));
}

bool assignsToWeight(const Node& node) {
    return isOneOf(node, {"Assign", "AssignAdd", "AssignSub"});
}

Operand makeHandle(std::size_t index) {
    return Datum::ofObject(std::string(handleClass), {Datum::ofString("index")},
                           {Datum::ofInt(static_cast<std::int64_t>(index))});
}

std::optional<std::size_t> handleIndex(const Operand& operand) {
    if (!operand.isConstant() || !operand.constant().is(Datum::Kind::Object) ||
        operand.constant().text() != handleClass) {
        return std::nullopt;
    }
    return operand.constant().items()[0].asInt();
}

bool isTagged(const Operand& operand, std::string_view tag) {
    const Operands items = operand.hasItems() ? operand.items() : Operands();
    return items.size() >= (tag == switchTag ? 4 : 2) && items[0] == Operand(Datum::ofSymbol(std::string(tag)));
}

void failToCall(const Datum& callee) {
    if (const std::string_view name = missingGraphName(callee); !name.empty()) {
        fail("unresolved call: the file does not define the graph '{}'", printable(name));
    }
    fail("{} is called, but is no graph of this file", datumText(callee, 60));
}

void checkArgumentCount(std::string_view graphName, std::size_t parameters, std::size_t arguments) {
    if (parameters != arguments) {
        fail("the graph '{}' takes {} arguments, but is given {}", printable(graphName), parameters, arguments);
    }
}

DType dtypeOf(const Operand& operand) {
    const Datum& datum = operand.constant();
    const DType dtype = datum.is(Datum::Kind::Type)  ? datum.asType().dtype
                        : datum.is(Datum::Kind::Int) ? dtypeOfTypeId(datum.asInt())
                                                     : parseDType(datum.text()).value_or(dtypeOfName(datum.text()));
    if (dtype == DType::Unknown) {
        fail("{} is no dtype", datumText(datum, 40));
    }
    return dtype;
}

bool isChannelsLast(const Call& call) {
    const Datum format = call["format"].constant();
    return format.isNumber() ? format.asInt() == 1 : format.text() == "NHWC";
}

std::int64_t positiveAxis(std::int64_t axis, std::int64_t rank) {
    if (axis < -rank || axis >= rank) {
        fail("axis {} is out of range for rank {}", axis, rank);
    }
    return axis < 0 ? axis + rank : axis;
}

Ints axisRange(std::int64_t first, std::int64_t end) {
    Ints axes(std::max<std::int64_t>(end - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Operands tensorsOf(const Call& call) {
    Operands tensors = !call.operands.empty() && call.operands[0].hasItems() ? call.operands[0].items() : call.operands;
    if (tensors.empty()) {
        fail("it is given no tensors");
    }
    return tensors;
}

} // namespace graphloupe::mindspore
