#pragma once

#include "core/passes/opset/site.h"

#include <map>

namespace graphloupe::passes::opset {

/// The last opset whose changes the steps know. A later version of an operator is refused.
inline constexpr std::int64_t newestKnownOpset = 27;

using Adapter = void (*)(Site&);

/// Between one version of an operator and the one before it. Most versions need no step: they take more dtypes, or
/// have a new attribute or input that changes nothing by default, and the converter sees to those from the schemas.
struct Step {
    /// Null where the schemas say all.
    Adapter up = nullptr;
    Adapter down = nullptr;
};

struct StepTable {
    /// By the operator, and the opset that changed it.
    std::map<std::pair<std::string, std::int64_t>, Step> steps;
    /// For opsets that lack the operator. Each replaces the node.
    std::map<std::string, Adapter> decompositions;

    void add(std::initializer_list<const char*> operators, std::int64_t opset, Step step) {
        for (const char* op : operators) {
            steps.emplace(std::pair<std::string, std::int64_t>(op, opset), step);
        }
    }
};

void addEarlySteps(StepTable& table);
void addNumberSteps(StepTable& table);
void addSamplingSteps(StepTable& table);
void addShapeSteps(StepTable& table);
void addDecompositions(StepTable& table);

/// Replaces the node by the body that ONNX defines its operator with. False where it has none.
bool expandDefinition(Site& site);

/// For an attribute with a list of ints that became the input `slot`.
void moveToInput(Site& site, std::string_view name, std::size_t slot);
/// A GroupNormalization of any version, as an InstanceNormalization.
void spellOutGroupNormalization(Site& site);

} // namespace graphloupe::passes::opset
