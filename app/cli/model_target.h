#pragma once

#include "app/cli/arguments.h"
#include "core/ir/model.h"

/// `-o OUT` and `--format`, for the subcommands that write a model.
namespace graphloupe {

void declareModelTarget(Arguments& arguments);
/// By `--format`, or else by OUT's extension, or else the model's own. It may be of another family.
Format targetFormat(const Arguments& arguments, const Model& model);
/// Tells what the format loses, and writes. Refuses a format of another family.
void saveToTarget(const Arguments& arguments, const Model& model, Format format);

} // namespace graphloupe
