#pragma once

#include "core/ir/wire.h"

#include <tuple>

/// What the residues of an exported program hold, and the operators that stand for Python's own syntax.
namespace graphloupe::fx {

/// FX writes these in place of an argument. Where an item is computed, the model needs a node.
inline constexpr std::string_view listOperator = "prim::ListConstruct";
inline constexpr std::string_view tupleOperator = "prim::TupleConstruct";
inline constexpr std::string_view dictOperator = "prim::DictConstruct";
inline constexpr std::string_view sliceOperator = "builtins.slice";
inline constexpr std::string_view getItemOperator = "operator.getitem";
/// It has the module's path as its attribute `callee`, or else the module's graph.
inline constexpr std::string_view moduleCallOperator = "call_module";
/// `Tensor.view` calls that method of its first operand.
inline constexpr std::string_view methodPrefix = "Tensor.";
/// A functional program gives the new value of a buffer or input as an output. The model has this node instead.
inline constexpr std::string_view mutationOperator = "aten.copy_.default";

/// `aten.add.Tensor` of `torch.ops.aten.add.Tensor`, and `operator.add` of `_operator.add`.
std::string operatorOfTarget(std::string_view target);
/// Whether it lies under `torch.ops`, as opposed to being a function of Python. An edit's operator is judged by name.
bool isRegisteredOperator(const Node& node);
bool isHigherOrder(const Node& node);
/// The `wrap_with_autocast` nodes in whose graphs it lies, the innermost first.
std::vector<NodeId> autocastsAround(const Model& model, const Node& node);
/// Whether the node is a list, tuple, dict or slice that FX writes where it is used.
bool isInlineArgument(const Node& node);

struct ArgumentNote {
    /// Empty where the file gives none.
    std::string name;
    bool isKeyword = false;

    static auto fields(auto& self) { return std::tie(self.name, self.isKeyword); }
};

/// How a call was written. Giving the node another operator clears it.
struct CallNote {
    /// As in the file.
    std::string target;
    /// That of the call itself, which is not its results' where it has several.
    std::string name;
    /// For a known operator those that were given. For any other, one for each operand.
    std::vector<ArgumentNote> arguments;
    /// Where its graphs stand among the positional arguments.
    std::vector<std::uint32_t> graphPositions;
    /// Its results are the items of one list or tuple, even if there is only one.
    bool spreadsResult = false;
    /// An archive stores those as one list.
    bool returnsList = false;
    bool isMutation = false;

    static auto fields(auto& self) {
        return std::tie(self.target, self.name, self.arguments, self.graphPositions, self.spreadsResult,
                        self.returnsList, self.isMutation);
    }
};

struct GraphNote {
    /// Its place among an archive's graphs, each before those within it. Negative for any other.
    std::int64_t ordinal = -1;
    /// Its one output is not wrapped in a tuple.
    bool returnsSingle = false;

    static auto fields(auto& self) { return std::tie(self.ordinal, self.returnsSingle); }
};

/// The CallNote of a node or the GraphNote of a graph. An empty one where it has none.
template <typename Note>
Note noteOf(const auto& element) {
    return element.residue.empty() ? Note() : WireReader(element.residue).template next<Note>();
}

void setNote(auto& element, const auto& note) {
    WireWriter wire;
    wire(note);
    element.residue = wire.take();
}

enum class InputKind : std::uint8_t { User, Parameter, Buffer, TransientBuffer, TensorConstant, Object, Token };

/// Of every named value, and of each weight.
struct ValueNote {
    /// As in the graph: `p_fc_weight`.
    std::string name;
    InputKind kind = InputKind::User;
    /// As in the module: `fc.weight`.
    std::string target;
    /// Of an input that is not row-major: its axes as they lie in memory, the outermost first.
    Sizes axisOrder;
};

ValueNote valueNoteOf(const Value& value);
void setValueNote(Value& value, const ValueNote& note);

} // namespace graphloupe::fx
