#pragma once

#include "core/formats/byte_source.h"
#include "core/ir/datum.h"

#include <filesystem>

/// Files without a header: raw elements, tables and literals. They are known by their extensions, and get their dtype
/// and shape from the type that is expected.
namespace graphloupe {

/// With its dot.
std::string lowerCaseExtension(const std::filesystem::path& path);

/// `.bin` and `.raw`. Such a file may have a header after all.
bool isNamedAsRaw(const std::filesystem::path& path);
/// `.csv`, `.tsv`, `.txt` and `.json`.
bool isNamedAsText(const std::filesystem::path& path);

/// Little-endian and row-major. The elements stay in the file.
Tensor readRawTensor(const ByteSource& source, const Type& expected);

/// One value without a name, or those of a JSON object or a printed dict. With `only`, just the entry of that name,
/// where there is one, since `expected` is not that of the others.
std::vector<NamedDatum> readTextTensors(const ByteSource& source, const Type& expected, std::string_view only = {});

/// Rows of numbers or strings, as `numpy.savetxt`, pandas and spreadsheets write them. The result has rank 2.
Tensor parseTable(std::string_view text, const Type& expected);

/// The sizes that `count` elements have as the expected tensor. Throws an Error where none or several fit.
Sizes sizesForElements(std::int64_t count, const Type& expected);

/// For `--inputs`: the file's values by name. Nothing where it is one value that can only be read for a known type.
std::optional<std::vector<NamedDatum>> listTensorFile(const std::filesystem::path& path);
/// The choice that readTensorValue makes among the values of a file.
Datum pickTensorValue(std::span<const NamedDatum> values, std::string_view name, const std::filesystem::path& path);

} // namespace graphloupe
