#pragma once

#include "core/base/atomic_file.h"
#include "core/ir/model.h"
#include "core/run/profile.h"

namespace graphloupe {

/// The profile's `steps` one after another, and the live memory as a counter, in the JSON that Perfetto and
/// chrome://tracing open. The caller commits the file.
void writeChromeTrace(AtomicFile& file, const Model& model, const RunProfile& profile);

} // namespace graphloupe
