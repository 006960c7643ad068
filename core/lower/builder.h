#pragma once

#include "core/ir/model.h"
#include "core/lower/operand.h"

#include <array>
#include <functional>
#include <set>

namespace graphloupe::lower {

/// The version of ONNX's operators that rules are written for.
constexpr std::int64_t opset = 20;

class GraphWriter;
using Operands = std::vector<Operand>;

/// An attribute of an ONNX node: `{"axis", 1}`, `{"alpha", 0.5}`, `{"mode", "linear"}`, `{"perm", axes}`.
struct Setting {
    template <std::integral Integer>
    Setting(std::string name, Integer number) : Setting(std::move(name), Datum::ofInt(number)) {}
    Setting(std::string name, double number);
    Setting(std::string name, const char* text);
    Setting(std::string name, DType dtype);
    Setting(std::string name, const std::vector<std::int64_t>& numbers);
    Setting(std::string name, Datum value);

    Attribute attribute;
};
using Settings = std::vector<Setting>;

/// Makes the ONNX nodes that rules ask for, and infers the type of each result.
class Builder {
public:
    /// Computes a node from its inputs' data, giving one datum for each output.
    using Evaluator = std::function<std::vector<Datum>(const Model&, NodeId, std::span<const Datum>)>;

    /// With an evaluator each node is computed at once, so every operand is a constant: this is how a rule is stepped.
    explicit Builder(Evaluator evaluator = {});
    ~Builder();

    /// The nodes made from now on carry this node's name, scope and origin.
    void setSource(const Model& source, NodeId node);
    Operand addInput(const std::string& name, Type type);
    /// One initializer under this name however often it is used, and still a constant to the rules.
    /// One that is `state` becomes an input, with the initializer as its default.
    Operand addWeight(const std::string& name, const Datum& tensor);
    /// Calls the ONNX value by the source's name, unless it has one already.
    void name(const Operand& result, const std::string& name);
    /// A tuple, list or dictionary gives an output for each of its namedItems.
    void addOutput(const Operand& result, const std::string& name);
    /// Without the nodes and weights that no output needs.
    Model finish();
    /// For a frontend that needs more than `branch` and `loop`.
    GraphWriter& writer() { return *writer_; }

    /// The names of the weights that the source changes, so that the caller must hand them from run to run.
    std::set<std::string> state;
    /// What the frontend has found those, and the inputs that are changed in place, to be after the run.
    std::vector<std::pair<std::string, Operand>> nextState;

    /// Constant inputs become tensors as `tensor` makes them. Where ONNX or ONNX Runtime lacks the operator for these
    /// dtypes, or the runtime computes it wrongly, other nodes stand in for it: see portability.h.
    Operand op(std::string_view op, const Operands& inputs, const Settings& settings = {});
    Operands ops(std::string_view op, const Operands& inputs, const Settings& settings, std::size_t resultCount);
    /// Just that node, of inputs that are tensors already.
    Operands plainNode(std::string_view op, const Operands& tensors, const Settings& settings, std::size_t resultCount);

    /// Of a tensor, a number, or a nested tuple of numbers, which may be known only at run time. Casts where `dtype` is
    /// given and differs.
    Operand tensor(const Operand& operand, DType dtype = DType::Unknown);
    /// As a tensor with the dtype of `other`, also where that is known only at run time.
    Operand like(const Operand& operand, const Operand& other);
    Operand like(double number, const Operand& other);
    /// An int64 tensor of rank 1, from a tuple, a tensor or a single number.
    Operand indices(const Operand& operand);

    // Each of these is a constant where it is known.
    /// A list of numbers where the rank is known, and otherwise an int64 tensor.
    Operand shape(const Operand& tensor);
    Operand size(const Operand& tensor, const Operand& axis);
    Operand rank(const Operand& tensor);

    /// An If, or for a constant condition just that branch. Results may be tuples. One that is the same in both
    /// branches stays what it was, a constant too. One that is None in just one branch is left undefined there.
    Operands branch(const Operand& condition, const std::function<Operands()>& whenTrue,
                    const std::function<Operands()>& whenFalse);
    /// A Loop. `body` takes the counter and the carried values, and gives the condition and the next carried values.
    /// `tripCount` may be None. A carried value keeps its dtype and rank, but not its sizes. What `body` gives beyond
    /// those is stacked along a new first axis, and follows them in the result.
    Operands loop(const Operand& tripCount, const Operand& condition, const Operands& carried,
                  const std::function<Operands(const Operand&, const Operands&)>& body);

private:
    ValueId valueOf(const Operand& tensor);
    Operand stack(const Operands& items, DType dtype);
    Operand joinBranches(NodeId node, const std::array<GraphId, 2>& graphs, std::array<Operand, 2> results);

    Evaluator evaluator_;
    std::unique_ptr<GraphWriter> writer_;
};

} // namespace graphloupe::lower
