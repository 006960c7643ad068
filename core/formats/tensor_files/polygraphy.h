#pragma once

#include "core/formats/byte_source.h"
#include "core/ir/datum.h"

/// The JSON files of Polygraphy's `--save-outputs` and `--save-inputs`.
namespace graphloupe {

struct PolygraphyRunner {
    /// Empty for saved inputs.
    std::string name;
    std::size_t iterationCount = 0;
    std::vector<NamedDatum> firstIteration;
};

bool isPolygraphyFile(const ByteSource& source);
/// At least one.
std::vector<PolygraphyRunner> readPolygraphyFile(const ByteSource& source);

} // namespace graphloupe
