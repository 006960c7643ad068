#include "core/formats/mindspore/losses.h"

#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/lookup.h"

#include <fmt/format.h>

#include <ranges>

namespace graphloupe::mindspore {

std::vector<std::string> commonLosses(const Model& model, const std::function<bool(const Attribute&)>& survives) {
    std::vector<std::string> changed;
    std::vector<std::string> withSeveralResults;
    const auto isLost = [&](const Attribute& constant) {
        return !constant.value.isTensor() && !constant.value.is(Datum::Kind::Graph) && !survives(constant);
    };
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model[graph].nodes) {
            const auto isLostOperand = [&](ValueId input) {
                return input && model[input].constant &&
                       isLost({"value", *model[input].constant, {}, model[input].residue});
            };
            if (std::ranges::any_of(model[id].attributes, isLost) ||
                std::ranges::any_of(model[id].inputs, isLostOperand)) {
                changed.push_back(nodeLabel(model, id));
            }
            if (model[id].outputs.size() > 1) {
                withSeveralResults.push_back(nodeLabel(model, id));
            }
        }
    }
    std::vector<std::string> ofForeignDType;
    forEachTensor(model, [&](const Tensor& tensor, NodeId node, ValueId value) {
        if (!tensor.isMissing() && nameOfDType(tensor.dtype).empty()) {
            ofForeignDType.push_back(value ? model[value].name : node ? nodeLabel(model, node) : "");
        }
    });
    std::vector<std::string> losses;
    if (!changed.empty()) {
        losses.push_back(fmt::format("A constant of {} cannot be written exactly.", someOf(changed)));
    }
    if (!withSeveralResults.empty()) {
        losses.push_back(fmt::format("A MindSpore node has one result, so all but the first of {} are lost.",
                                     someOf(withSeveralResults)));
    }
    if (!ofForeignDType.empty()) {
        losses.push_back(
            fmt::format("MindSpore lacks the dtype of {}, whose elements are lost.", someOf(ofForeignDType)));
    }
    return losses;
}

std::string someOf(const std::vector<std::string>& names) {
    constexpr std::size_t shown = 3;
    std::string text;
    for (const std::string& name : names | std::views::take(shown)) {
        text += fmt::format("{}'{}'", text.empty() ? "" : ", ", printable(name));
    }
    return names.size() > shown ? fmt::format("{} and {} more", text, names.size() - shown) : text;
}

} // namespace graphloupe::mindspore
