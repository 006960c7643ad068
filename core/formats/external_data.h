#pragma once

#include "core/ir/tensor.h"

#include <filesystem>
#include <map>
#include <optional>

namespace graphloupe {

/// Opens the data files that a model names, each once. A model may only name files within its own folder, lest a
/// save copy some private file into it. Where the model is itself a link, as in a download cache, the folder that the
/// link leads to counts as well.
class ExternalFiles {
public:
    /// `modelPath` is empty for a paste, which has no data files.
    explicit ExternalFiles(std::filesystem::path modelPath) : modelPath_(std::move(modelPath)) {}

    /// Throws where the file is absent, out of bounds or too short.
    FileData find(const std::string& location, std::uint64_t offset, std::uint64_t length);

private:
    std::filesystem::path resolve(const std::string& location) const;

    std::filesystem::path modelPath_;
    std::map<std::string, std::shared_ptr<const SourceFile>> files_;
};

} // namespace graphloupe
