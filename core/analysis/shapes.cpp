#include "core/analysis/shapes.h"

#include "core/ir/dialect.h"

namespace graphloupe {

InferredShapes inferShapes(const Model& model, Progress& progress) {
    InferredShapes shapes;
    if (conventionsOf(model).infersTypes && model.entry) {
        model.dialect().inferShapes(model, shapes, progress);
        return shapes;
    }
    shapes.types.reserve(model.valueLimit());
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const Value& value = model[id];
        shapes.types.push_back(!value.type.isKnown() && value.constant ? value.constant->type() : value.type);
    }
    return shapes;
}

} // namespace graphloupe
