#pragma once

#include <span>
#include <string_view>

namespace graphloupe::aten::composites {

struct DefinitionFile {
    std::string_view name;
    std::string_view text;
};

/// The files of the folder `definitions`, by name.
std::span<const DefinitionFile> definitionFiles();

} // namespace graphloupe::aten::composites
