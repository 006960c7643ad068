#include "core/workflows/wrapper_names.h"

#include "core/base/text.h"
#include "core/run/inputs.h"

namespace graphloupe {
namespace {

/// In the name of a weight, or in a node that reads the wrapped module from the model.
bool hasWrapper(const Model& model, const std::string& wrapper) {
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (model.contains(id) && model[id].role != Value::Role::Result) {
            const std::string name = sourceName(model, id);
            if (name.starts_with(wrapper + '.') || name.starts_with("self." + wrapper + '.')) {
                return true;
            }
        }
    }
    const Datum name = Datum::ofString(wrapper);
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (model.contains(id) && std::ranges::count(model[id].attributes, name, &Attribute::value) > 0) {
            return true;
        }
    }
    return false;
}

} // namespace

void dropWrapperNames(std::vector<NamedDatum>& weights, const Model& model) {
    constexpr int mostWrappers = 4;
    for (int dropped = 0; dropped < mostWrappers && !weights.empty(); ++dropped) {
        const std::string wrapper = weights[0].name.substr(0, weights[0].name.find('.'));
        const auto isWrapped = [&](const NamedDatum& weight) { return weight.name.starts_with(wrapper + '.'); };
        if (!isAmong(wrapper, "module _orig_mod") || !std::ranges::all_of(weights, isWrapped) ||
            hasWrapper(model, wrapper)) {
            return;
        }
        for (NamedDatum& weight : weights) {
            weight.name.erase(0, wrapper.size() + 1);
        }
    }
}

} // namespace graphloupe
