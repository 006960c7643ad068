#pragma once

#include "core/ir/format.h"

#include <QString>

namespace graphloupe {

/// For a file dialog: the format's title and its usual extension.
QString fileFilter(const FormatInfo& format);
/// All files, and then those of each dialect.
QString openFilters();

} // namespace graphloupe
