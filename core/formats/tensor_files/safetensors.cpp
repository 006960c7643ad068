#include "core/base/error.h"
#include "core/base/source_file.h"
#include "core/base/text.h"
#include "core/formats/literal.h"
#include "core/formats/tensor_files/readers.h"
#include "core/ir/packed_bits.h"

#include <nlohmann/json.hpp>

#include <map>

namespace graphloupe {
namespace {

constexpr std::size_t lengthBytes = 8;

std::uint64_t headerLength(std::string_view start) {
    return readBits(reinterpret_cast<const std::byte*>(start.data()), 64, 0);
}

DType dtypeOf(const std::string& name) {
    static const std::map<std::string, DType> dtypes{{"BOOL", DType::Bool},
                                                     {"U8", DType::UInt8},
                                                     {"I8", DType::Int8},
                                                     {"U16", DType::UInt16},
                                                     {"I16", DType::Int16},
                                                     {"U32", DType::UInt32},
                                                     {"I32", DType::Int32},
                                                     {"U64", DType::UInt64},
                                                     {"I64", DType::Int64},
                                                     {"F16", DType::Float16},
                                                     {"BF16", DType::BFloat16},
                                                     {"F32", DType::Float32},
                                                     {"F64", DType::Float64},
                                                     {"C64", DType::Complex64},
                                                     {"F8_E4M3", DType::Float8E4M3FN},
                                                     {"F8_E5M2", DType::Float8E5M2},
                                                     {"F8_E8M0", DType::Float8E8M0},
                                                     {"F4", DType::Float4E2M1},
                                                     {"F8_E4M3FNUZ", DType::Float8E4M3FNUZ},
                                                     {"F8_E5M2FNUZ", DType::Float8E5M2FNUZ}};
    const auto found = dtypes.find(name);
    return found == dtypes.end() ? DType::Unknown : found->second;
}

} // namespace

bool isSafetensors(std::string_view start, std::uint64_t size) {
    return start.size() > lengthBytes && start[lengthBytes] == '{' && headerLength(start) <= size - lengthBytes;
}

std::vector<NamedDatum> readSafetensors(const std::shared_ptr<const SourceFile>& file) try {
    const std::uint64_t length = headerLength(file->read(0, lengthBytes).view());
    const std::uint64_t dataStart = lengthBytes + length;
    const auto header = parseJson(file->read(lengthBytes, length).view());
    std::multimap<std::uint64_t, NamedDatum> byOffset;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") {
            continue;
        }
        const std::uint64_t begin = countFromJson(entry.at("data_offsets").at(0));
        const std::uint64_t end = countFromJson(entry.at("data_offsets").at(1));
        Sizes sizes;
        std::ranges::transform(entry.at("shape").get_ref<const nlohmann::json::array_t&>(), std::back_inserter(sizes),
                               countFromJson);
        const std::string dtype = entry.at("dtype");
        Tensor tensor{dtypeOf(dtype), std::move(sizes), FileData{file, dataStart + begin, end - begin}};
        if (tensor.dtype == DType::Unknown) {
            // The other tensors of the file can still be used.
            tensor.storage = MissingData{fmt::format("the safetensors dtype '{}' is not supported", printable(dtype))};
        }
        if (begin > end || end > file->size() - dataStart ||
            (!tensor.isMissing() && end - begin != tensor.byteCount())) {
            fail("the data of '{}' is cut short or does not fit its shape", printable(name));
        }
        byOffset.emplace(begin, NamedDatum{name, Datum::ofTensor(tensor)});
    }
    const auto tensors = byOffset | std::views::values;
    return {tensors.begin(), tensors.end()};
} catch (const nlohmann::json::exception& error) {
    fail("the safetensors header is damaged: {}", printable(error.what()));
}

} // namespace graphloupe
