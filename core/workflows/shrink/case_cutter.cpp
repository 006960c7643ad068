#include "core/workflows/shrink/case_cutter.h"

#include "core/analysis/signature.h"
#include "core/edit/constants.h"
#include "core/edit/extract.h"
#include "core/edit/graph_copy.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

namespace graphloupe {
namespace {

bool isPlainNumber(const Type& type) {
    return type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
}

bool hasLiteral(const Type& type) {
    const bool isListOfNumbers = type.kind == Type::Kind::List && !type.items.empty() && isPlainNumber(type.items[0]);
    return isPlainNumber(type) || isListOfNumbers || type.kind == Type::Kind::None || type.kind == Type::Kind::String;
}

bool isWholeTensorType(const Type& type) {
    return type.isTensor() && type.shape && type.dtype != DType::Unknown;
}

RunSetup withoutInputs(RunSetup setup) {
    setup.inputs.clear();
    setup.generators.clear();
    return setup;
}

/// Drops what the remaining nodes do not need, and what was said of the whole.
void tidy(Model& part) {
    for (const ValueId value : definedValues(part, part.entry)) {
        if (!part[value].producer && part[value].uses.empty() && part[value].type.kind != Type::Kind::Other) {
            part.removeValue(value);
        }
    }
    part.annex = {};
    part.inputRules = {};
    part.focus = {};
    edits::removeUnreachableGraphs(part, {part.entry});
    std::erase_if(part.diagnostics, [&](const Diagnostic& diagnostic) {
        return (diagnostic.node && !part.contains(diagnostic.node)) ||
               (diagnostic.value && !part.contains(diagnostic.value));
    });
}

} // namespace

CaseCutter::CaseCutter(CasePart whole, Progress& progress)
    : whole_(std::move(whole)), model_(*whole_.test.model), run_(whole_.test.model, whole_.test.setup, progress),
      inferred_(inferShapes(model_, progress)), hasOpenSizes_(!symbolicDimensions(model_).empty()) {
    const NodeOrder order = executionOrder(model_, model_.entry);
    nodes_ = order.sorted;
    nodes_.insert(nodes_.end(), order.cyclic.begin(), order.cyclic.end());
    std::erase_if(nodes_, [&](NodeId node) {
        return model_[node].outputs.size() == 1 && edits::isFixed(model_, model_[node].outputs[0]);
    });
    if (!run_.resume().marks.empty()) {
        std::ranges::move(run_.types(), std::inserter(realTypes_, realTypes_.end()));
    }
}

CaseCutter::Supply CaseCutter::supplyOf(ValueId value) const {
    if (edits::isFixed(model_, value)) {
        return Supply::ByItsNode;
    }
    const auto real = realTypes_.find(value);
    if (real == realTypes_.end()) {
        return isWholeTensorType(inferred_.typeOf(value)) ? Supply::GeneratedInput : Supply::ByItsNode;
    }
    if (real->second.isTensor()) {
        return Supply::RealInput;
    }
    return hasLiteral(real->second) && !conventionsOf(model_).holdsOnlyTensors ? Supply::Literal : Supply::ByItsNode;
}

/// A size that is open in the whole stays open, since a runtime optimises more where it knows sizes.
Type CaseCutter::typeOf(ValueId value) const {
    const Type& inferred = inferred_.typeOf(value);
    const auto real = realTypes_.find(value);
    if (real == realTypes_.end() || !real->second.isTensor()) {
        return inferred.isKnown() || real == realTypes_.end() ? inferred : real->second;
    }
    Type type = real->second;
    if (hasOpenSizes_ && conventionsOf(model_).infersTypes && inferred.shape && type.shape &&
        inferred.shape->size() == type.shape->size()) {
        std::ranges::transform(*inferred.shape, *type.shape, type.shape->begin(),
                               [](const Dim& said, const Dim& found) { return said.isFixed() ? found : said; });
    }
    return type;
}

std::set<NodeId> CaseCutter::withNeeded(std::vector<NodeId> chosen) const {
    std::set<NodeId> kept;
    while (!chosen.empty()) {
        const NodeId node = chosen.back();
        chosen.pop_back();
        if (!kept.insert(node).second) {
            continue;
        }
        for (const ValueId value : dependencies(model_, node)) {
            if (model_[value].producer && supplyOf(value) == Supply::ByItsNode) {
                chosen.push_back(model_[value].producer);
            }
        }
    }
    return kept;
}

/// A tensor that the rest of the model reads is an output too, so that a runtime fuses no more than in the whole.
std::vector<ValueId> CaseCutter::outputsOf(const std::set<NodeId>& kept) const {
    const auto isReadWithin = [&](const Use& use) {
        const NodeId reader = use.node ? use.node : model_[use.graph].owner;
        return reader && kept.contains(ancestorIn(model_, reader, model_.entry));
    };
    const auto isNeededWithin = [&](ValueId value) {
        return value && std::ranges::any_of(model_[value].uses, isReadWithin);
    };
    std::vector<ValueId> outputs = model_[model_.entry].outputs;
    std::erase_if(outputs, [&](ValueId value) { return !value || !kept.contains(model_[value].producer); });
    const std::set<ValueId> ofWhole(outputs.begin(), outputs.end());
    for (const NodeId node : nodes_) {
        if (!kept.contains(node)) {
            continue;
        }
        const std::vector<ValueId>& results = model_[node].outputs;
        const bool isLast = std::ranges::none_of(results, isNeededWithin);
        const bool isDead =
            std::ranges::all_of(results, [&](ValueId value) { return !value || model_[value].uses.empty(); });
        std::ranges::copy_if(results, std::back_inserter(outputs), [&](ValueId value) {
            return value && !ofWhole.contains(value) &&
                   (isDead ||
                    (!std::ranges::all_of(model_[value].uses, isReadWithin) && (isLast || typeOf(value).isTensor())));
        });
    }
    return outputs;
}

void CaseCutter::supply(Model& part, ValueId value, RunSetup& setup) {
    const Supply how = supplyOf(value);
    if (how == Supply::Literal) {
        edits::FreshNames names(part);
        return edits::defineConstant(part, value, run_.fetch(value), names);
    }
    part.edit(value).type = typeOf(value);
    part.defineAsInput(value, part.entry);
    if (how == Supply::RealInput) {
        feedInput(part, value, run_.fetch(value), setup);
    }
}

/// A weight that the file left out, or that the saved file would, must come along in some other way.
void CaseCutter::supplyWeight(Model& part, ValueId value, RunSetup& setup) {
    const Datum* stored = constantOf(model_, value);
    const FormatInfo& format = formatInfo(caseFormat(model_));
    const bool isKept = format.holdsWeights || format.format == model_.format;
    if (!stored || !stored->isTensor() || (isKept && !stored->tensor().isMissing()) ||
        (model_[value].producer && !realTypes_.contains(value))) {
        return;
    }
    const Datum datum = run_.fetch(value);
    if (format.holdsWeights) {
        return edits::replaceConstant(part, value, datum);
    }
    if (const NodeId producer = part[value].producer) {
        part.removeNodes({&producer, 1});
    } else {
        part.undefine(value);
    }
    part.edit(value).type = datum.type();
    part.defineAsInput(value, part.entry);
    feedInput(part, value, datum, setup);
}

CasePart CaseCutter::cut(const std::set<NodeId>& kept) {
    Model part = model_;
    const std::vector<ValueId> outputs = outputsOf(kept);
    part.setOutputs(part.entry, outputs);
    for (const ValueId output : outputs) {
        if (!isWholeTensorType(part[output].type) && typeOf(output).isKnown() && conventionsOf(part).infersTypes) {
            part.edit(output).type = typeOf(output);
        }
    }
    std::vector<NodeId> others = model_[model_.entry].nodes;
    std::erase_if(others, [&](NodeId node) { return kept.contains(node); });
    part.removeNodes(others);
    tidy(part);

    RunSetup setup = withoutInputs(whole_.test.setup);
    std::set<std::string> generated;
    for (const ValueId input : std::vector(part[part.entry].inputs)) {
        if (const Datum* given = givenInput(model_, input, whole_.test.setup)) {
            feedInput(part, input, *given, setup);
        }
        if (whole_.generatedInputs.contains(part[input].name)) {
            generated.insert(part[input].name);
        }
    }
    std::set<ValueId> read;
    for (const NodeId node : kept) {
        std::ranges::copy(dependencies(model_, node), std::inserter(read, read.end()));
    }
    for (const ValueId value : read) {
        if (model_[value].producer && !kept.contains(model_[value].producer)) {
            supply(part, value, setup);
        } else {
            supplyWeight(part, value, setup);
        }
    }
    for (const ValueId input : dataInputs(part)) {
        if (model_[input].producer && !givenInput(part, input, setup)) {
            feedInput(part, input, generateInput(part, input, setup), setup);
            generated.insert(part[input].name);
        }
    }
    return {{std::make_shared<const Model>(std::move(part)), std::move(setup)}, std::move(generated)};
}

std::optional<CasePart> innerCase(const CasePart& whole, GraphId graph, std::vector<Breakpoint> stops,
                                  Progress& progress) {
    Model part = *whole.test.model;
    std::vector<ValueId> inputs = part[graph].inputs;
    std::ranges::copy_if(freeValues(part, graph), std::back_inserter(inputs),
                         [&](ValueId value) { return !edits::isFixed(part, value); });
    const std::vector<ValueId> outputs = part[graph].outputs;
    BlockingRun run(whole.test.model, whole.test.setup, progress);
    const auto isComputedThere = [&](ValueId value) { return value && part[value].graph == graph; };
    if (!std::ranges::any_of(outputs, isComputedThere)) {
        return std::nullopt;
    }
    const bool hasBegun = !run.resume(std::move(stops)).marks.empty();
    const std::vector<ValueSummary> summaries =
        hasBegun ? run.summarize(inputs) : std::vector<ValueSummary>(inputs.size());
    std::vector<std::optional<Datum>> data(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        Type& type = part.edit(inputs[index]).type;
        if (summaries[index].exists) {
            data[index] = run.fetch(inputs[index]);
            type = data[index]->isTensor() || !type.isKnown() ? data[index]->type() : type;
        } else if (!isWholeTensorType(type)) {
            return std::nullopt;
        }
    }
    part.annex = {};
    part.inputRules = {};
    edits::keepOnlyBetween(part, inputs, outputs);
    RunSetup setup = withoutInputs(whole.test.setup);
    std::set<std::string> generated = whole.generatedInputs;
    for (std::size_t index = 0; index < data.size(); ++index) {
        const ValueId input = part[part.entry].inputs.at(index);
        feedInput(part, input, data[index] ? *data[index] : generateInput(part, input, setup), setup);
        if (!data[index]) {
            generated.insert(part[input].name);
        }
    }
    return CasePart{{std::make_shared<const Model>(std::move(part)), std::move(setup)}, std::move(generated)};
}

} // namespace graphloupe
