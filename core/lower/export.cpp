#include "core/lower/export.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/graph_copy.h"
#include "core/ir/dialect.h"
#include "core/ir/gaps.h"
#include "core/ir/lookup.h"
#include "core/lower/frontend.h"
#include "core/lower/graph_writer.h"
#include "core/lower/weights.h"
#include "core/run/blocking_run.h"

#include <fmt/ranges.h>

#include <unordered_map>

namespace graphloupe {
namespace {

using lower::Operand;

/// After the name of a weight or an input, for the output that is its new value.
constexpr std::string_view nextSuffix = ".next";

lower::Frontend frontendFor(const Model& source) {
    if (!source.contains(source.entry)) {
        fail("the model has no graph to export");
    }
    if (!canExport(source)) {
        fail("the model is {}, which is not exported", conventionsOf(source).name);
    }
    return *source.dialect().frontend();
}

void requireNoGap(const Model& source) {
    const std::vector<const Diagnostic*> gaps = firstGaps(source);
    for (const GraphId graph : edits::reachableGraphs(source, {source.entry})) {
        if (const Diagnostic* gap = gaps[graph.index]) {
            fail("cannot export a graph that was not read whole: {}", gapText(*gap));
        }
    }
}

/// `declared` with the dtypes and ranks that it lacks. The sizes of `example` are those of one run, and stay open.
Type completed(Type declared, const Datum& example) {
    const Type actual = example.type();
    if (!declared.isKnown() || (declared.kind == Type::Kind::Optional && !example.isNone())) {
        declared = {.kind = actual.kind};
    }
    if (declared.isTensor() && actual.isTensor()) {
        declared.dtype = declared.dtype == DType::Unknown ? actual.dtype : declared.dtype;
        // A dump's types may only record how the graph was once called.
        if (!declared.shape || declared.shape->size() != actual.shape->size()) {
            declared.shape = Shape(actual.shape->size());
        }
        for (std::size_t axis = 0; axis < actual.shape->size(); ++axis) {
            if (Dim& dim = (*declared.shape)[axis]; dim.isFixed() && dim != (*actual.shape)[axis]) {
                dim = {};
            }
        }
    }
    return declared;
}

Operand fixedInput(lower::Builder& builder, const std::string& name, const Datum& value) {
    builder.writer().note(Severity::Note, fmt::format("the export has no input '{}', and takes it to be {}",
                                                      printable(name), datumText(value)));
    return value;
}

/// A tuple, a dictionary or a list of tensors becomes an input for each of its namedItems.
Operand addInput(lower::Builder& builder, const std::string& name, Type type, const Datum* example) {
    using Kind = Type::Kind;
    type = example ? completed(std::move(type), *example) : type;
    const auto number = [&](DType dtype) {
        return builder.addInput(name, Type::tensor(dtype, Shape())).markedAsNumber();
    };
    switch (type.kind) {
    case Kind::Int: return number(DType::Int64);
    case Kind::Float: return number(isFloat(type.dtype) ? type.dtype : DType::Float64);
    case Kind::Bool: return number(DType::Bool);
    case Kind::None:
    case Kind::Other: return {};
    case Kind::Optional: return fixedInput(builder, name, {});
    case Kind::String:
        if (!example) {
            fail("the export needs the string '{}' as a constant: give it with --input, or in the Inputs panel",
                 printable(name));
        }
        return fixedInput(builder, name, *example);
    default: break;
    }
    if (type.kind == Kind::List && !type.items.empty() && type.items[0].kind == Kind::Int) {
        return builder.addInput(name, Type::tensor(DType::Int64, Shape(1)));
    }
    if (type.kind == Kind::Dict && example && example->is(Datum::Kind::Dict)) {
        lower::Entries entries;
        for (const auto& [itemName, item] : lower::namedItems(*example, name)) {
            entries.emplace_back(
                example->keys()[entries.size()],
                addInput(builder, itemName, type.items.empty() ? Type() : type.items.back(), &item.constant()));
        }
        return lower::dictionaryOf(entries);
    }
    if (const bool hasExample = example && example->hasItems(); hasExample || type.kind == Kind::Tuple) {
        lower::Operands items;
        for (std::size_t index = 0; index < (hasExample ? example->items().size() : type.items.size()); ++index) {
            const Type item = type.items.empty() ? Type() : type.items[std::min(index, type.items.size() - 1)];
            items.push_back(addInput(builder, fmt::format("{}.{}", name, index), item,
                                     hasExample ? &example->items()[index] : nullptr));
        }
        return type.kind == Kind::List ? Operand::list(std::move(items)) : Operand::tuple(std::move(items));
    }
    if (!type.isTensor() || type.dtype == DType::Unknown || !type.shape) {
        fail("ONNX needs the dtype and rank of the input '{}', which the source does not give: give an example of it "
             "with --input, or in the Inputs panel",
             printable(name));
    }
    return builder.addInput(name, Type::tensor(type.dtype, type.shape));
}

lower::Operands addInputs(lower::Builder& builder, const Model& source, const RunSetup& setup) {
    lower::Operands inputs;
    for (const ValueId id : source[source.entry].inputs) {
        const Value& input = source[id];
        const Datum* given = givenInput(source, id, setup);
        const bool isGivenAsInput = setup.inputs.contains(input.name);
        if (const Datum* fixed = isGivenAsInput   ? nullptr
                                 : given          ? given
                                 : input.constant ? &*input.constant
                                                  : nullptr) {
            const bool isDefault = !given && !input.uses.empty() && !fixed->is(Datum::Kind::Object);
            inputs.push_back(fixed->isTensor() ? builder.addWeight(input.name, *fixed)
                             : isDefault       ? fixedInput(builder, input.name, *fixed)
                                               : Operand(*fixed));
        } else if (input.uses.empty() && !given && !input.type.shape) {
            inputs.emplace_back();
        } else {
            const auto recipe = setup.generators.find(input.name);
            const bool isShaped = !given && recipe != setup.generators.end() && recipe->second.sizes;
            const Datum generated = isShaped ? generateInput(source, id, setup) : Datum();
            inputs.push_back(addInput(builder, input.name.empty() ? "input" : input.name, input.type,
                                      isShaped ? &generated : given));
        }
    }
    return inputs;
}

bool lacksRank(const Operand& operand) {
    if (operand.hasItems()) {
        return std::ranges::any_of(operand.items(), lacksRank);
    }
    const bool isSequence = operand.type().kind == Type::Kind::List;
    return operand.isRuntime() && !isSequence && (!operand.rank() || operand.dtype() == DType::Unknown);
}

/// `output` with the ranks of `example`, which is what a run gave for it.
void addOutputLike(lower::Builder& builder, const Operand& output, const Operand& example, const std::string& name) {
    const auto items = lower::namedItems(output, name);
    const auto examples = lower::namedItems(example, name);
    if (items.empty() || items.size() != examples.size()) {
        return builder.addOutput(output.refined(example.type()), name);
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
        addOutputLike(builder, items[index].second, examples[index].second, items[index].first);
    }
}

/// ONNX wants the rank of each output too. Where neither inference nor the source tells it, a run does.
void addOutputs(lower::Builder& builder, const Model& source, lower::Operands outputs, const RunSetup& setup,
                Progress& progress) {
    const std::vector<ValueId>& values = source[source.entry].outputs;
    std::vector<Datum> examples;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const Value value = values.at(index) ? source[values[index]] : Value();
        const Operand output = outputs[index].refined(value.type);
        if (lacksRank(output) && examples.empty()) {
            examples = runModel(std::make_shared<const Model>(source), setup, progress);
        }
        addOutputLike(builder, output, examples.empty() ? Datum() : examples.at(index),
                      value.name.empty() ? fmt::format("output{}", index) : value.name);
    }
}

void addStateOutputs(lower::Builder& builder) {
    for (const auto& [name, value] : builder.nextState) {
        builder.addOutput(value, name + std::string(nextSuffix));
        builder.writer().note(Severity::Note, fmt::format("the source changes '{0}', and ONNX keeps no state: give the "
                                                          "output '{0}{1}' as the input '{0}' of the next run",
                                                          printable(name), nextSuffix));
    }
}

/// A run of the source refuses other sizes, for which its graph may be wrong.
void noteInputRules(lower::Builder& builder, const InputRules& rules) {
    std::set<std::string> conditions(rules.conditions.begin(), rules.conditions.end());
    for (const DimensionRange& range : rules.ranges) {
        if (range.lowest > 2) {
            conditions.insert(fmt::format("{} >= {}", range.symbol, range.lowest));
        }
        if (range.highest >= 0) {
            conditions.insert(fmt::format("{} <= {}", range.symbol, range.highest));
        }
    }
    if (!conditions.empty()) {
        builder.writer().note(
            Severity::Note, printable(fmt::format(
                                "the export holds only for the sizes that its source does, and does not check them: {}",
                                fmt::join(conditions, ", "))));
    }
}

/// Rules take weights for constants. So where one turns out to change, all is lowered again with that as an input.
Model lowered(const Model& source, const RunSetup& setup, Progress& progress) {
    for (std::set<std::string> state;;) {
        lower::Builder builder;
        builder.state = state;
        const lower::Operands outputs =
            frontendFor(source).lowerEntry(builder, source, addInputs(builder, source, setup), progress);
        const Model& exported = builder.writer().model;
        for (const auto& [name, value] : builder.nextState) {
            const std::vector<ValueId>& inputs = exported[exported.entry].inputs;
            if (std::ranges::none_of(inputs, [&](ValueId input) { return exported[input].name == name; })) {
                state.insert(name);
            }
        }
        if (state == builder.state) {
            addOutputs(builder, source, outputs, setup, progress);
            addStateOutputs(builder);
            noteInputRules(builder, source.inputRules);
            return builder.finish();
        }
    }
}

/// ONNX Runtime takes twice as long to open a file for each level of nested graphs, and from about 30 on protobuf's
/// default limit lets neither it nor ONNX read one at all.
void checkNesting(const Model& exported) {
    constexpr std::size_t deepest = 20;
    std::vector<std::size_t> depths(exported.graphLimit());
    for (const GraphId graph : exported.graphs()) {
        const NodeId owner = exported[graph].owner;
        depths[graph.index] = owner ? depths[exported[owner].graph.index] + 1 : 0;
        if (depths[graph.index] > deepest) {
            fail("cannot export node '{}': it is nested in {} branches and loops, and a file that nests more takes "
                 "too long to open, if it opens at all",
                 printable(exported[owner].name), deepest);
        }
    }
}

} // namespace

std::vector<std::string> operatorsWithoutRule(const Model& source) {
    const std::vector<std::string> operators = frontendFor(source).operatorsWithoutRule(source);
    const std::set<std::string> distinct(operators.begin(), operators.end());
    return {distinct.begin(), distinct.end()};
}

std::vector<std::string> weightsStillMissing(const Model& source, const RunSetup& setup) {
    std::vector<std::string> names;
    try {
        withAllWeights(source, setup, names);
    } catch (const Error&) {
        // The user may still give what is missing, and otherwise the export itself says why it stops.
        return names;
    }
    return names;
}

Model withStateOutputs(Model source, const Model& exported) {
    const Graph& entry = source[source.entry];
    std::unordered_map<std::string, ValueId> byOutputName;
    for (const std::vector<ValueId>* values : {&entry.constants, &entry.inputs}) {
        for (const ValueId id : *values) {
            byOutputName[source[id].name + std::string(nextSuffix)] = id;
            byOutputName[source.dialect().sourceName(source, id) + std::string(nextSuffix)] = id;
        }
    }
    for (const ValueId output : entry.outputs) {
        byOutputName.erase(output ? source[output].name : "");
    }
    for (const ValueId output : exported[exported.entry].outputs) {
        if (const auto found = byOutputName.find(exported[output].name); found != byOutputName.end()) {
            Node read;
            read.op = frontendFor(source).readingOperator;
            read.inputs = {found->second};
            source.addOutput(source.entry,
                             source.addResult(source.addNode(source.entry, std::move(read)), found->first));
        }
    }
    return source;
}

Model exportToOnnx(const Model& source, const ExportOptions& options, Progress& progress) {
    if (const std::vector<std::string> operators = operatorsWithoutRule(source); !operators.empty()) {
        fail("cannot export, since there is no rule for: {}", printable(fmt::to_string(fmt::join(operators, ", "))));
    }
    requireNoGap(source);
    std::vector<std::string> madeUp;
    const Model complete = withAllWeights(source, options.setup, madeUp);
    if (!madeUp.empty() && !options.makeUpWeights) {
        fail("cannot export without the weights that the source is missing; give them, or ask for random ones: {}",
             fmt::join(madeUp, ", "));
    }
    Model exported = lowered(complete, options.setup, progress);
    if (exported[exported.entry].outputs.empty()) {
        fail("cannot export: the graph gives no tensor or number");
    }
    checkNesting(exported);
    exported.edit(exported.entry).name = graphLabel(source, source.entry);
    if (!madeUp.empty()) {
        exported.metadata.emplace_back("made_up_weights", fmt::to_string(fmt::join(madeUp, ", ")));
    }
    return exported;
}

bool canExport(const Model& source) {
    return source.dialect().frontend() != nullptr;
}

} // namespace graphloupe
