#pragma once

#include "core/workflows/value_choice.h"

/// From what the user gives to what a run starts from. Whatever is given is used or refused.
namespace graphloupe {

void bindInput(RunSetup& setup, const Model& model, ValueId input, const ValueChoice& choice, ImageReader readImage);
/// What a wrapper such as DataParallel has put before all names is dropped, unless the model has that wrapper too.
void bindWeights(RunSetup& setup, const Model& model, const std::filesystem::path& file);

/// By its own name or its sourceName, in the entry graph. None where there is no such input.
ValueId findInput(const Model& model, std::string_view name);

struct GivenInputs {
    /// Each is an archive of arrays by name, or a folder of ONNX's `input_N.pb`.
    std::vector<std::filesystem::path> collections;
    /// These outrank the collections.
    std::vector<std::pair<std::string, ValueChoice>> single;
    std::vector<std::filesystem::path> weights;
    /// With the sizes of dimensions, the seed and the other settings.
    RunSetup settings;
};

struct BoundInputs {
    /// One for each model. An input is in that of the model whose name for it was used.
    std::vector<RunSetup> setups;
    /// What was given to no effect, a sentence each.
    std::vector<std::string> notes;
};

/// For one model, or for two that will share their inputs. What fits none of them is an Error.
BoundInputs bindInputs(std::span<const Model* const> models, const GivenInputs& given, ImageReader readImage);

/// `'a', 'b' and 3 more`
std::string namesText(const std::vector<std::string>& names);

} // namespace graphloupe
