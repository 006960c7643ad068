#include "core/ir/type.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

std::string joinDims(const Shape& shape, std::string_view separator) {
    std::vector<std::string> dims;
    for (const Dim& dim : shape) {
        dims.push_back(dim.isFixed() ? std::to_string(dim.size) : dim.symbol.empty() ? "?" : dim.symbol);
    }
    return fmt::to_string(fmt::join(dims, separator));
}

std::string tensorText(const Type& type) {
    const std::string dtype = type.dtype == DType::Unknown ? "tensor" : dtypeName(type.dtype);
    return type.shape ? fmt::format("{}[{}]", dtype, joinDims(*type.shape, ",")) : dtype;
}

std::string containerText(std::string_view name, const Type& type) {
    std::vector<std::string> items;
    for (const Type& item : type.items) {
        items.push_back(typeText(item));
    }
    return fmt::format("{}<{}>", name, fmt::join(items, ", "));
}

} // namespace

Type Type::of(Kind kind, std::vector<Type> items) {
    return {.kind = kind, .items = std::move(items)};
}

Type Type::tensor(DType dtype, std::optional<Shape> shape) {
    return {.kind = Kind::Tensor, .dtype = dtype, .shape = std::move(shape)};
}

Type Type::tensorOfSizes(DType dtype, std::span<const std::int64_t> sizes) {
    Shape shape;
    shape.reserve(sizes.size());
    for (const std::int64_t size : sizes) {
        shape.push_back({.size = size < 0 ? -1 : size});
    }
    return tensor(dtype, std::move(shape));
}

std::optional<Sizes> Type::fixedSizes() const {
    if (!shape) {
        return std::nullopt;
    }
    Sizes sizes;
    for (const Dim& dim : *shape) {
        if (!dim.isFixed()) {
            return std::nullopt;
        }
        sizes.push_back(dim.size);
    }
    return sizes;
}

bool Type::operator==(const Type& other) const {
    return kind == other.kind && dtype == other.dtype && shape == other.shape && items == other.items &&
           (kind != Kind::Other || spelling == other.spelling);
}

std::string shapeText(const Shape& shape) {
    return shape.empty() ? "scalar" : joinDims(shape, "×");
}

std::string sizesText(std::span<const std::int64_t> sizes) {
    return sizes.empty() ? "scalar" : fmt::to_string(fmt::join(sizes, "×"));
}

std::string typeText(const Type& type) {
    switch (type.kind) {
    case Type::Kind::Tensor: return tensorText(type);
    case Type::Kind::SparseTensor: return "sparse " + tensorText(type);
    case Type::Kind::List: return containerText("list", type);
    case Type::Kind::Tuple: return containerText("tuple", type);
    case Type::Kind::Dict: return containerText("dict", type);
    case Type::Kind::Optional: return containerText("optional", type);
    case Type::Kind::Int: return "int";
    case Type::Kind::Float: return "float";
    case Type::Kind::Bool: return "bool";
    case Type::Kind::String: return "string";
    case Type::Kind::None: return "none";
    case Type::Kind::Function: return "function";
    case Type::Kind::Other: return type.spelling;
    case Type::Kind::Unknown: break;
    }
    return "?";
}

} // namespace graphloupe
