#include "core/formats/torch_mlir/patterns.h"

#include "core/formats/torch_mlir/residue.h"
#include "core/formats/torch_mlir/syntax.h"

#include <algorithm>

namespace graphloupe::mlir {
namespace {

std::string listOf(char slot, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        text.append(i > 0 ? ", " : "") += slot;
    }
    return text;
}

std::size_t regionCount(const Node& node) {
    return std::ranges::count_if(node.attributes, [](const Attribute& a) { return a.value.is(Datum::Kind::Graph); });
}

bool fits(std::string_view pattern, const Node& node) {
    const auto count = [&](char slot) { return static_cast<std::size_t>(std::ranges::count(pattern, slot)); };
    std::size_t placed = regionCount(node);
    for (Scanner in(pattern); in.takeWhile([](char c) { return c != slot::attribute; }), in.accept(slot::attribute);
         in.advance()) {
        if (!node.attribute(in.takeWhile([](char c) { return c != slot::attribute; }))) {
            return false;
        }
        ++placed;
    }
    const bool hasImpliedResults = count(slot::resultType) == 0 && !node.op.starts_with("torch.aten.");
    return count(slot::operand) == node.inputs.size() && count(slot::region) == regionCount(node) &&
           (count(slot::operandType) == 0 || count(slot::operandType) == node.inputs.size()) &&
           (count(slot::resultType) == node.outputs.size() || hasImpliedResults) &&
           (count(slot::dictionary) > 0 || placed == node.attributes.size());
}

/// ` : (A, B) -> C`
std::string functionType(const Node& node) {
    const std::string results = listOf(slot::resultType, node.outputs.size());
    return fmt::format(" : ({}) -> {}", listOf(slot::operandType, node.inputs.size()),
                       node.outputs.size() == 1 ? results : '(' + results + ')');
}

/// Empty for an operator whose syntax is not known.
std::optional<std::string> usualPattern(const Node& node) {
    const std::string_view op = node.op;
    const std::string operands = (node.inputs.empty() ? "" : " ") + listOf(slot::operand, node.inputs.size());
    const std::string value = fmt::format("{0}value{0}", slot::attribute);
    if (op.starts_with("torch.constant.")) {
        return op.ends_with(".none") ? "" : ' ' + value;
    }
    if (op == "torch.vtensor.literal" || op == "torch.tensor.literal") {
        return fmt::format("({}){} : {}", value, slot::dictionary, slot::resultType);
    }
    if (op == "torch.prim.ListConstruct") {
        return operands + slot::dictionary + functionType(node);
    }
    if (op.starts_with("torch.aten.") || op == "torch.prim.TupleConstruct" || op.ends_with("Unpack")) {
        const bool hasBoth = !node.inputs.empty() && !node.outputs.empty();
        return fmt::format("{}{} : {}{}{}", operands, slot::dictionary, listOf(slot::operandType, node.inputs.size()),
                           hasBoth ? " -> " : "", listOf(slot::resultType, node.outputs.size()));
    }
    return std::nullopt;
}

} // namespace

Spelling spellingOf(const Node& node) {
    const NodeResidue residue = NodeResidue::from(node.residue);
    const std::string_view written = residue.op == node.op ? residue.pattern : "";
    const std::string operands = fmt::format("({})", listOf(slot::operand, node.inputs.size()));
    const std::string regions = listOf(slot::region, regionCount(node));
    const bool isOnnx = node.op.starts_with("onnx.") && written != NodeResidue::genericForm;
    if (isOnnx || written == NodeResidue::operatorForm) {
        return {"torch.operator " + printString(node.op),
                operands + slot::dictionary + functionType(node) + (regions.empty() ? "" : " " + regions), isOnnx};
    }
    if (written != NodeResidue::genericForm) {
        if (residue.op == node.op && fits(written, node)) {
            return {node.op, std::string(written)};
        }
        const bool isPlain =
            std::ranges::all_of(node.op, isIdentifierChar) && node.inputs.size() + node.outputs.size() > 0;
        if (std::optional<std::string> usual = usualPattern(node); usual && isPlain && fits(*usual, node)) {
            return {node.op, std::move(*usual)};
        }
    }
    return {printString(node.op == "call" ? "func.call" : node.op),
            operands + (regions.empty() ? "" : " (" + regions + ")") + slot::dictionary + functionType(node)};
}

std::string terminatorPattern(std::string_view terminator, std::size_t count) {
    const auto typed = [](std::size_t values) {
        return values == 0 ? ""
                           : fmt::format("{} : {}", listOf(slot::operand, values), listOf(slot::operandType, values));
    };
    if (count > 0 && terminator == "torch.prim.Loop.condition") {
        return fmt::format(" {}, iter({})", slot::operand, typed(count - 1));
    }
    if (count > 0 && terminator == "scf.condition") {
        return fmt::format("({}) {}", slot::operand, typed(count - 1));
    }
    return count == 0 ? "" : ' ' + typed(count);
}

std::string_view usualTerminator(const Model& model, GraphId graph) {
    if (!model[graph].owner) {
        return "return";
    }
    const std::string& op = model[model[graph].owner].op;
    return op == "torch.prim.If"     ? "torch.prim.If.yield"
           : op == "torch.prim.Loop" ? "torch.prim.Loop.condition"
                                     : "torch.operator_terminator";
}

} // namespace graphloupe::mlir
