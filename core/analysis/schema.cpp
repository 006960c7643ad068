#include "core/analysis/schema.h"

#include "core/ir/dialect.h"

namespace graphloupe {

const OperatorSchema* schemaOf(const Model& model, NodeId node) {
    return model.dialect().schemaOf(model, node);
}

} // namespace graphloupe
