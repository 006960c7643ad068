#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/onnx/dialect.h"
#include "core/dialects/onnx/registry.h"
#include "core/edit/rewriter.h"
#include "core/passes/passes.h"
#include "core/passes/precision/regions.h"
#include "core/passes/precision/sample_runs.h"
#include "core/passes/precision/switching.h"

#include <deque>
#include <numeric>

namespace graphloupe::passes {
namespace precision {
namespace {

/// Each runs all samples. What is still undecided then stays in float32.
constexpr int mostTrials = 80;

/// Takes the model from one dtype to another.
class Converter {
public:
    Converter(Rewriter& rewriter, const std::vector<NodeId>& asked, Change change, InferredShapes shapes)
        : rewriter_(rewriter), source_(rewriter.model()), asked_(asked), ports_(source_, std::move(shapes), change),
          weights_(convertWeights(ports_, rewriter.progress())) {}

    /// Without `runs`, only the weights tell what would overflow.
    void findRangeHazards(const SampleRuns* runs) {
        hazards_ =
            rangeHazards(ports_, weights_, [&](ValueId value) { return runs ? runs->largestMagnitude(value) : 0; });
    }

    /// Starts with nothing rounded, and rounds ever shorter stretches of the values for as long as the outputs allow.
    /// So whatever it ends with has been seen to be good enough. Gives the error.
    double findCostlyValues(const SampleRuns& runs, double aim) {
        const double plainError = runs.errorOf(versionWith(hazards_));
        if (plainError <= aim) {
            return plainError;
        }
        const std::vector<ValueId> suspects = roundedValues();
        std::vector<std::string> reasons(suspects.size(), "the search for accuracy ended before reaching it");
        double error = 0;
        std::deque<std::pair<std::size_t, std::size_t>> stretches;
        const auto divide = [&](std::size_t begin, std::size_t end, double cost) {
            for (std::size_t i = begin; i < end; ++i) {
                reasons[i] = costText(suspects[i], end - begin, cost);
            }
            if (end - begin > 1) {
                stretches.emplace_back(begin, std::midpoint(begin, end));
                stretches.emplace_back(std::midpoint(begin, end), end);
            }
        };
        divide(0, suspects.size(), plainError);
        for (int trial = 0; trial < mostTrials && !stretches.empty(); ++trial, stretches.pop_front()) {
            rewriter_.progress().report(trial, mostTrials);
            const auto [begin, end] = stretches.front();
            for (std::size_t i = begin; i < end; ++i) {
                reasons[i].clear();
            }
            if (const double cost = runs.errorOf(versionWith(withSuspects(suspects, reasons))); cost <= aim) {
                error = cost;
            } else {
                divide(begin, end, cost);
            }
        }
        hazards_ = withSuspects(suspects, reasons);
        return error;
    }

    void finish() {
        const Kept kept = keptRegions(ports_, asked_, hazards_);
        for (std::string& sentence : regionSentences(ports_, kept, asked_, hazards_)) {
            rewriter_.report(std::move(sentence));
        }
        rewriter_.model() = switchedModel(ports_, weights_, kept);
    }

private:
    Model versionWith(const std::vector<Hazard>& hazards) const {
        return switchedModel(ports_, weights_, keptRegions(ports_, asked_, hazards));
    }

    std::vector<ValueId> roundedValues() const {
        const Kept kept = keptRegions(ports_, asked_, hazards_);
        const auto rounds = [&](Use use) {
            return !ports_.takesAny(use) && ports_.wanted(use, kept) == ports_.change.to;
        };
        std::vector<ValueId> values;
        std::ranges::copy_if(ports_.values(), std::back_inserter(values), [&](ValueId value) {
            return ports_.held(value, kept) == ports_.change.to || std::ranges::any_of(source_[value].uses, rounds);
        });
        return values;
    }

    /// Those with a reason.
    std::vector<Hazard> withSuspects(const std::vector<ValueId>& suspects,
                                     const std::vector<std::string>& reasons) const {
        std::vector<Hazard> hazards = hazards_;
        for (std::size_t i = 0; i < suspects.size(); ++i) {
            if (!reasons[i].empty()) {
                hazards.push_back({suspects[i], reasons[i]});
            }
        }
        return hazards;
    }

    std::string costText(ValueId value, std::size_t count, double error) const {
        return fmt::format("rounding '{}'{} {}", printable(source_[value].name),
                           count == 1 ? "" : fmt::format(" and {} more", count - 1),
                           std::isfinite(error) ? fmt::format("puts an output off by {:.2g} of its size", error)
                                                : "changes an integer output or a shape, or gives NaN or infinity");
    }

    Rewriter& rewriter_;
    const Model source_;
    const std::vector<NodeId>& asked_;
    const Ports ports_;
    const ConvertedWeights weights_;
    std::vector<Hazard> hazards_;
};

std::vector<RunSetup> samplesFor(const Rewriter& rewriter) {
    std::vector<RunSetup> samples = rewriter.samples() ? *rewriter.samples() : std::vector<RunSetup>(1);
    // Generated inputs say less than real ones, so there are two sets of them.
    if (samples.size() == 1 && samples[0].inputs.empty()) {
        samples.push_back(samples[0]);
        ++samples.back().seed;
    }
    return samples;
}

bool hasDType(const InferredShapes& shapes, DType dtype) {
    for (ValueId value{0}; value.index < shapes.valueLimit(); ++value.index) {
        if (shapes.typeOf(value).dtype == dtype) {
            return true;
        }
    }
    return false;
}

void narrow(Rewriter& rewriter, const std::vector<NodeId>& asked, Change change, bool measures) {
    InferredShapes shapes = inferShapes(rewriter.model(), rewriter.progress());
    std::optional<SampleRuns> runs;
    try {
        if (measures) {
            runs.emplace(rewriter.model(), samplesFor(rewriter), shapes, rewriter.progress());
        }
    } catch (const Error& error) {
        rewriter.report(
            fmt::format("Overflow and accuracy are not checked, since the model does not run: {}", error.what()));
    }
    Converter converter(rewriter, asked, change, std::move(shapes));
    converter.findRangeHazards(runs ? &*runs : nullptr);
    // Half of what is allowed, so that other inputs stay within the whole.
    const double error = runs ? converter.findCostlyValues(*runs, rewriter.allowedError() / 2) : 0;
    converter.finish();
    if (change.onlyWeights) {
        rewriter.report("Only the weights are bfloat16, since ONNX Runtime cannot compute in it on the CPU; for other "
                        "runtimes, set \"cpu\" to false");
    }
    if (runs) {
        rewriter.report(fmt::format("With every result rounded, the outputs are off by {:.2g} of their size", error));
    }
}

void requireConvertible(const Rewriter& rewriter, DType to) {
    const Model& model = rewriter.model();
    const std::int64_t leastOpset = to == DType::BFloat16 ? 13 : 7;
    if (const std::int64_t opset = effectiveOpset(model, model.entry, ""); opset < leastOpset) {
        fail("converting to {} needs opset {} or later, and the model has {}: use convert-opset first", dtypeName(to),
             leastOpset, opset);
    }
    if (rewriter.graph() != model.entry) {
        fail("it converts the whole model; \"keep\" leaves a part as it is");
    }
    if (!model.annex.name.empty()) {
        fail("the model's {} would not fit the converted weights", model.annex.name);
    }
}

void convertAll(Rewriter& rewriter, const PassArguments& arguments) {
    const DType to = parseDType(arguments.at("to").text()).value_or(DType::Unknown);
    requireConvertible(rewriter, to);
    const double tolerance = arguments.at("tolerance").asFloat();
    if (!(tolerance >= 0) || std::isinf(tolerance)) {
        fail("\"tolerance\" must be a number from 0");
    }
    rewriter.allowError(tolerance > 0 ? tolerance : to == DType::Float16 ? 0.01 : 0.05);
    rewriter.updateTypes();
    const std::vector<NodeId> asked = rewriter.nodes("keep");
    const bool includesBoundary = arguments.at("io").asBool();
    for (const DType from : {DType::Float16, DType::BFloat16}) {
        if (InferredShapes shapes = inferShapes(rewriter.model(), rewriter.progress());
            from != to && hasDType(shapes, from)) {
            const std::vector<NodeId> staying = to == DType::Float32 ? asked : std::vector<NodeId>();
            Converter(rewriter, staying, {from, DType::Float32, includesBoundary}, std::move(shapes)).finish();
        }
    }
    if (to != DType::Float32) {
        std::vector<NodeId> remaining = asked;
        std::erase_if(remaining, [&](NodeId node) { return !rewriter.model().contains(node); });
        narrow(rewriter, remaining,
               {DType::Float32, to, includesBoundary, to == DType::BFloat16 && arguments.at("cpu").asBool()},
               arguments.at("measure").asBool());
    }
    // No shape has changed, and inference could not give back those that a loop's body declares.
    rewriter.keepTypes();
}

PassOption flagOption(std::string_view key, std::string_view label, std::string_view help, bool fallback) {
    return {.key = key, .label = label, .help = help, .kind = Type::Kind::Bool, .fallback = Datum::ofBool(fallback)};
}

} // namespace
} // namespace precision

Pass convertPrecision() {
    using precision::flagOption;
    return {.name = "convert-precision",
            .title = "Convert Precision",
            .summary = "Convert to float16, bfloat16 or float32. What would overflow or cost accuracy stays float32.",
            .options = {{.key = "to",
                         .label = "To",
                         .help = "The dtype to store and compute in.",
                         .kind = Type::Kind::String,
                         .choices = {"float16", "bfloat16", "float32"}},
                        {.key = "keep",
                         .label = "Keep",
                         .help = "Nodes that stay as they are.",
                         .form = PassOption::Form::Nodes},
                        {.key = "tolerance",
                         .label = "Tolerance",
                         .help = "As a share of an output's largest magnitude. 0 means 0.01 for float16, else 0.05.",
                         .kind = Type::Kind::Float,
                         .fallback = Datum::ofFloat(0)},
                        flagOption("io", "Convert inputs and outputs", "Otherwise they keep their dtypes.", false),
                        flagOption("measure", "Run the samples", "Finds what overflows or costs accuracy.", true),
                        flagOption("cpu", "For ONNX Runtime on the CPU",
                                   "It cannot compute in bfloat16, so only the weights are converted to that.", true)},
            .objection = [](const Model& model) -> std::string {
                return &model.dialect() == &onnxDialect() ? "" : "only ONNX models change precision; export it first";
            },
            .run = precision::convertAll};
}

} // namespace graphloupe::passes
