#include "core/workflows/conversion.h"

#include "core/base/error.h"
#include "core/formats/read.h"
#include "core/lower/export.h"
#include "core/lower/weights.h"

namespace graphloupe {
namespace {

Model withStoredWeights(const Model& model, const RunSetup& setup, ConversionOutcome& outcome) {
    std::vector<std::string> taken;
    Model result = withGivenWeights(model, setup, taken);
    if (taken.size() < setup.weights.size()) {
        outcome.notes.push_back(fmt::format("OUT holds {} of the {} given weights; the model has no gap for the others",
                                            taken.size(), setup.weights.size()));
    }
    return result;
}

} // namespace

bool needsExport(const Model& model, Format format) {
    return formatInfo(format).dialect == exportFormat().dialect && &model.dialect() != exportFormat().dialect;
}

ConversionOutcome convertModel(const Model& source, const ConversionRequest& request, Progress& progress) {
    ConversionOutcome outcome;
    Model result;
    if (needsExport(source, request.format)) {
        try {
            result = exportToOnnx(source, {request.setup, request.makesUpWeights}, progress);
        } catch (const Error& error) {
            outcome.refusal = error.what();
            return outcome;
        }
    } else {
        result = withStoredWeights(source, request.setup, outcome);
    }
    outcome.losses = lossesOnSave(result, request.format);
    outcome.unusedData = saveModel(result, request.path, request.format, progress);
    if (request.verifies) {
        try {
            outcome.verification = verifyExport(source, readModel(request.path), request.setup, progress);
        } catch (const Error& error) {
            outcome.whyUnverified = error.what();
        }
    }
    return outcome;
}

} // namespace graphloupe
