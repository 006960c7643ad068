#include "core/ir/operator_schema.h"

#include <algorithm>

namespace graphloupe {
namespace {

const PortSchema* portAt(const std::vector<PortSchema>& ports, std::size_t slot) {
    if (slot < ports.size()) {
        return &ports[slot];
    }
    return !ports.empty() && ports.back().arity == PortSchema::Arity::Variadic ? &ports.back() : nullptr;
}

} // namespace

const PortSchema* OperatorSchema::input(std::size_t slot) const {
    return portAt(inputs, slot);
}

const PortSchema* OperatorSchema::output(std::size_t slot) const {
    return portAt(outputs, slot);
}

const AttributeSchema* OperatorSchema::attribute(std::string_view name) const {
    const auto found = std::ranges::find(attributes, name, &AttributeSchema::name);
    return found == attributes.end() ? nullptr : &*found;
}

} // namespace graphloupe
