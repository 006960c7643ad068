#pragma once

#include "core/formats/byte_source.h"
#include "core/formats/data_file.h"
#include "core/formats/read.h"

/// MindSpore's binary files.
namespace graphloupe::mindspore {

/// Also says yes to its relatives that hold no graph to read, so that `readMindIr` can refuse them by name.
bool isMindIr(const ByteSource& source);
Model readMindIr(const ByteSource& source, const ReadOptions& options, Progress& progress);

/// Gives the data files that the saved model uses.
std::vector<std::filesystem::path> saveMindIr(const Model& model, const SaveTarget& target, Format format,
                                              Progress& progress);
std::vector<std::string> lossesInMindIr(const Model& model, Format format);

bool isCheckpoint(const ByteSource& source);
/// The weights stay in the file.
std::vector<NamedDatum> readCheckpoint(const ByteSource& source);

} // namespace graphloupe::mindspore
