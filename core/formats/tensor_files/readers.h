#pragma once

#include "core/formats/byte_range.h"
#include "core/formats/tensor_files/tensor_files.h"

#include <functional>

/// The single formats, for use within this folder.
namespace graphloupe {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

Tensor parseNpy(const Bytes& bytes);
/// Without reading the elements. Nothing where they are not whole, or not stored as a Tensor has them.
std::optional<Tensor> npyInPlace(const ByteRange& npy);
/// `dtype` has its byte order in front, as in `<f4`.
Tensor numpyArray(std::string_view dtype, bool fortranOrder, const Sizes& sizes, const Bytes& elements);
/// Hands the file's bytes to `write`, piece by piece.
void streamNpy(const Tensor& tensor, const std::function<void(std::string_view)>& write, Progress& progress);

std::vector<NamedDatum> readNpz(const ByteSource& source, Progress& progress);

/// `start` is the first bytes of a file of `size`.
bool isSafetensors(std::string_view start, std::uint64_t size);
std::vector<NamedDatum> readSafetensors(const std::shared_ptr<const SourceFile>& file);

/// Nothing where the bytes are no such message. External data is looked for in `folder`.
std::optional<NamedDatum> parseValueProto(std::string_view bytes, const Type& expected,
                                          const std::filesystem::path& folder);

} // namespace graphloupe
