#pragma once

#include "core/base/progress.h"
#include "core/ir/datum.h"
#include "core/ir/elements.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Files that hold values and no graph. Reading goes by content. A write replaces its file atomically.
namespace graphloupe {

/// All that a .npy, .npz, .safetensors, MindSpore .ckpt, ONNX .pb or `torch.save` file holds, in the file's order. The
/// bytes of a .pb do not tell a tensor from a sequence, map or optional, so `expected` does; where it is unknown, a
/// tensor is assumed. A saved dict gives its items, unless a dict is expected.
std::vector<NamedDatum> readTensorFile(const std::filesystem::path& path, const Type& expected = {});
/// The same, but of a training checkpoint only the model's state dict. `FILE:KEY` chooses among several.
std::vector<NamedDatum> readWeights(const std::filesystem::path& path);
/// The file's only value, or else the one called `name`, or else the list of `name.0`, `name.1` and so on.
Datum readTensorValue(const std::filesystem::path& path, std::string_view name = {}, const Type& expected = {});

/// Undoes the widening that a NumPy file needs for a dtype that NumPy lacks.
Datum narrowedTo(const Type& declared, const Datum& value);

/// Dtypes that NumPy lacks are widened exactly, here and in .npz.
void writeNpy(const std::filesystem::path& path, const Tensor& tensor, Progress& progress = Progress::unwatched());
/// An ONNX TensorProto, SequenceProto, MapProto or OptionalProto. Only `declared` can tell that it is an optional.
void writeValueProto(const std::filesystem::path& path, const std::string& name, const Datum& value,
                     const Type& declared = {});
/// What that file would hold.
std::string valueProtoBytes(const std::string& name, const Datum& value, const Type& declared = {});
/// A line for each row of the last axis.
void writeCsv(const std::filesystem::path& path, const Tensor& tensor, Progress& progress = Progress::unwatched());
/// As .npy, .npz, .pb or .csv, by the path's extension.
void writeTensorFile(const std::filesystem::path& path, const std::string& name, const Datum& value,
                     Progress& progress = Progress::unwatched());

/// Keeps no value in memory. Nothing appears at the path until `finish`.
class NpzWriter {
public:
    explicit NpzWriter(const std::filesystem::path& path);
    ~NpzWriter();

    /// A number becomes an array of rank 0, and a container's items `name.0`, `name.1` or `name.key`. What holds no
    /// elements, such as None, adds nothing. A name that repeats gets `#2`, `#3`.
    void add(const std::string& name, const Datum& value, Progress& progress = Progress::unwatched());
    void finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace graphloupe
