#pragma once

#include "core/base/progress.h"
#include "core/ir/tensor.h"

#include <filesystem>
#include <map>
#include <tuple>

/// Tensors that a device, another runtime or a script has dumped, to hold against a model.
namespace graphloupe {

struct RecordedTensor {
    /// Its key, or the path of its file within the folder, without the extension.
    std::string name;
    /// Of a headerless file: its bytes, as uint8.
    Tensor tensor;
    bool isHeaderless = false;

    static auto fields(auto& self) { return std::tie(self.name, self.tensor, self.isHeaderless); }
};

struct Recording {
    /// In the order of the file, or of the files' names with their numbers counted.
    std::vector<RecordedTensor> tensors;
    /// What was left out, a sentence each.
    std::vector<std::string> notes;
    /// The user's word on some of the tensors: by their names, those of their values.
    std::map<std::string, std::string> partners;
};

/// Whether it is a folder, or a file that holds tensors and no graph.
bool isRecording(const std::filesystem::path& path);

/// `runner` picks one of those in a file of Polygraphy, from 0. A recording without any tensor is an Error.
Recording readRecording(const std::filesystem::path& path, std::size_t runner = 0,
                        Progress& progress = Progress::unwatched());

} // namespace graphloupe
