#include "core/backends/ort/ort.h"

#include "core/dialects/onnx/dialect.h"

namespace graphloupe {

BackEnd ortBackEnd() {
    return {.name = "ort", .title = "ONNX Runtime", .takes = [](const Model& model) {
                return &model.dialect() == &onnxDialect() && model.entry == onnxDialect().mainGraph(model);
            }};
}

} // namespace graphloupe
