#include "core/dialects/aten/rules/composites/definition_files.h"

namespace graphloupe::aten::composites {

std::span<const DefinitionFile> definitionFiles() {
    static constexpr DefinitionFile files[] = {
#include "definitions.inc"
    };
    return files;
}

} // namespace graphloupe::aten::composites
