#include "core/run/input_guesses.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/run/inputs.h"

#include <cctype>
#include <unordered_map>

namespace graphloupe {
namespace {

using Kind = Generator::Kind;

std::optional<std::int64_t> sizeAlong(const Model& model, ValueId table, std::int64_t axis) {
    // A quantised or cast table is as long as what it was made from.
    for (int hops = 0; table && hops < 3; ++hops) {
        const Datum* constant = constantOf(model, table);
        const std::optional<Shape> shape = constant ? constant->type().shape : model[table].type.shape;
        if (shape) {
            axis += axis < 0 ? std::ssize(*shape) : 0;
            return axis >= 0 && axis < std::ssize(*shape) && (*shape)[axis].size > 0
                       ? std::optional((*shape)[axis].size)
                       : std::nullopt;
        }
        const Node* maker = model[table].producer ? &model[model[table].producer] : nullptr;
        const bool keepsShape = maker && !maker->inputs.empty() && traitsOf(model, *maker).keepsShape;
        table = keepsShape ? maker->inputs[0] : ValueId();
    }
    return std::nullopt;
}

/// A constant that is one whole number.
std::optional<std::int64_t> wholeOperand(const Model& model, const Node& node, std::size_t slot) {
    const Datum* constant =
        slot < node.inputs.size() && node.inputs[slot] ? constantOf(model, node.inputs[slot]) : nullptr;
    const std::optional<Tensor> tensor = constant ? asTensor(*constant) : std::nullopt;
    try {
        return tensor && isInteger(tensor->dtype) && !tensor->isMissing() && tensor->elementCount() == 1
                   ? std::optional(toInts(*tensor)[0])
                   : std::nullopt;
    } catch (const Error&) {
        // A damaged constant is for the check and the run to report.
        return std::nullopt;
    }
}

/// The length of what `node` looks up in, where that slot holds its indices. 1 is safe where it is unknown.
std::optional<std::int64_t> tableLength(const Model& model, const Node& node, std::uint32_t slot) {
    const OperatorTraits& traits = traitsOf(model, node);
    const auto along = [&](std::int64_t axis) { return sizeAlong(model, node.inputs[0], axis).value_or(1); };
    if (traits.lookup == Lookup::TwoEmbeddings && slot < 2 && node.inputs.size() > 2 + 2 * slot) {
        return sizeAlong(model, node.inputs[2 + 2 * slot], 0).value_or(1);
    }
    if (traits.lookup == Lookup::AlongAxis || traits.commonName == "gather" ||
        isAmong(traits.commonName, "scatter scatterelements scatteradd scatterreduce indexadd indexcopy indexfill")) {
        // The axis is an attribute, or an operand before or after the indices.
        if (const std::optional<std::int64_t> axis = slot == 2 ? wholeOperand(model, node, 1) : std::nullopt;
            axis && !conventionsOf(model).holdsOnlyTensors) {
            return along(*axis);
        }
        const Datum* axis = node.attribute("axis");
        const std::int64_t first = axis && axis->isNumber() ? axis->asInt() : 0;
        const bool mayEndWithAxis = node.inputs.size() == 3 && traits.lookup == Lookup::AlongAxis;
        const std::int64_t second = mayEndWithAxis ? wholeOperand(model, node, 2).value_or(first) : first;
        return slot == 1 ? std::optional(std::min(along(first), along(second))) : std::nullopt;
    }
    if (slot == 1 && isAmong(traits.commonName, "softmaxcrossentropyloss negativeloglikelihoodloss crossentropyloss "
                                                "nllloss nlllossnd nlllossforward")) {
        return along(1);
    }
    const bool takesCoordinates =
        traits.lookup == Lookup::ByCoordinates || isAmong(traits.commonName, "scatternd index indexput");
    return (slot == 1 && takesCoordinates) || (slot == 2 && traits.commonName == "roialign" && node.inputs.size() == 3)
               ? std::optional(1)
               : std::nullopt;
}

/// What the node adds to the elements in that slot, where they reach its results.
std::optional<std::int64_t> offsetThrough(const Model& model, const Node& node, std::uint32_t slot) {
    const OperatorTraits& traits = traitsOf(model, node);
    if (traits.commonName == "add" && slot < 2) {
        const std::optional<std::int64_t> other = wholeOperand(model, node, 1 - slot);
        return other >= 0 && other <= INT32_MAX ? other : std::nullopt;
    }
    const bool gathersOperands = traits.role == OperatorRole::Container || traits.commonName == "concat";
    return gathersOperands || (slot == 0 && (traits.keepsElements || traits.keepsShape)) ? std::optional(0)
                                                                                         : std::nullopt;
}

} // namespace

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
    return std::ranges::any_of(
        words, [&](std::string_view word) { return !std::ranges::search(name, word, {}, lower).empty(); });
}

std::optional<std::int64_t> shortestTable(const Model& model, ValueId input) {
    std::optional<std::int64_t> shortest;
    std::vector<ValueId> pending{input};
    // For each value that the elements reach, what has been added to them.
    std::unordered_map<ValueId, std::int64_t> offsets{{input, 0}};
    const auto follow = [&](ValueId value, std::int64_t offset) {
        if (value && offsets.try_emplace(value, offset).second) {
            pending.push_back(value);
        }
    };
    while (!pending.empty()) {
        const Value& value = model[pending.back()];
        const std::int64_t offset = offsets.at(pending.back());
        pending.pop_back();
        for (const Use& use : value.uses) {
            if (!use.node) {
                continue;
            }
            const Node& user = model[use.node];
            if (const auto length = tableLength(model, user, use.slot)) {
                shortest = std::min(shortest.value_or(INT64_MAX), std::max<std::int64_t>(*length - offset, 1));
            } else if (model.contains(user.callee) && use.slot < model[user.callee].inputs.size()) {
                follow(model[user.callee].inputs[use.slot], offset);
            } else if (const std::optional<std::int64_t> added = offsetThrough(model, user, use.slot)) {
                for (const ValueId result : user.outputs) {
                    follow(result, offset + *added);
                }
            }
        }
    }
    return shortest;
}

std::int64_t defaultDimension(std::string_view symbol) {
    if (symbol.ends_with(']')) {
        return 1;
    }
    return mentions(symbol, {"height", "width"}) ? 224 : mentions(symbol, {"seq"}) ? 16 : 1;
}

Generator suggestedGenerator(const Model& model, ValueId input) {
    const Value& value = model[input];
    const Type* type = &value.type;
    while (!type->items.empty()) {
        type = &type->items.back();
    }
    const bool isWhole = isInteger(type->dtype) || type->kind == Type::Kind::Int;
    if (mentions(value.name, {"mask"})) {
        return {Kind::Constant, 1};
    }
    if (isWhole && mentions(value.name, {"position"})) {
        return {Kind::Count, 0};
    }
    if (const auto length = shortestTable(model, input)) {
        // Indices of a float dtype are cast on the way, which cuts off their fractions.
        return {Kind::Uniform, 0, static_cast<double>(*length - 1)};
    }
    if (type->dtype == DType::Bool || type->kind == Type::Kind::Bool) {
        return {Kind::Uniform, 0, 1};
    }
    if (type->kind == Type::Kind::Int) {
        return {Kind::Constant, 1};
    }
    if (type->dtype == DType::UInt8) {
        return {Kind::Uniform, 0, 255};
    }
    // Never zero, which would be no size, no trip count and no divisor.
    if (isWhole || type->dtype == DType::String || type->kind == Type::Kind::String) {
        return {Kind::Uniform, 1, bitsPerElement(type->dtype) == 2 ? 1.0 : 7.0};
    }
    return {Kind::Normal, 0, 1};
}

std::string generatorText(const Generator& generator, DType dtype) {
    switch (generator.kind) {
    case Kind::Uniform:
        return fmt::format("{} from {} to {}", isFloat(dtype) ? "uniform" : "integers", generator.low, generator.high);
    case Kind::Normal: return fmt::format("normal with mean {} and deviation {}", generator.low, generator.high);
    case Kind::Count: return fmt::format("counting from {}", generator.low);
    default: return fmt::format("all {}", generator.low);
    }
}

} // namespace graphloupe
