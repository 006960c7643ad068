#pragma once

#include "core/formats/byte_source.h"

namespace graphloupe {

/// Whether the first bytes could be text, in UTF-8 or with a byte-order mark.
bool mayBeText(const ByteSource& source);
/// Why the bytes hold no model, by what they seem to be instead: "it is a PNG image, not a model".
std::string whyNoModel(const ByteSource& source);

/// Of a file that is `what`, such as "a safetensors file".
std::string holdsOnlyWeights(std::string_view what);

} // namespace graphloupe
