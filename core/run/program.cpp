#include "core/run/program.h"

#include "core/base/error.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/input_sizes.h"
#include "core/run/same_stored.h"

namespace graphloupe {
namespace {

// Weights beyond this are loaded for one step at a time, so that a model of any size runs in little memory.
constexpr std::uint64_t mostHeldWeightBytes = 768 << 20;

Node withBindings(Node node, const Bindings& bindings) {
    std::vector<Attribute> resolved;
    for (Attribute& attribute : node.attributes) {
        if (attribute.reference.empty()) {
            resolved.push_back(std::move(attribute));
        } else if (bindings) {
            const auto bound = std::ranges::find(*bindings, attribute.reference, &Attribute::name);
            if (bound != bindings->end() && !bound->value.isNone()) {
                resolved.push_back({attribute.name, bound->value, {}, bound->residue});
            }
        }
    }
    node.attributes = std::move(resolved);
    return node;
}

std::set<std::string> missingWeights(const Model& model, const RunSetup& setup) {
    std::set<std::string> names;
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (!model.contains(id)) {
            continue;
        }
        const Datum* stored = model[id].constant ? &*model[id].constant : constantOf(model, id);
        if (stored && stored->isTensor() && stored->tensor().isMissing()) {
            names.insert(weightName(model, id, setup));
        }
    }
    return names;
}

} // namespace

Program::Program(Snapshot model, Engine& engine, ValueStore& store)
    : model_(std::move(model)), engine_(engine), store_(store), provider_(engine.provider(model_->dialect())),
      places_(model_->valueLimit()), plans_(model_->graphLimit()), gaps_(firstGaps(*model_)),
      steps_(model_->nodeLimit()), weights_(model_->valueLimit()) {
    for (ValueId id{0}; id.index < model_->valueLimit(); ++id.index) {
        const Value& value = (*model_)[id];
        if (value.removed || value.role == Value::Role::Undefined) {
            continue;
        }
        if (value.role == Value::Role::Constant) {
            places_[id.index].kind =
                value.constant->is(Datum::Kind::Graph) ? Place::Kind::Closure : Place::Kind::Weight;
        } else {
            std::vector<ValueId>& values = plans_[value.graph.index].values;
            places_[id.index] = {Place::Kind::Slot, value.graph, static_cast<std::uint32_t>(values.size())};
            values.push_back(id);
        }
    }
}

const Plan& Program::plan(GraphId graph) {
    Plan& plan = plans_[graph.index];
    if (plan.graph) {
        return plan;
    }
    plan.graph = graph;
    NodeOrder order = executionOrder(*model_, graph);
    plan.order = std::move(order.sorted);
    plan.order.insert(plan.order.end(), order.cyclic.begin(), order.cyclic.end());
    for (std::uint32_t step = 0; step < plan.order.size(); ++step) {
        steps_[plan.order[step].index] = step;
    }
    plan.lastRead.resize(plan.order.size() + 1);
    for (std::uint32_t slot = 0; slot < plan.values.size(); ++slot) {
        if (const auto last = lastReader(plan, plan.values[slot])) {
            plan.lastRead[*last].push_back(slot);
        }
    }
    return plan;
}

/// Nothing where a closure reads the value, which it may do after the frame has ended.
std::optional<std::size_t> Program::lastReader(const Plan& plan, ValueId id) const {
    const Value& value = (*model_)[id];
    std::size_t last = value.producer ? steps_[value.producer.index] : 0;
    for (const Use& use : value.uses) {
        if (!use.node && use.graph == plan.graph) {
            last = plan.order.size();
        } else if (const NodeId reader =
                       ancestorIn(*model_, use.node ? use.node : model()[use.graph].owner, plan.graph)) {
            last = std::max<std::size_t>(last, steps_[reader.index]);
        } else {
            return std::nullopt;
        }
    }
    return last;
}

std::uint32_t Program::stepOf(NodeId node) {
    plan((*model_)[node].graph);
    return steps_[node.index];
}

KernelTable& Program::kernels(GraphId graph, const Bindings& bindings) {
    KernelTable& table = tables_[{graph, bindings.get()}];
    table.bindings = bindings;
    table.kernels.resize(plan(graph).order.size());
    return table;
}

std::shared_ptr<Kernel> Program::prepare(NodeId id, const Bindings& bindings) {
    const Node& node = (*model_)[id];
    const bool refers = std::ranges::any_of(node.attributes, [](const Attribute& a) { return !a.reference.empty(); });
    return refers ? provider_.prepare(*model_, withBindings(node, bindings)) : provider_.prepare(*model_, node);
}

const RecordPtr& Program::weight(ValueId value) {
    RecordPtr& record = weights_[value.index];
    if (!record) {
        record = std::make_shared<Record>();
        record->origin = {value, -1};
    }
    return record;
}

RunValue Program::load(Record& weight) {
    if (weight.isResident) {
        return weight.value;
    }
    const ValueId id = weight.origin.value;
    const Datum& stored = *(*model_)[id].constant;
    const bool isInFile = stored.isTensor() && std::holds_alternative<FileData>(stored.tensor().storage);
    RunValue value = isInFile && provider_.readsMisaligned(*model_, id)
                         ? provider_.adopt(*model_, id, Datum::ofTensor(engine_.loaded(stored.tensor(), true)))
                         : adopt(id, stored);
    weight.bytes = bytesOf(value.datum);
    weight.value.madeUp = value.madeUp;
    if (value.live || heldWeightBytes_ + weight.bytes <= std::min(engine_.budget(), mostHeldWeightBytes)) {
        heldWeightBytes_ += weight.bytes;
        weight.value = value;
        weight.isResident = true;
    }
    return value;
}

RunValue Program::adopt(ValueId id, const Datum& datum) {
    RunValue loaded = engine_.loadWeight(datum, weightName(*model_, id, engine_.setup()));
    RunValue value = provider_.adopt(*model_, id, std::move(loaded.datum));
    value.madeUp |= loaded.madeUp;
    return value;
}

std::optional<RunValue> Program::entryInput(ValueId input) {
    const RunSetup& setup = engine_.setup();
    const Value& value = (*model_)[input];
    if (input == model()[model_->entry].inputs.front()) {
        requireAllowedSizes(*model_, setup);
    }
    if (const Datum* given = givenInput(*model_, input, setup)) {
        checkInput(*model_, input, *given);
        return adopt(input, *given);
    }
    if (!setup.generators.contains(value.name)) {
        if (value.constant) {
            return std::nullopt;
        }
        if (auto implicit = provider_.implicitInput(*model_, input)) {
            return implicit;
        }
    }
    if (!generated_.contains(input)) {
        if (!settledSetup_) {
            settledSetup_ = withSettledSizes(*model_, setup);
        }
        generated_.emplace(input, generateInput(*model_, input, *settledSetup_));
    }
    return adopt(input, generated_.at(input));
}

std::vector<ValueId> Program::generatedInputs() const {
    std::vector<ValueId> inputs;
    std::ranges::copy_if(model()[model_->entry].inputs, std::back_inserter(inputs),
                         [&](ValueId input) { return generated_.contains(input); });
    return inputs;
}

void Program::startRun() {
    for (auto& [key, table] : tables_) {
        for (std::shared_ptr<Kernel>& kernel : table.kernels) {
            if (kernel && (kernel->isRandom || kernel->mutates)) {
                kernel.reset();
            }
        }
    }
    for (RecordPtr& weight : weights_) {
        if (weight && weight->hasChanged()) {
            heldWeightBytes_ -= weight->bytes;
            weight.reset();
        }
    }
}

void Program::inheritWeights(const Program& earlier) {
    const std::size_t shared =
        &earlier.provider_ == &provider_ ? std::min(weights_.size(), earlier.weights_.size()) : 0;
    for (ValueId id{0}; id.index < shared; ++id.index) {
        const RecordPtr& weight = earlier.weights_[id.index];
        const Value& before = earlier.model()[id];
        const Value& now = model()[id];
        if (weight && now.constant && now.type == before.type && (!weight->value.madeUp || now.name == before.name) &&
            isSameStored(*now.constant, *before.constant)) {
            weights_[id.index] = weight;
            heldWeightBytes_ += weight->isResident ? weight->bytes : 0;
        }
    }
    if (!engine_.madeUpWeights().empty()) {
        const std::set<std::string> stillMissing = missingWeights(model(), engine_.setup());
        for (const std::string& name : missingWeights(earlier.model(), engine_.setup())) {
            if (!stillMissing.contains(name)) {
                engine_.forgetMadeUpWeight(name);
            }
        }
    }
}

} // namespace graphloupe
