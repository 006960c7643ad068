#include "core/analysis/number_rules.h"

#include "core/ir/dialect.h"

namespace graphloupe {

ValueId recodedFrom(const Model& model, ValueId value) {
    if (!value || !model[value].producer) {
        return {};
    }
    const Node& node = model[model[value].producer];
    if (node.callee || node.inputs.empty() || node.outputs[0] != value) {
        return {};
    }
    const NumberRules* rules = model.dialect().numberRules();
    return rules ? rules->recodedBy(model, node) : ValueId();
}

std::vector<NumberForm> numberForms(const Model& model) {
    const NumberRules* rules = model.dialect().numberRules();
    return rules ? rules->formsOf(model) : std::vector<NumberForm>(model.valueLimit());
}

} // namespace graphloupe
