#pragma once

#include "core/formats/paste/scanner.h"
#include "core/formats/paste/text_format.h"

namespace graphloupe::mindspore {

/// .dat and .ir text of every release, and the analyze_fail files of both.
TextFormat textFormat();

/// The reader behind it.
void readTextDump(Model& model, const Dump& dump, Progress& progress);

// Signs that both finding and reading go by. Each looks at the start of a line, after its indentation.
bool isEntryHeader(std::string_view line);
bool isDatGraphHeader(std::string_view line);
bool isIrGraphHeader(std::string_view line);
/// The heading above the exception's text in a late analyze_fail file.
bool isFailureBanner(std::string_view line);

} // namespace graphloupe::mindspore
