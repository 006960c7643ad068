#pragma once

#include "core/formats/file_format.h"

namespace graphloupe::mindspore {

/// The two kinds of text dump, and MindIR.
std::vector<FileFormat> formats();

} // namespace graphloupe::mindspore
