#pragma once

#include "core/analysis/schema.h"

#include <QString>

/// Between what people type into a field and the model's data. What cannot be read is an Error that says why.
namespace graphloupe {

/// The type that an attribute's text is read as: the schema's, or else that of what it holds.
Type attributeType(const AttributeSchema* schema, const Datum* current);
/// Whether the datum is small and plain enough for a field.
bool fitsInField(const Datum& datum);

/// Strings have no quotes, and float32 numbers no more digits than they need.
QString fieldText(const Datum& datum);
/// The brackets around a list may be left out.
Datum parseField(const QString& text, const Type& wanted);

/// `batch, 3, ?`; `[]` for a scalar; nothing for an unknown rank.
QString shapeFieldText(const std::optional<Shape>& shape);
std::optional<Shape> parseShapeField(const QString& text);

} // namespace graphloupe
