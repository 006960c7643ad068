#include "core/dialects/aten/rules/containers.h"
#include "core/dialects/aten/rules/junction.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/ir/traversal.h"
#include "core/lower/graph_writer.h"

#include <algorithm>

namespace graphloupe::aten {
namespace {

/// The exception that a block raises whatever else it does, with as much of the message as can be had.
std::optional<Raised> plainException(Walk& walk, GraphId block) {
    const std::vector<NodeId>& nodes = walk.model[block].nodes;
    const auto raising =
        std::ranges::find_if(nodes, [&](NodeId node) { return walk.operatorAt(node).name == "prim::RaiseException"; });
    if (raising == nodes.end()) {
        return std::nullopt;
    }
    const Storage::Region region(walk.storage);
    const std::uint32_t nodeLimit = walk.builder.writer().model.nodeLimit();
    Raised exception{*raising, messageOf(walk.storage, {})};
    try {
        walk.lowerGraph(block, {});
    } catch (const Raised& raised) {
        exception = raised;
    } catch (const Error&) {
        exception.message = "its message is known only at run time";
    }
    walk.builder.writer().abandonSince(nodeLimit);
    return exception;
}

/// Lowers a branch as ONNX's If.
class IfWriter {
public:
    IfWriter(Walk& walk, NodeId node, const Operand& condition)
        : walk_(walk), writer_(walk.builder.writer()), source_(node), condition_(condition), junction_(walk, node),
          node_(writer_.addNode("If", {valueOf(walk.builder.tensor(condition, DType::Bool))})),
          graphs_{writer_.addBody(node_, "then_branch"), writer_.addBody(node_, "else_branch")} {}

    void lowerSide(std::size_t side, GraphId block, const Operands& arguments) {
        const lower::Inside inside(writer_, graphs_[side]);
        const Storage::Region region(walk_.storage);
        values_[side] = walk_.lowerGraph(block, arguments);
        changes_[side] = region.changes();
    }

    Operands finish() {
        Storage::Ids changed = junction_.olderAmong(changes_[0]);
        changed.merge(junction_.olderAmong(changes_[1]));
        std::array<Arrival, 2> arrivals;
        for (const std::size_t side : {0, 1}) {
            const Storage::Region region(walk_.storage, changes_[side]);
            arrivals[side] = junction_.describe(values_[side], changed);
        }
        Arrival merged = junction_.merge(arrivals[0], arrivals[1]);
        Operands passed;
        for (const std::size_t side : {0, 1}) {
            const lower::Inside inside(writer_, graphs_[side]);
            const Storage::Region region(walk_.storage, changes_[side]);
            walk_.builder.setSource(walk_.model, source_);
            for (const auto& [value, type] : junction_.send(merged, values_[side])) {
                writer_.addOutput(valueOf(walk_.builder.tensor(value)), value.type());
                if (side == 0) {
                    passed.push_back(writer_.addResult(node_, type));
                }
            }
        }
        junction_.declare(merged);
        Operands results = junction_.receive(merged, passed, condition_, arrivals);
        junction_.name(results);
        return results;
    }

private:
    ValueId valueOf(const Operand& tensor) {
        return tensor.isRuntime() ? tensor.value() : writer_.constant(tensor.constant());
    }

    Walk& walk_;
    lower::GraphWriter& writer_;
    NodeId source_;
    Operand condition_;
    Junction junction_;
    NodeId node_;
    std::array<GraphId, 2> graphs_;
    std::array<Operands, 2> values_;
    std::array<Storage::States, 2> changes_;
};

} // namespace

bool isBranch(const Operator& op) {
    return op.name == "prim::If" || op.name == "onnx::If" || op.name == "onnx.If";
}

Operands lowerBranch(Walk& walk, NodeId node, const Operands& inputs, const Operands& arguments) {
    std::vector<GraphId> blocks = subgraphs(walk.model, node);
    if (blocks.size() != 2 || inputs.size() != 1) {
        fail("a branch needs one condition and two blocks");
    }
    if (walk.model[node].op == "onnx.If") {
        // MLIR's importer orders regions by their attributes' names: else_branch, then_branch.
        std::swap(blocks[0], blocks[1]);
    }
    const Operand condition = walk.storage.read(inputs[0]);
    if (condition.isConstant()) {
        return walk.lowerGraph(blocks[condition.asBool() ? 0 : 1], arguments);
    }
    // ONNX has no exceptions, so a check of the inputs is taken to pass.
    for (const std::size_t side : {0, 1}) {
        if (const std::optional<Raised> raised = plainException(walk, blocks[side])) {
            walk.noteDropped(*raised);
            return walk.lowerGraph(blocks[1 - side], arguments);
        }
    }
    const std::uint32_t nodeLimit = walk.builder.writer().model.nodeLimit();
    walk.builder.setSource(walk.model, node);
    IfWriter writer(walk, node, condition);
    for (const std::size_t side : {0, 1}) {
        try {
            writer.lowerSide(side, blocks[side], arguments);
        } catch (const Raised& raised) {
            walk.noteDropped(raised);
            walk.startAgain(nodeLimit);
            return walk.lowerGraph(blocks[1 - side], arguments);
        }
    }
    return writer.finish();
}

} // namespace graphloupe::aten
