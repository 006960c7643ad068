#pragma once

#include "core/compare/numeric.h"
#include "core/compare/recording/recording.h"

namespace graphloupe {

/// The two sides of a comparison, A's first.
using ComparedSides = std::pair<ComparedModel, ComparedModel>;

/// Finds the recorded tensors among the model's values, for which it runs the model. The recorded inputs become those
/// of both sides, unless `model` has them already. Blocks, on any thread.
///
/// It is an Error if no tensor is a value of the model, or if an input is neither recorded nor given and the recording
/// is not one of generated inputs.
ComparedSides bindRecording(ComparedModel model, const Recording& recording, bool recordingIsB,
                            Progress& progress = Progress::unwatched());

/// Two recordings. One of them stands for the model, with a node for each tensor.
ComparedSides bindRecordings(const Recording& a, const Recording& b, Progress& progress = Progress::unwatched());

} // namespace graphloupe
