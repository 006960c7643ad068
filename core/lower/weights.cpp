#include "core/lower/weights.h"

#include "core/base/text.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

namespace graphloupe {
namespace {

bool lacksData(const Datum& datum) {
    return datum.isTensor() ? datum.tensor().isMissing()
                            : datum.hasItems() && std::ranges::any_of(datum.items(), lacksData);
}

/// Null unless the value is in use and a tensor of it has no data.
const Datum* incompleteConstant(const Model& model, ValueId id) {
    if (!model.contains(id) || model[id].uses.empty()) {
        return nullptr;
    }
    const Datum* stored = model[id].constant ? &*model[id].constant : constantOf(model, id);
    return stored && lacksData(*stored) ? stored : nullptr;
}

void store(Model& model, ValueId id, Datum data) {
    if (const NodeId producer = model[id].producer) {
        model.edit(producer).setAttribute("value", std::move(data));
    } else {
        model.edit(id).constant = std::move(data);
    }
}

} // namespace

Model withAllWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& madeUp) {
    Model model = source;
    source.dialect().exposeWeights(model, setup.weights);
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (const Datum* stored = incompleteConstant(model, id)) {
            bool isMadeUp = false;
            const std::string name = weightName(model, id, setup);
            store(model, id, completeWeight(*stored, name, setup, isMadeUp));
            if (isMadeUp) {
                madeUp.push_back(name.empty() ? fmt::format("a constant on line {}", model[id].span.line)
                                              : printable(name));
            }
        }
    }
    return model;
}

Model withGivenWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& taken) {
    Model model = source;
    for (ValueId id{0}; id.index < source.valueLimit(); ++id.index) {
        const Datum* stored = incompleteConstant(source, id);
        const std::string name = stored ? weightName(source, id, setup) : "";
        if (stored && stored->isTensor() && setup.weights.contains(name)) {
            bool isMadeUp = false;
            store(model, id, completeWeight(*stored, name, setup, isMadeUp));
            taken.push_back(name);
        }
    }
    return model;
}

} // namespace graphloupe
