#include "core/dialects/onnx/kernels/own/operands.h"

#include "core/base/error.h"
#include "core/dialects/onnx/schemas.h"

#include <algorithm>

namespace graphloupe::own {

const Tensor& Operands::operator[](std::size_t slot) const {
    if (!has(slot)) {
        fail("its input {} is missing", slot);
    }
    return inputs_[slot].datum.tensor();
}

std::int64_t Operands::scalar(std::size_t slot) const {
    if ((*this)[slot].elementCount() != 1) {
        fail("its input {} must be a single element, but has the shape {}", slot, sizesText((*this)[slot].sizes));
    }
    return toInts((*this)[slot])[0];
}

Sizes Operands::list(std::size_t slot, std::string_view attributeName) const {
    if (has(slot)) {
        return toInts((*this)[slot]);
    }
    const Datum given = attribute(attributeName);
    return given.isNone() ? Sizes() : given.asInts();
}

Datum Operands::attribute(std::string_view name) const {
    if (const Datum* given = node.attribute(name)) {
        return *given;
    }
    const OperatorSchema* schema = findSchema(node.op, node.domain, opset);
    return schema && schema->attribute(name) ? schema->attribute(name)->defaultValue : Datum();
}

std::int64_t Operands::integer(std::string_view name) const {
    const Datum value = attribute(name);
    return value.isNone() ? 0 : value.asInt();
}

double Operands::number(std::string_view name) const {
    const Datum value = attribute(name);
    return value.isNone() ? 0 : value.asFloat();
}

std::string Operands::text(std::string_view name) const {
    const Datum value = attribute(name);
    return value.isNone() ? "" : value.text();
}

std::string Operands::choice(std::string_view name, std::initializer_list<std::string_view> allowed) const {
    std::string given = text(name);
    if (!given.empty() && std::ranges::count(allowed, given) == 0) {
        fail("its {} cannot be '{}'", name, given);
    }
    return given.empty() ? std::string(*allowed.begin()) : given;
}

Sizes Operands::integers(std::string_view name, std::size_t length, std::int64_t absent) const {
    const Datum* given = node.attribute(name);
    Sizes items = given ? given->asInts() : Sizes(length, absent);
    if (items.size() != length) {
        fail("its {} must have {} items, but has {}", name, length, items.size());
    }
    return items;
}

} // namespace graphloupe::own
