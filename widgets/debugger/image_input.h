#pragma once

#include "core/workflows/value_choice.h"

#include <array>
#include <filesystem>
#include <map>
#include <span>
#include <string_view>

/// Pictures as inputs. This needs no display.
namespace graphloupe {

/// Each channel becomes `(level / 255 - mean) / deviation`.
struct ImagePreset {
    /// As on the command line and in stored choices.
    std::string_view name;
    std::string_view title;
    std::array<double, 3> mean;
    std::array<double, 3> deviation;
    bool blueFirst = false;
};

std::span<const ImagePreset> imagePresets();

bool isImageFile(const std::filesystem::path& path);

/// Fits the picture to the sizes that `declared` fixes, and repeats it along the batch. Integer dtypes get the levels
/// as they are, whatever the preset.
Tensor readImageInput(const std::filesystem::path& path, const Type& declared, const ImageOptions& options = {});

} // namespace graphloupe
