#include "core/formats/torch_export/enumerators.h"

#include <algorithm>

namespace graphloupe::fx {
namespace {

constexpr std::string_view moduleName = "torch.";

constexpr Enumerator enumerators[] = {
    {dtypeEnumeration, "torch.uint8", 0, 1, DType::UInt8, "u8"},
    {dtypeEnumeration, "torch.int8", 1, 2, DType::Int8, "i8"},
    {dtypeEnumeration, "torch.int16", 2, 3, DType::Int16, "i16"},
    {dtypeEnumeration, "torch.int32", 3, 4, DType::Int32, "i32"},
    {dtypeEnumeration, "torch.int64", 4, 5, DType::Int64, "i64"},
    {dtypeEnumeration, "torch.float16", 5, 6, DType::Float16, "f16"},
    {dtypeEnumeration, "torch.float32", 6, 7, DType::Float32, "f32"},
    {dtypeEnumeration, "torch.float64", 7, 8, DType::Float64, "f64"},
    {dtypeEnumeration, "torch.complex32", 8, 9, DType::Unknown, "c32"},
    {dtypeEnumeration, "torch.complex64", 9, 10, DType::Complex64, "c64"},
    {dtypeEnumeration, "torch.complex128", 10, 11, DType::Complex128, "c128"},
    {dtypeEnumeration, "torch.bool", 11, 12, DType::Bool, "b8"},
    {dtypeEnumeration, "torch.bfloat16", 15, 13, DType::BFloat16, "bf16"},
    {dtypeEnumeration, "torch.float8_e5m2", 23, 30, DType::Float8E5M2, "f8e5m2"},
    {dtypeEnumeration, "torch.float8_e4m3fn", 24, 29, DType::Float8E4M3FN, "f8e4m3fn"},
    {dtypeEnumeration, "torch.float8_e5m2fnuz", 25, 32, DType::Float8E5M2FNUZ, "f8e5m2fnuz"},
    {dtypeEnumeration, "torch.float8_e4m3fnuz", 26, 31, DType::Float8E4M3FNUZ, "f8e4m3fnuz"},
    {dtypeEnumeration, "torch.uint16", 27, 28, DType::UInt16, "u16"},
    {dtypeEnumeration, "torch.uint32", 28, 34, DType::UInt32, "u32"},
    {dtypeEnumeration, "torch.uint64", 29, 35, DType::UInt64, "u64"},
    {dtypeEnumeration, "torch.float8_e8m0fnu", 44, 33, DType::Float8E8M0, "f8e8m0fnu"},
    {"Layout", "torch.strided", 0, 7},
    {"Layout", "torch.sparse_coo", 1, 1},
    {"Layout", "torch.sparse_csr", 2, 2},
    {"Layout", "torch._mkldnn", 3, 6},
    {"Layout", "torch.sparse_csc", 4, 3},
    {"Layout", "torch.sparse_bsr", 5, 4},
    {"Layout", "torch.sparse_bsc", 6, 5},
    {"MemoryFormat", "torch.contiguous_format", 0, 1},
    {"MemoryFormat", "torch.preserve_format", 1, 4},
    {"MemoryFormat", "torch.channels_last", 2, 2},
    {"MemoryFormat", "torch.channels_last_3d", 3, 3},
};

constexpr std::pair<std::string_view, std::string_view> otherNames[] = {
    {"half", "float16"}, {"float", "float32"}, {"double", "float64"},
    {"short", "int16"},  {"int", "int32"},     {"long", "int64"},
};

const Enumerator* findEnumerator(const auto& matches) {
    const auto* found = std::ranges::find_if(enumerators, matches);
    return found == std::end(enumerators) ? nullptr : found;
}

} // namespace

const Enumerator* enumeratorNamed(std::string_view name) {
    name.remove_prefix(name.starts_with(moduleName) ? moduleName.size() : 0);
    for (const auto& [other, usual] : otherNames) {
        name = name == other ? usual : name;
    }
    return findEnumerator([&](const Enumerator& each) { return each.name.substr(moduleName.size()) == name; });
}

const Enumerator* enumeratorOfCode(std::string_view type, std::int64_t code) {
    return findEnumerator([&](const Enumerator& each) { return each.type == type && each.code == code; });
}

const Enumerator* enumeratorOfStoredCode(std::string_view type, std::int64_t storedCode) {
    return findEnumerator([&](const Enumerator& each) { return each.type == type && each.storedCode == storedCode; });
}

const Enumerator* enumeratorOf(DType dtype) {
    return findEnumerator([&](const Enumerator& each) { return dtype != DType::Unknown && each.dtype == dtype; });
}

const Enumerator* enumeratorAbbreviated(std::string_view abbreviation) {
    return findEnumerator(
        [&](const Enumerator& each) { return !abbreviation.empty() && each.abbreviation == abbreviation; });
}

std::optional<std::int64_t> enumeratorCode(const Datum& datum) {
    const Enumerator* enumerator = datum.is(Datum::Kind::Symbol) ? enumeratorNamed(datum.text()) : nullptr;
    return enumerator ? std::optional(enumerator->code) : std::nullopt;
}

} // namespace graphloupe::fx
