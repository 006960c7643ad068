#pragma once

#include "core/compare/back_end.h"

namespace graphloupe {

/// ONNX Runtime's levels of graph optimisation.
enum class OrtLevel : std::uint8_t { None, Basic, Extended, All };
/// The one that production runs at comes first.
inline constexpr std::array ortLevels{OrtLevel::All, OrtLevel::Extended, OrtLevel::Basic, OrtLevel::None};

/// The whole model in ONNX Runtime, as production runs it.
/// Without its `run`, which links the runtime and is the worker's to add.
BackEnd ortBackEnd(OrtLevel level);

} // namespace graphloupe
