#pragma once

#include "app/cli/arguments.h"
#include "core/formats/save.h"

/// `-o OUT`, `--format` and `--prune`, for the subcommands that write a model.
namespace graphloupe {

void declareModelTarget(Arguments& arguments);
/// By `--format`, or else by OUT's extension, or else the model's own. It may be of another dialect.
Format targetFormat(const Arguments& arguments, const Model& model);
/// Refuses a format of another dialect.
void requireSavable(const Model& model, Format format);
void printLosses(const std::vector<std::string>& losses);
/// Tells of the data files that OUT no longer uses, or with `--prune` moves them to the trash.
void reportUnusedData(const Arguments& arguments, const Model& model, const std::vector<UnusedDataFile>& files);

} // namespace graphloupe
