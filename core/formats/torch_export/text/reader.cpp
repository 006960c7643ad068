#include "core/base/limits.h"
#include "core/formats/torch_export/text/dumps.h"
#include "core/formats/torch_export/text/graph_reader.h"
#include "core/formats/torch_export/text/text.h"
#include "core/formats/torch_export/text/trailer.h"

namespace graphloupe::fx {
namespace {

std::vector<std::string> mutatedByOutputs(const Model& model, const Trailer& trailer,
                                          const std::vector<Operand>& outputs) {
    std::vector<std::string> mutated;
    std::map<std::string, std::string> byName(trailer.outputs.begin(), trailer.outputs.end());
    for (const Operand& output : outputs) {
        const ValueId* value = std::get_if<ValueId>(&output);
        if (trailer.listsAllOutputs) {
            mutated.push_back(mutated.size() < trailer.outputs.size() ? trailer.outputs[mutated.size()].second : "");
        } else {
            mutated.push_back(value ? std::exchange(byName[model[*value].name], {}) : "");
        }
    }
    return mutated;
}

class DumpReader {
public:
    DumpReader(Model& model, const Dump& dump, Progress& progress)
        : model_(model), text_(*model.sourceText), lines_(text_), progress_(progress) {
        program_ = findPrintedProgram(text_.substr(0, dump.end), dump.begin);
        for (const PrintedModule& module : program_.modules) {
            printed_.push_back(parseCode(text_, module.begin, module.end));
            printed_.back().name = module.name;
        }
        if (printed_.empty()) {
            printed_.push_back(parseNodeLines(text_, dump.begin, dump.end));
            program_.modules.emplace_back();
        }
        printed_[0].name = "forward";
        isRead_.resize(printed_.size());
    }

    void read() {
        const Trailer trailer = readTrailer();
        GraphReader root = readerOf(0, 0);
        applyInputSpecs(model_, root.builder(), trailer.inputs, [](const InputSpec& spec, const Type& declared) {
            return spec.kind == InputKind::Token ? Datum() : missingWeight(declared, "a printed graph has no weights");
        });
        const std::vector<Operand> outputs = root.readStatements(progress_);
        addOutputs(model_, root.builder(), outputs, mutatedByOutputs(model_, trailer, outputs));
        dropFixedInputs(trailer);
        for (const DimensionRange& range : trailer.ranges) {
            addRange(model_, range.symbol, range.lowest, range.highest);
        }
        completeRanges(model_, {});
        describeRanges(model_);
        for (std::size_t index = 0; index < printed_.size(); ++index) {
            if (!isRead_[index]) {
                readNested(index, 0);
            }
        }
    }

private:
    Trailer readTrailer() {
        try {
            return parseTrailer(Scanner(text_, program_.trailerBegin, program_.end));
        } catch (const SyntaxError& error) {
            model_.diagnostics.push_back(lines_.unreadStatement(error));
            return {};
        }
    }

    /// An exported program prints the type of every input but those that it has built in.
    void dropFixedInputs(const Trailer& trailer) {
        for (const ValueId input : trailer.inputs.empty() ? std::vector<ValueId>() : model_[model_.entry].inputs) {
            if (!model_[input].type.isKnown() && model_[input].uses.empty()) {
                model_.removeValue(input);
            }
        }
    }

    GraphReader readerOf(std::size_t index, int depth) {
        // A module is read anew for each use, since a graph has one owner.
        statementsRead_ +=
            isRead_[index] ? printed_[index].statements.size() + printed_[index].parameters.size() + 1 : 0;
        if (statementsRead_ > limits::objectParts || depth > limits::textNesting) {
            fail("its modules are nested more than {} deep, or repeat more than {} nodes, which is the limit",
                 limits::textNesting, limits::objectParts);
        }
        isRead_[index] = true;
        return {model_, lines_, printed_[index], [this, index, depth](const std::string& name) {
                    const auto& children = program_.modules[index].children;
                    return children.contains(name) ? readNested(children.at(name), depth + 1) : GraphId();
                }};
    }

    GraphId readNested(std::size_t index, int depth) {
        GraphReader reader = readerOf(index, depth);
        addOutputs(model_, reader.builder(), reader.readStatements(progress_), {});
        return reader.builder().graph();
    }

    Model& model_;
    std::string_view text_;
    LineIndex lines_;
    Progress& progress_;
    PrintedProgram program_;
    std::vector<PrintedGraph> printed_;
    std::vector<bool> isRead_;
    std::size_t statementsRead_ = 0;
};

} // namespace

TextFormat textFormat() {
    return {
        .findDumps = findDumps,
        .read = [](Model& model, const Dump& dump, Progress& progress) { DumpReader(model, dump, progress).read(); },
        // Not for code, whose comments quote statements and would have no end.
        .startsLine =
            [](std::string_view line, std::string_view rest) {
                return atNodeLine(rest) || (rest.starts_with("return ") && atNodeLine(trimmed(line)));
            },
        .findFirstLine = findFirstLine};
}

} // namespace graphloupe::fx
