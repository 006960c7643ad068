#pragma once

#include "core/dialects/aten/rules/operators.h"

#include <deque>

namespace graphloupe::aten {

/// PyTorch's tensors and lists change in place, also through views; ONNX's values never do. So each value of the source
/// stands for a cell, which holds the operand that it has come to by now. A view's cell is derived from its base's: it
/// is computed again when the base has changed, and what is written to it is scattered into the base.
class Storage {
public:
    using Cell = std::size_t;
    using Cells = std::vector<Cell>;

    Storage(lower::Builder& builder, const Model& model) : builder_(builder), model_(model) {}

    Cell add(lower::Operand operand);
    /// For a result of `node`, which shares what `op.sharing` says with the cells of its inputs.
    Cell addResult(lower::Operand operand, NodeId node, const Operator& op, const Cells& inputs, std::size_t output);

    lower::Operand read(Cell cell);
    lower::Operands read(const Cells& cells);
    /// New elements, which all views see.
    void write(Cell cell, const lower::Operand& operand);
    /// The same for a cell that is not derived, or that ceases to be.
    void replace(Cell cell, const lower::Operand& operand);
    /// New items for a container, or a new shape for a tensor. What was taken from it before stays as it was.
    void redefine(Cell cell, const lower::Operand& operand);
    /// For `append`, `extend`, `+=` and `_set_item` on the first input, which holds the very cells that it is given.
    void changeList(NodeId node, const Operator& op, const Cells& inputs, const lower::Operand& result);
    /// Appends the cells that a write to this one may change in the end.
    void collectRoots(Cell cell, Cells& roots) const;

    /// While it lives, the only older cells that may change are `changing`: those that a branch or a loop hands on.
    class Region {
    public:
        Region(Storage& storage, Cells changing);
        Region(const Region&) = delete;
        Region& operator=(const Region&) = delete;
        ~Region() { storage_.regions_.pop_back(); }

    private:
        Storage& storage_;
    };

private:
    struct Content {
        lower::Operand operand;
        // The rest is for a derived cell.
        NodeId node;
        /// Null for a list whose items have changed.
        const lower::Rule* rule = nullptr;
        Operator::Sharing sharing = Operator::Sharing::None;
        std::size_t output = 0;
        Cells inputs;
        /// What the inputs held when `operand` was computed, and how many writes there had been.
        lower::Operands seen;
        std::size_t writes = 0;
        std::size_t depth = 0;
        bool isContiguous = true;
    };

    lower::Operand derive(const Content& content, lower::Operands inputs);
    Cells itemsOf(Cell list);
    Cell asItemOf(Cell list, Cell item);
    void writeThrough(const Content& content, const lower::Operand& operand);

    lower::Builder& builder_;
    const Model& model_;
    std::deque<Content> cells_;
    std::size_t writes_ = 0;
    /// The first cell made inside each, and the older ones that it may change.
    std::vector<std::pair<Cell, Cells>> regions_;
};

} // namespace graphloupe::aten
