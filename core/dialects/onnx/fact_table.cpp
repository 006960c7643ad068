#include "core/dialects/onnx/fact_table.h"

#include <algorithm>

namespace graphloupe::inference {
namespace {

/// Where types seldom repeat, remembering them all would cost more than it saves.
constexpr std::size_t mostRemembered = 4096;

bool isOnlyType(const Facts& facts) {
    return !facts.contents && !facts.constant && !facts.omitted;
}

} // namespace

std::shared_ptr<const Facts> FactTable::shared(const Type& type) {
    const std::uint32_t index = types_.indexOf(type);
    if (index == shared_.size()) {
        shared_.push_back(std::make_shared<const Facts>(Facts{type}));
    }
    return shared_[index];
}

void FactTable::set(ValueId value, Facts facts) {
    facts_[value.index] = isOnlyType(facts) ? shared(facts.type) : std::make_shared<const Facts>(std::move(facts));
}

std::vector<Facts> FactTable::resultsOf(const NodeView& view, const std::function<std::vector<Facts>()>& infer) {
    const Node& node = view.node;
    const auto isShared = [](const Facts* input) { return !input || isOnlyType(*input); };
    if (!node.attributes.empty() || !std::ranges::all_of(view.inputs, isShared)) {
        return infer();
    }
    const std::size_t outputs = node.outputs.size();
    const auto question = std::tie(view.inputs, outputs, view.opset, node.op, node.domain);
    if (const auto found = results_.find(question); found != results_.end()) {
        return found->second;
    }
    std::vector<Facts> results = infer();
    if (results_.size() == mostRemembered) {
        results_.clear();
    }
    results_.emplace(question, results);
    return results;
}

} // namespace graphloupe::inference
