#pragma once

#include "core/ir/tensor.h"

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

struct ImageOptions {
    enum class Resize : std::uint8_t { Stretch, Crop, Pad };
    enum class Layout : std::uint8_t { Automatic, ChannelsFirst, ChannelsLast };

    Resize resize = Resize::Stretch;
    Layout layout = Layout::Automatic;
    std::string preset = "unit";

    bool operator==(const ImageOptions&) const = default;
};

/// Fixes the symbolic dimensions that have been given a size.
Type withDims(Type type, const std::map<std::string, std::int64_t>& dims);

bool isImageFile(const std::filesystem::path& path);

/// Fits the picture to the sizes that `declared` fixes, and repeats it along the batch. Integer dtypes get the levels
/// from 0 to 255, whatever the preset.
Tensor readImageInput(const std::filesystem::path& path, const Type& declared, const ImageOptions& options = {});

} // namespace graphloupe
