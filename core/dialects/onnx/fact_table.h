#pragma once

#include "core/analysis/shapes.h"
#include "core/dialects/onnx/node_view.h"

#include <functional>
#include <map>
#include <tuple>

namespace graphloupe::inference {

/// What is known of each value. Most values have only a type, and those of equal types share their Facts.
class FactTable {
public:
    explicit FactTable(std::uint32_t valueLimit) : facts_(valueLimit, shared({})) {}

    /// Good until the value is next set.
    const Facts& operator[](ValueId value) const { return *facts_[value.index]; }
    void set(ValueId value, Facts facts);

    /// An operator without attributes gives the same results whenever it meets the same types, so `infer` is called
    /// only the first time. The view's inputs must be those of this table.
    std::vector<Facts> resultsOf(const NodeView& view, const std::function<std::vector<Facts>()>& infer);

private:
    std::shared_ptr<const Facts> shared(const Type& type);

    DistinctTypes types_;
    /// By the index of their type.
    std::vector<std::shared_ptr<const Facts>> shared_;
    std::vector<std::shared_ptr<const Facts>> facts_;
    /// By inputs, count of outputs, opset, operator and domain.
    using Question = std::tuple<std::vector<const Facts*>, std::size_t, std::int64_t, std::string, std::string>;
    std::map<Question, std::vector<Facts>, std::less<>> results_;
};

} // namespace graphloupe::inference
