#pragma once

#include "core/ir/model.h"

#include <map>
#include <optional>

/// A printed method reads its module's attributes with `prim::GetAttr`, and the dump holds none of them.
namespace graphloupe {

/// By path from the root module, as in a `state_dict()`: `layer1.0.stride`.
using AttributeValues = std::map<std::string, Datum>;

/// The dump's constants that may be what this `prim::GetAttr` reads. Freezing names them `%self.layer1.0.stride`.
AttributeValues constantsForAttribute(const Model& model, const Node& reader);

/// Whether the attribute is a submodule or another object, which has attributes of its own.
bool isObjectAttribute(const std::string& path, const Type& declared, const AttributeValues& given);
/// Any other attribute. A tensor comes without its data, as a weight of that name that the dump left out. Nothing where
/// it cannot be known. Throws where what is given does not fit the type.
std::optional<Datum> attributeValue(const std::string& path, const Type& declared, const AttributeValues& given,
                                    const AttributeValues& constants);
[[noreturn]] void failForAttribute(const std::string& path, const Type& declared);

} // namespace graphloupe
