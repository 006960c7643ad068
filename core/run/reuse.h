#pragma once

#include "core/run/trace.h"

namespace graphloupe {

/// The step of the `earlier` run that did what `next` is about to do in the `current` one: the same node in the same
/// iteration, unedited, on the same inputs, with outputs that nothing has written to since. Null where there is none.
Location findReusableStep(const Trace& earlier, const Trace& current, const Location& next);

/// Gives an input of the entry graph the live object that it had in the `earlier` run, if that still holds the same.
/// With a new one, no step that depends on the input could be taken over.
void reuseLiveInput(const Trace& earlier, const Model& now, ValueId input, RunValue& value);

/// What the kernel computed for an output of a step, before any replacement.
const RecordPtr& computedOutput(const Trace& trace, const Frame& frame, ValueId output);

} // namespace graphloupe
