#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/paste/scanner.h"
#include "core/formats/tensor_files/checkpoints.h"
#include "core/formats/tensor_files/large_arrays.h"
#include "core/formats/tensor_files/plain_files.h"
#include "core/formats/tensor_files/polygraphy.h"
#include "core/formats/tensor_files/readers.h"
#include "core/formats/tensor_files/torch_save.h"
#include "core/formats/tensor_files/weight_file.h"
#include "core/formats/zip_directory.h"
#include "core/ir/elements.h"

#include <algorithm>

namespace graphloupe {
namespace {

using OpenFile = std::shared_ptr<const SourceFile>;

/// Any format but `torch.save`'s, which may hold more than a list of values, and `.pb`, which has no signature.
std::optional<WeightFile> readFlatFile(const OpenFile& file, Progress& progress) {
    const Bytes start = file->read(0, std::min<std::uint64_t>(file->size(), 16));
    if (start.view().starts_with(npyMagic)) {
        const std::optional<Tensor> large = largeNpy(ByteSource{file});
        const Tensor array = large ? *large : parseNpy(file->read(0, file->size()));
        return WeightFile{"npy", "NumPy array", {{"", Datum::ofTensor(array)}}};
    }
    if (beginsLikeZip(start)) {
        return WeightFile{"npz", "NumPy archive", readNpz({file}, progress)};
    }
    if (isSafetensors(start.view(), file->size())) {
        return WeightFile{"safetensors", "Safetensors file", readSafetensors(file)};
    }
    if (mindspore::isCheckpoint({file})) {
        return WeightFile{"mindspore-checkpoint", "MindSpore checkpoint", mindspore::readCheckpoint({file})};
    }
    return std::nullopt;
}

std::vector<NamedDatum> readByContent(const OpenFile& file, const Type& expected) {
    if (isTorchSave(ByteSource{file})) {
        const Datum saved = readTorchSave(ByteSource{file});
        const bool isWantedWhole = expected.kind == Type::Kind::Dict;
        return (isWantedWhole ? std::nullopt : namedItemsOf(saved)).value_or(std::vector<NamedDatum>{{"", saved}});
    }
    if (std::optional<WeightFile> flat = readFlatFile(file, Progress::unwatched())) {
        return std::move(flat->entries);
    }
    if (isPolygraphyFile({file})) {
        return readPolygraphyFile({file}).front().firstIteration;
    }
    if (auto large = expected.isTensor() || !expected.isKnown() ? largeTensorProto(file) : std::nullopt) {
        return {*large};
    }
    if (file->size() <= INT32_MAX) {
        if (auto value = parseValueProto(file->read(0, file->size()).view(), expected, file->path().parent_path())) {
            return {*value};
        }
    }
    fail("{}", file->size() == 0 ? "the file is empty"
                                 : "it is no .npy, .npz, .safetensors, .ckpt or ONNX .pb file, nor one of torch.save; "
                                   "a file without a header must end in .bin, .raw, .csv, .txt or .json");
}

bool hasSureSignature(const OpenFile& file) {
    const ByteSource source{file};
    return source.read(0, npyMagic.size()).view() == npyMagic || beginsLikeZip(source) || isTorchSave(source) ||
           isPolygraphyFile(source);
}

/// For a file that is named as one without a header, and may have one after all. Raw numbers can begin like the
/// formats that have no sure signature, so those must read to the end.
std::optional<std::vector<NamedDatum>> readDespiteName(const OpenFile& file, const Type& expected) {
    const std::optional<Sizes> sizes = expected.fixedSizes();
    if (isNamedAsRaw(file->path()) && sizes && byteCount(expected.dtype, elementCount(*sizes)) == file->size()) {
        return std::nullopt;
    }
    if (hasSureSignature(file)) {
        return readByContent(file, expected);
    }
    try {
        std::vector<NamedDatum> values = readByContent(file, expected);
        const auto holdsElements = [](const NamedDatum& each) {
            return each.value.hasItems() || (each.value.isTensor() && each.value.tensor().elementCount() > 0);
        };
        return std::ranges::any_of(values, holdsElements) ? std::optional(std::move(values)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// `only` is as for readTextTensors.
std::vector<NamedDatum> readByNameOrContent(const OpenFile& file, const Type& expected, std::string_view only = {}) {
    const bool isRaw = isNamedAsRaw(file->path());
    if (file->size() == 0 || (!isRaw && !isNamedAsText(file->path()))) {
        return readByContent(file, expected);
    }
    if (std::optional<std::vector<NamedDatum>> values = readDespiteName(file, expected)) {
        return *std::move(values);
    }
    return isRaw ? std::vector<NamedDatum>{{"", Datum::ofTensor(readRawTensor({file}, expected))}}
                 : readTextTensors({file}, expected, only);
}

/// Errors get the file's name.
auto readOpened(const std::filesystem::path& path, const auto& read) {
    const OpenFile file = SourceFile::open(path);
    try {
        return read(file);
    } catch (const Error& error) {
        fail("cannot read {}: {}", path.string(), error.what());
    } catch (const std::bad_alloc&) {
        fail("cannot read {}: its contents do not fit in memory", path.string());
    }
}

bool holdsOnlyArrays(const ZipDirectory& archive) {
    return std::ranges::all_of(archive.entries(), [](const auto& entry) { return entry.name.ends_with(".npy"); });
}

} // namespace

std::vector<NamedDatum> readTensorFile(const std::filesystem::path& path, const Type& expected) {
    return readOpened(path, [&](const OpenFile& file) { return readByNameOrContent(file, expected); });
}

std::optional<std::vector<NamedDatum>> listTensorFile(const std::filesystem::path& path) {
    return readOpened(path, [&](const OpenFile& file) -> std::optional<std::vector<NamedDatum>> {
        const bool holdsNames = trimmed(decodeText(ByteSource{file}.read(0, 256).view())).starts_with('{');
        if (!isNamedAsRaw(path) && (!isNamedAsText(path) || holdsNames)) {
            return readByNameOrContent(file, {});
        }
        return readDespiteName(file, {});
    });
}

std::vector<NamedDatum> readWeights(const std::filesystem::path& path) {
    const std::string name = path.filename().string();
    std::error_code unreadable;
    const std::size_t colon = std::filesystem::exists(path, unreadable) ? name.npos : name.rfind(':');
    const std::string key = colon == name.npos ? "" : name.substr(colon + 1);
    return readOpened(key.empty() ? path : path.parent_path() / name.substr(0, colon), [&](const OpenFile& file) {
        if (isTorchSave(ByteSource{file})) {
            return stateDictOf(readTorchSave(ByteSource{file}), key);
        }
        if (!key.empty()) {
            fail("only a checkpoint of torch.save has parts such as '{}'", printable(key));
        }
        return readByContent(file, {});
    });
}

std::optional<WeightFile> readWeightFile(const std::filesystem::path& path, Progress& progress) {
    return readOpened(path, [&](const OpenFile& file) -> std::optional<WeightFile> {
        const ByteRange bytes = ByteSource{file};
        if (isTorchSave(bytes)) {
            return WeightFile{"torch-save", "PyTorch checkpoint", leavesOf(readTorchSave(bytes))};
        }
        return beginsLikeZip(bytes) && !holdsOnlyArrays(ZipDirectory(bytes)) ? std::nullopt
                                                                             : readFlatFile(file, progress);
    });
}

Datum narrowedTo(const Type& declared, const Datum& value) {
    const auto numpyLacks = [](DType dtype) { return dtype >= DType::BFloat16; };
    const bool widened =
        value.isTensor() && declared.isTensor() && numpyLacks(declared.dtype) && !numpyLacks(value.tensor().dtype);
    return widened ? Datum::ofTensor(castTensor(value.tensor(), declared.dtype)) : value;
}

Datum readTensorValue(const std::filesystem::path& path, std::string_view name, const Type& expected) {
    const auto read = [&](const OpenFile& file) { return readByNameOrContent(file, expected, name); };
    return pickTensorValue(readOpened(path, read), name, path);
}

Datum pickTensorValue(std::span<const NamedDatum> values, std::string_view name, const std::filesystem::path& path) {
    const auto usable = [&](const Datum& value) {
        if (value.isTensor() && value.tensor().isMissing() && value.tensor().dtype == DType::Unknown) {
            fail("cannot read {}: {}", path.string(), std::get<MissingData>(value.tensor().storage).reason);
        }
        return value;
    };
    const auto find = [&](std::string_view wanted) { return std::ranges::find(values, wanted, &NamedDatum::name); };
    if (const auto named = find(name); named != values.end()) {
        return usable(named->value);
    }
    std::vector<Datum> items;
    for (auto item = values.end(); (item = find(fmt::format("{}.{}", name, items.size()))) != values.end();) {
        items.push_back(usable(item->value));
    }
    if (!items.empty()) {
        return Datum::ofList(std::move(items));
    }
    if (values.size() != 1) {
        fail("{} holds {} values, and none is called '{}'", path.string(), values.size(), printable(name));
    }
    return usable(values[0].value);
}

} // namespace graphloupe
