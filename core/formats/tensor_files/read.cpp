#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/formats/mindspore/mindir.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/elements.h"

#include <algorithm>

namespace graphloupe {
namespace {

std::vector<NamedDatum> readByContent(const std::shared_ptr<const SourceFile>& file, const Type& expected) {
    const Bytes start = file->read(0, std::min<std::uint64_t>(file->size(), 16));
    if (start.view().starts_with(npyMagic)) {
        return {{"", Datum::ofTensor(parseNpy(file->read(0, file->size())))}};
    }
    if (start.view().starts_with("PK\3\4") || start.view().starts_with("PK\5\6")) {
        return readNpz(file->path());
    }
    if (isSafetensors(start.view(), file->size())) {
        return readSafetensors(file);
    }
    if (mindspore::isCheckpoint({file})) {
        return mindspore::readCheckpoint({file});
    }
    if (file->size() <= INT32_MAX) {
        if (auto value = parseValueProto(file->read(0, file->size()).view(), expected, file->path().parent_path())) {
            return {*value};
        }
    }
    fail("{}", file->size() == 0 ? "the file is empty" : "it is no .npy, .npz, .safetensors, .ckpt or ONNX .pb file");
}

} // namespace

std::vector<NamedDatum> readTensorFile(const std::filesystem::path& path, const Type& expected) {
    const auto file = SourceFile::open(path);
    try {
        return readByContent(file, expected);
    } catch (const Error& error) {
        fail("cannot read {}: {}", path.string(), error.what());
    } catch (const std::bad_alloc&) {
        fail("cannot read {}: its contents do not fit in memory", path.string());
    }
}

Datum narrowedTo(const Type& declared, const Datum& value) {
    const auto numpyLacks = [](DType dtype) { return dtype >= DType::BFloat16; };
    const bool widened =
        value.isTensor() && declared.isTensor() && numpyLacks(declared.dtype) && !numpyLacks(value.tensor().dtype);
    return widened ? Datum::ofTensor(castTensor(value.tensor(), declared.dtype)) : value;
}

Datum readTensorValue(const std::filesystem::path& path, std::string_view name, const Type& expected) {
    const std::vector<NamedDatum> values = readTensorFile(path, expected);
    const auto find = [&](std::string_view wanted) { return std::ranges::find(values, wanted, &NamedDatum::name); };
    if (const auto named = find(name); named != values.end()) {
        return named->value;
    }
    std::vector<Datum> items;
    for (auto item = values.end(); (item = find(fmt::format("{}.{}", name, items.size()))) != values.end();) {
        items.push_back(item->value);
    }
    if (!items.empty()) {
        return Datum::ofList(std::move(items));
    }
    if (values.size() != 1) {
        fail("{} holds {} values, and none is called '{}'", path.string(), values.size(), printable(name));
    }
    return values[0].value;
}

} // namespace graphloupe
