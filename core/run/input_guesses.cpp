// Guesses from an input's name, type and users what would be a sensible value for it.

#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/run/inputs.h"

#include <QString>

namespace graphloupe {
namespace {

using Kind = Generator::Kind;

bool mentions(std::string_view name, std::initializer_list<const char*> words) {
    const QString text = QString::fromUtf8(name);
    return std::ranges::any_of(words, [&](const char* word) { return text.contains(word, Qt::CaseInsensitive); });
}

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

/// The length of what `node` looks up in, where that slot holds its indices. 1 is safe where it is unknown.
std::optional<std::int64_t> tableLength(const Model& model, const Node& node, std::uint32_t slot) {
    const Lookup lookup = traitsOf(model, node).lookup;
    if (lookup == Lookup::TwoEmbeddings && slot < 2 && node.inputs.size() > 2 + 2 * slot) {
        return sizeAlong(model, node.inputs[2 + 2 * slot], 0).value_or(1);
    }
    if (slot != 1 || (lookup != Lookup::AlongAxis && lookup != Lookup::ByCoordinates)) {
        return std::nullopt;
    }
    const Datum* axis = node.attribute("axis");
    const std::int64_t along = axis && axis->isNumber() ? axis->asInt() : 0;
    return lookup == Lookup::ByCoordinates ? 1 : sizeAlong(model, node.inputs[0], along).value_or(1);
}

std::optional<std::int64_t> shortestTable(const Model& model, ValueId input) {
    std::optional<std::int64_t> shortest;
    std::vector<ValueId> pending{input};
    std::unordered_set<ValueId> seen{input};
    const auto follow = [&](ValueId value) {
        if (value && seen.insert(value).second) {
            pending.push_back(value);
        }
    };
    while (!pending.empty()) {
        const Value& value = model[pending.back()];
        pending.pop_back();
        for (const Use& use : value.uses) {
            if (!use.node) {
                continue;
            }
            const Node& user = model[use.node];
            if (const auto length = tableLength(model, user, use.slot)) {
                shortest = std::min(shortest.value_or(*length), *length);
            } else if (model.contains(user.callee) && use.slot < model[user.callee].inputs.size()) {
                follow(model[user.callee].inputs[use.slot]);
            } else if (use.slot == 0 && traitsOf(model, user).keepsElements) {
                std::ranges::for_each(user.outputs, follow);
            }
        }
    }
    return shortest;
}

} // namespace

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
