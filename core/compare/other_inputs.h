#pragma once

#include "core/compare/outputs.h"
#include "core/run/inputs.h"

/// Other inputs to try where an output shows nothing, as a logarithm does on negative numbers. Only inputs that would
/// be generated anyway are changed.
namespace graphloupe {

struct InputTrial {
    /// For the inputs that are floats.
    Generator floats;
    /// Whether open dimensions get larger, for outputs that are empty.
    bool enlarges = false;

    /// Whether it changed `setup`. `mayEnlarge` is false where a given input ties the sizes down.
    bool applyTo(RunSetup& setup, const Model& model, bool mayEnlarge) const;
    /// `floats from 100 to 1000`
    std::string text() const;
};

std::span<const InputTrial> inputTrials();

/// Whether all that is wrong is that some output showed nothing.
bool lacksOnlyEvidence(const std::vector<OutputFinding>& findings);
/// Forgets the outputs that `later` or `earlier` has shown something of, and tells whether `later` showed any more.
bool addEvidence(const std::vector<OutputFinding>& earlier, std::vector<OutputFinding>& later);

} // namespace graphloupe
