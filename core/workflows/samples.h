#pragma once

#include "core/compare/shared_inputs.h"
#include "core/workflows/input_binding.h"

/// Comparing two models on many inputs, of which only one sample is in memory at a time.
namespace graphloupe {

/// The samples in a folder, in the order of their names: tensor files, images, or folders of ONNX's `input_N.pb`. None
/// for a file, or for a folder that is itself one sample.
std::vector<std::filesystem::path> samplesIn(const std::filesystem::path& folder,
                                             bool (*isImage)(const std::filesystem::path&));

struct Samples {
    /// None where they are generated, each from the next seed.
    std::vector<std::filesystem::path> files;
    /// Of files, at most this many.
    std::uint32_t count = 1;
    bool (*isImage)(const std::filesystem::path&) = nullptr;
    ImageReader readImage = nullptr;
    ImageOptions image;
};

/// For one model, with all samples in memory. An input that a sample lacks is that of `base`.
std::vector<RunSetup> sampleSetups(const Snapshot& model, const RunSetup& base, const Samples& samples);

/// As compareOnSharedInputs, for each sample. An input that a sample lacks is that of `a` or `b`. A pair tells of the
/// first sample in which it diverges, or else of its worst. The result has the inputs of the first divergence, or else
/// the first.
SharedRun compareOnSamples(const ComparedModel& a, const ComparedModel& b, const InputMapping& mapping,
                           const Matching& matching, NumericOptions options, const Samples& samples,
                           Progress& progress = Progress::unwatched());

} // namespace graphloupe
