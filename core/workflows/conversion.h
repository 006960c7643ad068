#pragma once

#include "core/formats/save.h"
#include "core/workflows/verification.h"

namespace graphloupe {

struct ConversionRequest {
    std::filesystem::path path;
    Format format{};
    RunSetup setup;
    bool makesUpWeights = false;
    bool verifies = false;
    /// To convert an export to, before it is verified.
    std::optional<std::int64_t> opset;
};

struct ConversionOutcome {
    /// Why the model could not be exported, or how the export is wrong. Nothing has been written then.
    std::string refusal;
    /// What the format cannot hold, a sentence each.
    std::vector<std::string> losses;
    std::vector<std::string> notes;
    std::vector<UnusedDataFile> unusedData;
    std::optional<Verification> verification;
};

/// Whether saving in that format takes an export.
bool needsExport(const Model& model, Format format);
/// Saves the model in another format, through an export where that is of another dialect, and verifies the result.
/// An export that does not match is not written.
ConversionOutcome convertModel(const Model& source, const ConversionRequest& request,
                               Progress& progress = Progress::unwatched());

} // namespace graphloupe
