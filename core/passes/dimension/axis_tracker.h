#pragma once

#include "core/dialects/onnx/inference_observer.h"
#include "core/passes/dimension/patches.h"

#include <set>

/// Shapes are inferred twice, at the size that the model was made for and at another. What differs follows the axis.
namespace graphloupe::passes::dimension {

/// The part of an axis that changes. In `batch*heads` it is `batch`, with `heads` as what lies within it.
struct Factor {
    std::int64_t axis = 0;
    std::int64_t inner = 1;
    std::int64_t before = 1;
    std::int64_t after = 1;
};

/// What one inference knows of a value. Sizes that it does not know are negative.
struct Known {
    DType dtype = DType::Unknown;
    std::optional<Sizes> sizes;
    std::optional<Sizes> numbers;

    bool isComplete() const;
};

struct Trace {
    Known before;
    Known after;
    std::vector<Factor> factors;
    /// It is computed from a value with factors, or from the shape of one.
    bool followsAxis = false;
    /// It is computed from the elements of an input.
    bool isData = false;
    /// It is computed from a size that may yet turn out to be the axis's.
    bool isUndecided = false;

    std::int64_t rank() const { return before.sizes && after.sizes ? std::ssize(*after.sizes) : -1; }
    bool varies(std::int64_t axis) const { return std::ranges::count(factors, axis, &Factor::axis) > 0; }
    /// Before the change. Negative where it is not known, or there is no such axis.
    std::int64_t size(std::int64_t axis) const { return axis >= 0 && axis < rank() ? (*before.sizes)[axis] : -1; }
};

/// By value index, for each time that inference came to it.
using Recording = std::vector<std::vector<Known>>;

/// Gives each value its Trace, for the latest visit of its graph.
class AxisTracker : public inference::Observer {
public:
    /// With an empty `earlier`, it only records.
    AxisTracker(const Model& source, const Recording& earlier);

    void meet(NodeId node, inference::NodeView& view) override;
    void define(ValueId value, inference::Facts& facts) override;

    const Model& model;
    Recording recording;

    const Trace& operator[](ValueId value) const;
    /// What the value that is defined next was before the change.
    Known earlierOf(ValueId value) const;
    /// For a node that knows better than shapes alone tell.
    void expect(ValueId result, std::vector<Factor> factors) { expected_[result] = std::move(factors); }
    void leaveUndecided(NodeId node) { undecided_ = node; }
    /// An axis that had this size and varies, of an input that the graph can read.
    std::optional<Growth> inputAxisOfSize(GraphId graph, std::int64_t before) const;
    /// Whether some axis so far had the size `before`, and has grown in that proportion.
    bool hasGrownLike(const Growth& growth, std::int64_t before) const;
    /// What a value is computed from, across the borders of graphs.
    std::vector<ValueId> sourcesOf(ValueId value) const;

private:
    std::vector<Factor> inheritedFactors(const Trace& trace, const std::vector<ValueId>& sources) const;

    const Recording& earlier_;
    std::vector<Trace> traces_;
    std::unordered_map<GraphId, NodeId> callers_;
    std::unordered_map<ValueId, std::vector<Factor>> expected_;
    NodeId undecided_;
    /// Of the axes that vary, before and after.
    std::set<std::pair<std::int64_t, std::int64_t>> changes_;
};

/// Whether it is one of these operators of ONNX's own domain.
bool isStandard(const Node& node, std::string_view operators);

} // namespace graphloupe::passes::dimension
