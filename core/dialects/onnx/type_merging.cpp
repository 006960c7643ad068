#include "core/dialects/onnx/type_merging.h"

#include "core/dialects/onnx/symbolic.h"

#include <algorithm>
#include <functional>

namespace graphloupe::inference {

bool contradict(const Type& a, const Type& b) {
    if (!a.isKnown() || !b.isKnown()) {
        return false;
    }
    const auto dimsAgree = [](const Dim& x, const Dim& y) { return !x.isFixed() || !y.isFixed() || x.size == y.size; };
    // A sparse initializer is used as a dense tensor, however it is declared.
    const auto kindOf = [](const Type& type) {
        return type.kind == Type::Kind::SparseTensor ? Type::Kind::Tensor : type.kind;
    };
    return kindOf(a) != kindOf(b) || (a.dtype != b.dtype && a.dtype != DType::Unknown && b.dtype != DType::Unknown) ||
           (a.shape && b.shape && !std::ranges::equal(*a.shape, *b.shape, dimsAgree)) ||
           !std::ranges::equal(a.items, b.items, std::not_fn(contradict));
}

void complete(Type& type, const Type& other) {
    if (!type.isKnown()) {
        type = other;
    }
    if (type.kind != other.kind) {
        return;
    }
    type.dtype = type.dtype == DType::Unknown ? other.dtype : type.dtype;
    if (!type.shape) {
        type.shape = other.shape;
    }
    for (std::size_t i = 0; other.shape && type.shape->size() == other.shape->size() && i < type.shape->size(); ++i) {
        Dim& dim = (*type.shape)[i];
        if (dim == Dim() || (!DimSymbols::isTelling(dim) && DimSymbols::isTelling((*other.shape)[i]))) {
            dim = (*other.shape)[i];
        }
    }
    for (std::size_t i = 0; i < std::min(type.items.size(), other.items.size()); ++i) {
        complete(type.items[i], other.items[i]);
    }
}

void generalise(Type& type, const Type& other) {
    if (type.kind != other.kind || type.items.size() != other.items.size()) {
        type = {};
        return;
    }
    type.dtype = type.dtype == other.dtype ? type.dtype : DType::Unknown;
    if (type.shape && other.shape && type.shape->size() == other.shape->size()) {
        std::ranges::transform(*type.shape, *other.shape, type.shape->begin(),
                               [](const Dim& a, const Dim& b) { return a == b ? a : Dim(); });
    } else {
        type.shape.reset();
    }
    for (std::size_t i = 0; i < type.items.size(); ++i) {
        generalise(type.items[i], other.items[i]);
    }
}

Type withoutSizes(Type type) {
    if (type.shape) {
        type.shape = Shape(type.shape->size());
    }
    std::ranges::transform(type.items, type.items.begin(), withoutSizes);
    return type;
}

void dropPlaceholders(Type& type) {
    if (type.shape) {
        std::ranges::replace_if(*type.shape, std::not_fn(DimSymbols::isTelling), Dim());
    }
    std::ranges::for_each(type.items, dropPlaceholders);
}

} // namespace graphloupe::inference
