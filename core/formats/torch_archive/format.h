#pragma once

#include "core/formats/file_format.h"

namespace graphloupe {

FileFormat torchArchiveFormat();

} // namespace graphloupe
