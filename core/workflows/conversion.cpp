#include "core/workflows/conversion.h"

#include "core/base/error.h"
#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "core/lower/export.h"
#include "core/lower/weights.h"

namespace graphloupe {
namespace {

Model withStoredWeights(const Model& model, const RunSetup& setup, ConversionOutcome& outcome) {
    std::vector<std::string> taken;
    Model result = withGivenWeights(model, setup, taken);
    if (taken.size() < setup.weights.size()) {
        outcome.notes.push_back(fmt::format("OUT holds {} of the {} given weights; the model is not missing the others",
                                            taken.size(), setup.weights.size()));
    }
    return result;
}

Model verifiedExport(const Model& source, const ConversionRequest& request, ConversionOutcome& outcome,
                     Progress& progress) {
    Model exported;
    try {
        exported = exportToOnnx(source, {request.setup, request.makesUpWeights}, progress);
        for (Diagnostic& remark : std::exchange(exported.diagnostics, {})) {
            (remark.severity == Severity::Note ? outcome.notes : outcome.losses).push_back(std::move(remark.message));
        }
        if (request.opset) {
            EditResult converted =
                applyEditsWithEffects(exported, std::array{edits::convertOpset(*request.opset)}, {}, progress);
            exported = std::move(converted.model);
            std::ranges::move(converted.effects.notes, std::back_inserter(outcome.notes));
        }
    } catch (const Error& error) {
        outcome.refusal = error.what();
        return exported;
    }
    if (request.verifies) {
        outcome.verification = verifyExport(source, exported, request.setup, progress);
        if (outcome.verification->verdict == Verification::Verdict::Differs) {
            outcome.refusal = outcome.verification->text + " Nothing was written.";
        }
    }
    return exported;
}

} // namespace

bool needsExport(const Model& model, Format format) {
    return formatInfo(format).dialect == exportFormat().dialect && &model.dialect() != exportFormat().dialect;
}

ConversionOutcome convertModel(const Model& source, const ConversionRequest& request, Progress& progress) {
    ConversionOutcome outcome;
    const bool isExport = needsExport(source, request.format);
    const Model result = isExport ? verifiedExport(source, request, outcome, progress)
                                  : withStoredWeights(source, request.setup, outcome);
    if (!outcome.refusal.empty()) {
        return outcome;
    }
    std::ranges::move(lossesOnSave(result, request.format), std::back_inserter(outcome.losses));
    outcome.unusedData = saveModel(result, request.path, request.format, progress);
    if (request.verifies && !isExport) {
        // Here only the writer can have changed anything.
        outcome.verification = verifyExport(source, readModel(request.path), request.setup, progress);
    }
    return outcome;
}

} // namespace graphloupe
