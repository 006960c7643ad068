#pragma once

#include "core/run/inputs.h"
#include "widgets/debugger/image_input.h"

namespace graphloupe {

/// What the Inputs panel holds.
struct RunChoices {
    std::map<std::string, ValueChoice> inputs;
    std::map<std::string, std::int64_t> dims;
    std::filesystem::path weights;
    std::uint64_t seed = 0;
    // These two are the same for all models.
    bool widen = false;
    /// 0 for the default.
    int memoryMiB = 0;

    /// From and to the user's settings, where a model goes by its path, or else by its text or name.
    static RunChoices load(const Model& model);
    void store(const Model& model) const;
    /// In place of the setting, until the program ends or the user chooses another.
    static void overrideMemory(std::uint64_t bytes);

    bool operator==(const RunChoices&) const = default;
};

struct PreparedSetup {
    RunSetup setup;
    /// By input. Those of the weights are under an id that names nothing.
    std::map<ValueId, std::string> errors;
};

/// Reads the files, so it may take long.
PreparedSetup prepareSetup(const Model& model, const RunChoices& choices);
/// The same, where the first error is thrown.
RunSetup requireSetup(const Model& model, const RunChoices& choices);

} // namespace graphloupe
