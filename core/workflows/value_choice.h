#pragma once

#include "core/run/inputs.h"

#include <filesystem>

namespace graphloupe {

struct ImageOptions {
    enum class Resize : std::uint8_t { Stretch, Crop, Pad };
    enum class Layout : std::uint8_t { Automatic, ChannelsFirst, ChannelsLast };

    Resize resize = Resize::Stretch;
    Layout layout = Layout::Automatic;
    std::string preset = "unit";

    bool operator==(const ImageOptions&) const = default;
};

/// Decoding pictures takes Qt Gui, which the core does without.
using ImageReader = Tensor (*)(const std::filesystem::path& path, const Type& declared, const ImageOptions& options);

/// Where the user wants a value to come from.
struct ValueChoice {
    enum class Source : std::uint8_t { Automatic, Literal, File, Image, Generator };

    Source source = Source::Automatic;
    std::string literal;
    std::filesystem::path file;
    ImageOptions image;
    Generator generator;

    bool operator==(const ValueChoice&) const = default;
};

/// Reads or makes the value. `name` picks it from a file of several.
Datum makeValue(const ValueChoice& choice, const std::string& name, const Type& type, ImageReader readImage);

} // namespace graphloupe
