#pragma once

#include "core/formats/file_format.h"

namespace graphloupe::fx {

/// The archives of `torch.export.save`, and printed FX graphs.
std::vector<FileFormat> formats();

} // namespace graphloupe::fx
