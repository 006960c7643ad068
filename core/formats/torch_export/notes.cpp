#include "core/formats/torch_export/notes.h"

#include "core/base/text.h"
#include "core/formats/paste/scanner.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphloupe::fx {
namespace {

constexpr std::string_view registeredPrefix = "torch.ops.";

} // namespace

std::string operatorOfTarget(std::string_view target) {
    if (target.starts_with(registeredPrefix)) {
        target.remove_prefix(registeredPrefix.size());
    }
    return std::string(target.substr(target.starts_with("_operator.") ? 1 : 0));
}

bool isRegisteredOperator(const Node& node) {
    if (!node.residue.empty()) {
        return noteOf<CallNote>(node).target.starts_with(registeredPrefix);
    }
    return isHigherOrder(node) || (std::ranges::count(node.op, '.') == 2 && !node.op.starts_with("torch."));
}

bool isHigherOrder(const Node& node) {
    return node.op.starts_with("higher_order.");
}

std::vector<NodeId> autocastsAround(const Model& model, const Node& node) {
    std::vector<NodeId> wrappers;
    for (NodeId owner = node.graph ? model[node.graph].owner : NodeId(); owner;
         owner = model[model[owner].graph].owner) {
        if (model[owner].op == "higher_order.wrap_with_autocast") {
            wrappers.push_back(owner);
        }
    }
    return wrappers;
}

bool isInlineArgument(const Node& node) {
    return node.op == listOperator || node.op == tupleOperator || node.op == dictOperator || node.op == sliceOperator;
}

// It is text, since a WeightNote may follow it after a null.
ValueNote valueNoteOf(const Value& value) {
    Scanner in(value.residue, 0, value.residue.find('\0'));
    ValueNote note;
    if (isDigit(in.peek()) && in.peek() - '0' <= static_cast<int>(InputKind::Token)) {
        note.kind = static_cast<InputKind>(in.peek() - '0');
        in.advance();
        while (in.accept(' ')) {
            note.axisOrder.push_back(parseInt(in.takeWhile(isDigit)).value_or(0));
        }
        in.advance();
        note.name = in.takeLine();
        in.advance();
        note.target = in.rest();
    }
    return note;
}

void setValueNote(Value& value, const ValueNote& note) {
    value.residue = fmt::format("{}{}{}\n{}\n{}", static_cast<int>(note.kind), note.axisOrder.empty() ? "" : " ",
                                fmt::join(note.axisOrder, " "), note.name, note.target);
    std::erase(value.residue, '\0');
}

} // namespace graphloupe::fx
