#include "core/backends/ort/ort.h"

#include "core/backends/ort/optimizers.h"
#include "core/dialects/onnx/dialect.h"

namespace graphloupe {

BackEnd ortBackEnd(OrtLevel level) {
    constexpr std::array<std::string_view, 4> names{"ort:none", "ort:basic", "ort:extended", "ort"};
    constexpr std::array titles{"ONNX Runtime Without Optimisations", "ONNX Runtime with Basic Optimisations",
                                "ONNX Runtime with Extended Optimisations", "ONNX Runtime"};
    const auto index = static_cast<std::size_t>(level);
    return {.name = names.at(index),
            .title = titles.at(index),
            .takes =
                [](const Model& model) {
                    return &model.dialect() == &onnxDialect() && model.entry == onnxDialect().mainGraph(model);
                },
            .givesOnlyOutputs = true,
            .isLowerLevel = level != OrtLevel::All,
            .lowerLevels = {names.begin(), names.begin() + index},
            .optimizers = ortOptimizers(level)};
}

} // namespace graphloupe
