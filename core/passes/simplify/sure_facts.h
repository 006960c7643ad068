#pragma once

#include "core/dialects/onnx/node_view.h"

#include <set>

namespace graphloupe::simplification {

/// What a value holds in every run. Not an input's default, nor a weight that training writes or the file lacks.
std::optional<Tensor> steadyTensor(const Model& model, ValueId value);

/// Shape inference, cut back to what holds for all inputs. The inference that is shown to users also takes sizes to be
/// at least 1, and believes declared shapes, defaults, and that axes of one name have one size.
class SureFacts {
public:
    explicit SureFacts(const Model& model);

    /// After the nodes that it reads from. True for a well-formed operator of ONNX's own domain from opset 9 on, whose
    /// attributes are all given and whose operands fit it.
    bool infer(NodeId node);
    /// For a value that has been given other data.
    void forget(ValueId value) { facts_.erase(value); }

    const inference::Facts& of(ValueId value);
    inference::NodeView view(NodeId node);
    DType dtype(ValueId value) { return of(value).type.dtype; }
    std::optional<SymbolicShape> shape(ValueId value);
    bool haveSameShape(ValueId a, ValueId b);
    /// A small tensor of integers or booleans, where all its elements are known.
    std::optional<Tensor> wholeNumbers(ValueId value);

private:
    std::vector<inference::Facts> inferStandard(NodeId node);
    std::vector<inference::Facts> inferBranches(const Node& node);
    const inference::Facts& record(ValueId value, inference::Facts facts);

    Symbolic newSize();
    /// The same for the same description.
    Symbolic sizeCalled(const std::string& description);
    std::set<std::string> broadcastParts(const Symbolic& size) const;
    Symbolic broadcast(const Symbolic& a, const Symbolic& b);
    std::optional<SymbolicShape> broadcastShape(const inference::NodeView& view);
    inference::Facts resolvedTarget(const inference::NodeView& reshape);

    const Model& model_;
    GraphId main_;
    DimSymbols symbols_;
    std::unordered_map<ValueId, inference::Facts> facts_;
    std::size_t sizeCount_ = 0;
    std::unordered_map<std::string, Symbolic> describedSizes_;
    /// By the text of a size that broadcasting gives: those that it comes from.
    std::unordered_map<std::string, std::set<std::string>> broadcastParts_;
};

/// Whether all the steps of a Slice are known to be positive.
bool slicesForwards(const inference::NodeView& slice);

} // namespace graphloupe::simplification
