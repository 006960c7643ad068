#pragma once

#include "core/ir/datum.h"

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

/// Data as JSON: what people type for an input, a weight or an attribute, and what edit scripts store.
namespace graphloupe {

/// `wanted` settles what the JSON leaves open. Numbers and nested lists become a tensor where it is a tensor type, of
/// its dtype or else of float32, int64, bool or string; `"nan"`, `"inf"` and `"-inf"` are numbers there. The shape is
/// that of the literal. With an unknown type they are scalars and lists. Objects spell out the rest, as datumToJson
/// writes them.
Datum datumFromJson(const nlohmann::json& json, const Type& wanted = {});
Datum parseLiteral(std::string_view text, const Type& wanted = {});

/// Reads back as the same datum, whatever type is wanted. Graphs cannot be written.
nlohmann::json datumToJson(const Datum& datum);
/// The plainest text that parseLiteral reads back as the same datum, given the datum's own type.
std::string literalText(const Datum& datum);

/// A whole number from 0. The library's own conversion would cut a fraction off, and is undefined for a huge one.
std::int64_t countFromJson(const nlohmann::json& json);
/// A number, or for NaN and the infinities the strings `nan`, `inf` and `-inf`.
nlohmann::json numberToJson(double number);
/// Numbers, symbols, and null for an unknown size. An unknown rank is null.
nlohmann::json shapeToJson(const std::optional<Shape>& shape);
std::optional<Shape> shapeFromJson(const nlohmann::json& json);
nlohmann::json typeToJson(const Type& type);
Type typeFromJson(const nlohmann::json& json);
DType dtypeFromJson(const nlohmann::json& json);

/// Throws an Error with line and column.
nlohmann::json parseJson(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD. An indent of -1 gives one line.
std::string jsonText(const nlohmann::json& json, int indent = 2);

} // namespace graphloupe
