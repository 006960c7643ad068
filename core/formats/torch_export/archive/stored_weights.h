#pragma once

#include "core/formats/tensor_files/strided.h"
#include "core/formats/torch_archive/weight_layout.h"
#include "core/formats/torch_export/archive/package.h"
#include "core/formats/torch_export/archive/schema.h"
#include "core/formats/torch_export/signature.h"

namespace graphloupe::fx {

/// An archive keeps a program's `state_dict()` apart from its other tensors.
struct WeightFolder {
    std::string_view name;
    std::string_view recordPrefix;
    std::string_view oldRecord;

    std::string path(std::string_view record) const { return fmt::format("data/{}/{}", name, record); }
    std::string configPath(std::string_view program) const {
        return path(fmt::format("{}_{}_config.json", program, name));
    }
    /// Of the one pickle that held them all in PyTorch 2.8.
    std::string picklePath(std::string_view program) const { return path(fmt::format("{}.pt", program)); }
};

inline constexpr std::array<WeightFolder, 2> weightFolders{
    {{"weights", "weight_", "serialized_state_dict"}, {"constants", "tensor_", "serialized_constants"}}};

const WeightFolder& folderOf(InputKind kind);

struct StoredWeight {
    const WeightFolder* folder = nullptr;
    Datum datum;
    /// Its entry in the folder's list, as JSON. Empty for one that is in a pickle of them all.
    std::string entry;
    /// Where its elements lie as they are: the record, and how in it. Otherwise empty.
    std::string record;
    TensorLayout layout;
};

/// By target. A weight whose data cannot be read is missing, with the reason.
using StoredWeights = std::map<std::string, StoredWeight>;
StoredWeights readStoredWeights(const Package& package, const std::string& program);

/// Notes on the model's weights what the program can tell of their memory: strides, and storage that they share.
void noteWeightMemory(Model& model, const Package& package, const StoredWeights& weights);

Sizes rowMajorStrides(const Sizes& sizes);

} // namespace graphloupe::fx
