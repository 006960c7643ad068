#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/dialect.h"
#include "core/ir/lookup.h"
#include "core/passes/dimension/size_runs.h"
#include "core/passes/passes.h"

#include <fmt/ranges.h>

namespace graphloupe::passes {
namespace dimension {
namespace {

std::string nodeText(const Model& model, NodeId node) {
    return printable(fmt::format("'{}' ({})", nodeLabel(model, node), model[node].op));
}

std::string axisText(const Model& model, const InputAxis& place) {
    return fmt::format("axis {} of '{}'", place.axis, printable(model[place.input].name));
}

const Shape& shapeOf(const Model& model, ValueId input) {
    static const Shape none;
    const Type& type = model[input].type;
    return type.isTensor() && type.shape ? *type.shape : none;
}

/// A model whose axis is open, and what to tell of it.
struct Opened {
    Model model;
    std::vector<std::string> sentences;
};

std::string patchesText(const Model& model, const Patches& patches) {
    std::map<std::string, std::size_t> counts;
    for (const auto& [node, operands] : patches) {
        ++counts[model[node].op];
    }
    std::vector<std::string> texts;
    for (const auto& [op, count] : counts) {
        texts.push_back(fmt::format("{} {}", count, op));
    }
    return fmt::format("Rewrote the sizes in {}", fmt::join(texts, ", "));
}

void tell(const Remarks& remarks, Opened& opened) {
    for (const auto& [node, remark] : remarks) {
        opened.sentences.push_back(fmt::format("Node {} {}", nodeText(opened.model, node), remark));
    }
}

/// Without a run that proves it, nothing may rest on a guess.
void admitUnproven(const Mending& mending, const std::string& reason, Opened& opened) {
    if (!mending.doubts.empty()) {
        const auto& [node, doubt] = *mending.doubts.begin();
        fail("node {} prevents it: {}, and no run can check it, since {}", nodeText(opened.model, node), doubt, reason);
    }
    opened.sentences.push_back(fmt::format("The numbers at other sizes are not checked, since {}. A number that the "
                                           "exporter computed from the size may be left: compare with the source",
                                           reason));
    tell(mending.assumptions, opened);
}

Opened openWithProbe(const Rewriter& rewriter, const Opening& opening, const SizeRuns& runs, std::int64_t probe) {
    const Mending mending = planMending(rewriter, opening, probe, runs.sample());
    Opened opened{rewriter.model()};
    applyPatches(opened.model, mending.patches);
    if (!mending.patches.empty()) {
        opened.sentences.push_back(patchesText(opened.model, mending.patches));
    }
    tell(mending.scalings, opened);
    if (!runs.obstacle().empty()) {
        admitUnproven(mending, fmt::format("the model does not run ({})", runs.obstacle()), opened);
        return opened;
    }
    const std::vector<Datum> outputs = runs.run(opened.model, probe);
    const bool isBatch = probe == opening.size * SizeRuns::partCount && runs.arePartsJoined(outputs);
    if (isBatch) {
        opened.sentences.push_back(
            fmt::format("At size {} it gives the results of {} runs of the old model", probe, SizeRuns::partCount));
    } else {
        admitUnproven(mending, "the results cannot be split along the axis as those of a batch can", opened);
    }
    for (const std::size_t slot : runs.outputsLeftBehind(outputs)) {
        const Model& model = opened.model;
        opened.sentences.push_back(fmt::format("The output '{}' has the shape {} at any size",
                                               printable(model[model[model.entry].outputs[slot]].name),
                                               sizesText(outputs[slot].tensor().sizes)));
    }
    return opened;
}

/// Tries it at a smaller size where a larger one is impossible, as beyond the end of a table of positions.
Opened openAxes(const Rewriter& rewriter, const Opening& opening, const Dim& to) {
    const SizeRuns runs(rewriter.model(), opening, rewriter.samples() ? rewriter.samples()->front() : RunSetup(),
                        rewriter.progress());
    Opened opened;
    try {
        opened = openWithProbe(rewriter, opening, runs, opening.size * SizeRuns::partCount);
    } catch (const Error& larger) {
        if (opening.size < 4) {
            throw;
        }
        try {
            opened = openWithProbe(rewriter, opening, runs, opening.size / 2);
        } catch (const Error&) {
            throw larger;
        }
        opened.sentences.push_back(
            fmt::format("It does not take the size {}: {}", opening.size * SizeRuns::partCount, larger.what()));
    }
    if (to.isFixed()) {
        requireFit(rewriter.model(), withSize(opened.model, opening, to), rewriter.progress());
        return opened;
    }
    for (const std::int64_t size : runs.obstacle().empty() ? Sizes{opening.size + 1, 1} : Sizes()) {
        try {
            if (size != opening.size) {
                runs.run(opened.model, size);
            }
        } catch (const Error& error) {
            opened.sentences.push_back(fmt::format("It does not take every size: {}", error.what()));
        }
    }
    return opened;
}

void renameSymbol(Type& type, const std::string& symbol, const Dim& to) {
    if (type.shape) {
        std::ranges::replace(*type.shape, Dim{.symbol = symbol}, to);
    }
    for (Type& item : type.items) {
        renameSymbol(item, symbol, to);
    }
}

/// A name stands for one size wherever it is declared.
void setOpenAxis(Rewriter& rewriter, const InputAxis& place, const Dim& to) {
    Model& model = rewriter.model();
    const Model source = model;
    const std::string symbol = shapeOf(model, place.input)[place.axis].symbol;
    model.edit(place.input).type.shape->at(place.axis) = to;
    const bool isName = !symbol.empty() && symbol != "?" && symbol != "None";
    for (ValueId id{0}; isName && id.index < model.valueLimit(); ++id.index) {
        renameSymbol(model.edit(id).type, symbol, to);
    }
    requireFit(source, model, rewriter.progress());
}

/// The first of the groups of axes that can be opened. Each begins with the one that was asked for.
void openFirstThatWorks(Rewriter& rewriter, const std::vector<std::vector<InputAxis>>& groups, const Dim& to) {
    Model& model = rewriter.model();
    const InputAxis asked = groups[0][0];
    std::string refusal;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const std::vector<InputAxis>& group = groups[index];
        if (index > 0 && group.size() == groups[index - 1].size()) {
            continue;
        }
        Opening opening{group, shapeOf(model, asked.input)[asked.axis].size};
        for (const ValueId input : requiredInputs(model)) {
            for (std::int64_t axis = 0; !to.isFixed() && axis < std::ssize(shapeOf(model, input)); ++axis) {
                if (shapeOf(model, input)[axis] == to) {
                    opening.axes.push_back({input, axis});
                }
            }
        }
        try {
            Opened opened = openAxes(rewriter, opening, to);
            model = std::move(opened.model);
            for (const InputAxis& place : group) {
                model.edit(place.input).type.shape->at(place.axis) = to;
                if (&place != group.data()) {
                    rewriter.report(fmt::format("Also set {}", axisText(model, place)));
                }
            }
            std::ranges::for_each(opened.sentences, [&](const std::string& sentence) { rewriter.report(sentence); });
            return;
        } catch (const Error& error) {
            // The most axes leave the fewest conflicts that are merely between inputs.
            refusal = refusal.empty() || group.size() > groups[0].size() ? error.what() : refusal;
        }
    }
    fail("{} cannot change: {}", axisText(model, asked), refusal);
}

/// With the same axis of the other inputs where it has the same size, or else with the only one that has.
std::vector<InputAxis> withAlikeAxes(const Model& model, const InputAxis& asked, std::size_t leastRank) {
    const Dim size = shapeOf(model, asked.input)[asked.axis];
    std::vector<InputAxis> axes{asked};
    for (const ValueId input : requiredInputs(model)) {
        const Shape& shape = shapeOf(model, input);
        if (input == asked.input || shape.size() < leastRank) {
            continue;
        }
        if (asked.axis < std::ssize(shape) && shape[asked.axis] == size) {
            axes.push_back({input, asked.axis});
        } else if (size.size > 1 && std::ranges::count(shape, size) == 1) {
            axes.push_back({input, std::ranges::find(shape, size) - shape.begin()});
        }
    }
    return axes;
}

void setAxis(Rewriter& rewriter, const PassArguments& arguments) {
    const Model& model = rewriter.model();
    const ValueId input = rewriter.value("value");
    if (std::ranges::count(requiredInputs(model), input) == 0) {
        fail("'{}' is not an input of the model; all other sizes follow from those", printable(model[input].name));
    }
    const std::int64_t rank = std::ssize(shapeOf(model, input));
    const std::int64_t axis = arguments.at("axis").asInt();
    if (axis < -rank || axis >= rank) {
        fail("'{}' is {}, and has no axis {}", printable(model[input].name), printable(typeText(model[input].type)),
             axis);
    }
    const InputAxis place{input, axis < 0 ? axis + rank : axis};
    const Datum& given = arguments.at("to");
    const Dim to = given.isNumber() ? Dim{given.asInt()} : Dim{.symbol = given.text()};
    const Dim old = shapeOf(model, input)[place.axis];
    if (to == Dim() || parseDouble(to.symbol)) {
        fail(R"("to" must be a name such as "batch", or a number without quotes)");
    }
    if (old.size == 0) {
        fail("{} is empty, so it is unknown which sizes depend on it", axisText(model, place));
    }
    if (!old.isFixed()) {
        setOpenAxis(rewriter, place, to);
    } else if (old != to) {
        openFirstThatWorks(rewriter, {{place}, withAlikeAxes(model, place, 1)}, to);
    }
}

/// The first input with more than one axis, or else the first with one.
ValueId batchedInput(const Model& model) {
    std::vector<ValueId> inputs = requiredInputs(model);
    std::erase_if(inputs, [&](ValueId input) { return shapeOf(model, input).empty(); });
    std::ranges::stable_partition(inputs, [&](ValueId input) { return shapeOf(model, input).size() > 1; });
    return inputs.empty() ? ValueId() : inputs.front();
}

void openBatch(Rewriter& rewriter, const PassArguments&) {
    const Model& model = rewriter.model();
    const InputAxis place{batchedInput(model), 0};
    openFirstThatWorks(rewriter, {withAlikeAxes(model, place, 1), withAlikeAxes(model, place, 2)}, {.symbol = "batch"});
}

std::string objectionToSizes(const Model& model) {
    return &model.dialect() == &onnxDialect() ? "" : "only ONNX models have sizes to set; an export takes --dim";
}

std::string objectionToBatch(const Model& model) {
    if (std::string objection = objectionToSizes(model); !objection.empty()) {
        return objection;
    }
    const ValueId input = batchedInput(model);
    return input && shapeOf(model, input)[0].size > 0 ? "" : "the model has no fixed batch";
}

} // namespace
} // namespace dimension

Pass setDimension() {
    return {
        .name = "set-dimension",
        .title = "Set a Dimension",
        .summary = "Make an axis of an input dynamic or fixed, and rewrite the constants that hold its size.",
        .options = {{.key = "value", .label = "Input", .help = "One of the model's.", .form = PassOption::Form::Value},
                    {.key = "axis",
                     .label = "Axis",
                     .help = "From 0, or from -1 for the last.",
                     .fallback = Datum::ofInt(0),
                     .least = -64,
                     .most = 63},
                    {.key = "to",
                     .label = "Name or size",
                     .help = "A name such as batch makes it dynamic, and a number fixed.",
                     .form = PassOption::Form::NameOrNumber,
                     .least = 1}},
        .objection = dimension::objectionToSizes,
        .run = dimension::setAxis};
}

Pass makeBatchDynamic() {
    return {.name = "make-batch-dynamic",
            .title = "Make Batch Dynamic",
            .summary = "Let the first axis of the inputs have any size, and rewrite the constants that hold it.",
            .objection = dimension::objectionToBatch,
            .run = dimension::openBatch};
}

} // namespace graphloupe::passes
