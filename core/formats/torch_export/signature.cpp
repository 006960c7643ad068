#include "core/formats/torch_export/signature.h"

#include "core/base/text.h"
#include "core/ir/traversal.h"
#include "core/ir/unique_names.h"

#include <fmt/ranges.h>

#include <ranges>
#include <unordered_set>

namespace graphloupe::fx {
namespace {

ValueId findMutated(const Model& model, const GraphBuilder& builder, const std::string& target) {
    const std::vector<ValueId>& constants = model[builder.graph()].constants;
    const auto weight = std::ranges::find(constants, target, [&](ValueId id) { return model[id].name; });
    const ValueId found = weight == constants.end() ? builder.find(target) : *weight;
    if (!found) {
        fail("its signature says that it changes '{}', which is none of its inputs", printable(target));
    }
    return found;
}

/// Buffers keep their order among themselves, whether they are in the state or not.
int rankOf(InputKind kind) {
    switch (kind) {
    case InputKind::Token: return 0;
    case InputKind::Parameter: return 1;
    case InputKind::Buffer:
    case InputKind::TransientBuffer: return 2;
    case InputKind::User: return 4;
    default: return 3;
    }
}

bool standsForOutput(const Model& model, const Node& node) {
    return node.op == mutationOperator && noteOf<CallNote>(node).isMutation && node.inputs.size() > 1 &&
           node.inputs[0] && node.inputs[1] && !model[node.inputs[0]].producer &&
           model[node.inputs[1]].type.isTensor() &&
           std::ranges::all_of(node.outputs, [&](ValueId result) { return !result || model[result].uses.empty(); });
}

} // namespace

void applyInputSpecs(Model& model, GraphBuilder& builder, const std::vector<InputSpec>& specs,
                     const WeightSource& weightFor) {
    for (const InputSpec& spec : specs) {
        const ValueId input = builder.find(spec.name);
        if (!input || model[input].role != Value::Role::Input || (spec.kind == InputKind::User && !spec.isFixed)) {
            continue;
        }
        model.undefine(input);
        if (spec.isFixed && model[input].uses.empty()) {
            model.removeValue(input);
            builder.bind(spec.name, {});
            continue;
        }
        model.defineAsConstant(input, builder.graph(), weightFor(spec, model[input].type));
        setValueNote(model.edit(input), spec);
        if (!spec.target.empty()) {
            model.edit(input).name = spec.target;
        }
    }
}

void addOutputs(Model& model, GraphBuilder& builder, const std::vector<Operand>& outputs,
                const std::vector<std::string>& mutated) {
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        if (index >= mutated.size() || mutated[index].empty()) {
            model.addOutput(builder.graph(), builder.valueOf(outputs[index]));
            continue;
        }
        const ValueId target = findMutated(model, builder, mutated[index]);
        Call copy{.note = {.target = "torch.ops." + std::string(mutationOperator), .isMutation = true},
                  .arguments = {{.operand = target}, {.operand = outputs[index]}}};
        if (const ValueId* source = std::get_if<ValueId>(&outputs[index]); source && model[*source].producer) {
            const Node& producer = model[model[*source].producer];
            copy.place = {.scope = producer.scope, .origin = producer.origin};
        }
        builder.addResult(builder.addCall(std::move(copy)), valueNoteOf(model[target]).name + "_updated",
                          model[target].type);
    }
}

Datum missingWeight(const Type& declared, std::string reason) {
    const std::optional<Sizes> sizes = declared.fixedSizes();
    return Datum::ofTensor(
        {declared.dtype, sizes.value_or(Sizes()), MissingData{std::move(reason), sizes.has_value()}});
}

void addRange(Model& model, const std::string& formula, std::int64_t lowest, std::int64_t highest) {
    // Export reasons as if no size were 0 or 1, and yet PyTorch runs the program with those.
    constexpr std::int64_t assumedLowest = 2;
    model.inputRules.ranges.push_back({formula, lowest > assumedLowest ? lowest : 0, highest});
}

void completeRanges(Model& model, const SymbolSizes& hints) {
    std::map<std::string, DimensionRange> stated;
    for (const DimensionRange& range : std::exchange(model.inputRules.ranges, {})) {
        stated[range.symbol] = range;
    }
    std::unordered_set<std::string> seen;
    const auto keep = [&](const std::string& formula) {
        if (seen.insert(formula).second) {
            DimensionRange& range = model.inputRules.ranges.emplace_back(stated[formula]);
            range.symbol = formula;
            range.usual = evaluateSize(formula, hints).value_or(-1);
        }
    };
    for (const ValueId input : model[model.entry].inputs) {
        for (const std::string& formula : formulasIn(model[input].type)) {
            std::ranges::for_each(symbolsIn(formula), keep);
            if (stated.contains(formula)) {
                keep(formula);
            }
        }
    }
}

void describeRanges(Model& model) {
    std::vector<std::string> rules;
    for (const DimensionRange& range : model.inputRules.ranges) {
        if (range.lowest > 0 || range.highest >= 0) {
            rules.push_back(rangeText(range));
        }
    }
    rules.insert(rules.end(), model.inputRules.conditions.begin(), model.inputRules.conditions.end());
    if (!rules.empty()) {
        model.properties.emplace_back("input_sizes", fmt::to_string(fmt::join(rules, ", ")));
    }
}

Signature signatureOf(const Model& model) {
    const Graph& graph = model[model.entry];
    Signature signature;
    std::unordered_set<std::string> modules;
    for (const ValueId id : graph.constants) {
        const std::string& path = model[id].name;
        for (std::size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
            modules.insert(path.substr(0, dot));
        }
    }
    UniqueNames targets;
    for (const ValueId id : graph.constants) {
        ValueNote note = valueNoteOf(model[id]);
        const bool wasWeight = note.kind != InputKind::User;
        if (model[id].role == Value::Role::Constant && (wasWeight || model[id].constant->isTensor())) {
            const std::string& path = model[id].name;
            note.kind = wasWeight ? note.kind : InputKind::TensorConstant;
            note.target = targets.claim(path.empty() || modules.contains(path) ? path + "_tensor" : path);
            signature.inputs.emplace_back(id, std::move(note));
        }
    }
    for (const ValueId id : graph.inputs) {
        signature.inputs.emplace_back(id, ValueNote{valueNoteOf(model[id]).name});
    }
    std::ranges::stable_sort(signature.inputs, {}, [](const auto& input) { return rankOf(input.second.kind); });
    // One that another node follows, as after an edit, has to stay where it is.
    const std::vector<NodeId> order = executionOrder(model, model.entry).sorted;
    for (const NodeId node : order | std::views::reverse) {
        if (!standsForOutput(model, model[node])) {
            break;
        }
        signature.mutations.insert(signature.mutations.begin(), node);
    }
    return signature;
}

} // namespace graphloupe::fx
