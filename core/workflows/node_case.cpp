#include "core/workflows/node_case.h"

#include "core/base/error.h"
#include "core/edit/extract.h"
#include "core/formats/save.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/workflows/test_case.h"

namespace graphloupe {
namespace {

/// A weight stays one, since runtimes treat constants differently, unless the run made it up or had it replaced.
bool staysConstant(const Model& model, ValueId value, const Datum& operand) {
    const Datum* constant = constantOf(model, value);
    return constant && (!operand.isTensor() || *constant == operand);
}

void declareAs(Model& model, ValueId value, const Datum& datum) {
    if (datum.isTensor() || !model[value].type.isKnown()) {
        model.edit(value).type = datum.type();
    }
}

} // namespace

void saveNodeCase(const Model& model, NodeId node, std::span<const Datum> operands, std::span<const Datum> results,
                  const std::filesystem::path& folder) {
    Model single = model;
    std::vector<ValueId> inputs;
    std::vector<Datum> inputData;
    const std::vector<ValueId> needed = dependencies(model, node);
    for (std::size_t index = 0; index < needed.size(); ++index) {
        if (!staysConstant(model, needed[index], operands[index])) {
            declareAs(single, needed[index], operands[index]);
            inputs.push_back(needed[index]);
            inputData.push_back(operands[index]);
        }
    }
    std::vector<ValueId> outputs;
    std::vector<Datum> outputData;
    for (std::size_t slot = 0; slot < model[node].outputs.size(); ++slot) {
        if (const ValueId output = model[node].outputs[slot]) {
            outputs.push_back(output);
            if (slot < results.size()) {
                declareAs(single, output, results[slot]);
                outputData.push_back(results[slot]);
            }
        }
    }
    if (outputs.empty()) {
        fail("a node without outputs cannot be a model of its own");
    }
    single.annex = {};
    edits::keepOnlyBetween(single, inputs, outputs);

    // A module cannot be written without all that is around the node, and a binary format keeps every number.
    std::vector<Format> formats = saveFormats(single);
    std::erase_if(formats, [](Format format) { return formatInfo(format).holdsModule; });
    const Format format = &single.dialect() == exportFormat().dialect ? exportFormat().format : formats.at(0);
    RunSetup setup;
    for (std::size_t index = 0; index < inputData.size(); ++index) {
        feedInput(single, single[single.entry].inputs[index], inputData[index], setup);
    }
    saveTestCase({std::make_shared<const Model>(std::move(single)), std::move(setup)}, outputData, folder, format);
}

} // namespace graphloupe
