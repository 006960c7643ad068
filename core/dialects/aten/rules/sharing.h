#pragma once

#include "core/dialects/aten/rules/walk.h"

namespace graphloupe::aten {

/// An operator on tensors, applied to its inputs. It knows what PyTorch's results share with them, and what it writes.
class Application {
public:
    /// `operands` are what the `inputs` hold. Throws for an overload whose writes cannot be followed.
    Application(Walk& walk, NodeId node, const lower::Operands& inputs, const lower::Operands& operands);

    /// What the node's outputs stand for, from what its rule gave. Makes the operator's changes too.
    lower::Operands hold(const lower::Operand& result) const;

private:
    using Operand = lower::Operand;
    using Id = Storage::Id;
    /// The way from a rule's result to one tensor in it.
    using Path = std::vector<std::size_t>;

    Operand holdOutput(const Operand& result, std::size_t output, const Path& path) const;
    Operand holdNew(const Operand& result, const Type& declared) const;
    Operand holdPerhapsShared(const Operand& result, const Type& declared, const lower::Operands& sources) const;
    Operand holdConverted(const Operand& result) const;
    Operand holdContiguous(const Operand& result) const;
    Operand holdViews(const Operand& result, const Path& path) const;
    Id addView(const Operand& result, const Path& path) const;
    Id addViewOrCopy(const Operand& result) const;
    void overwrite(const Operand& target, const Operand& result) const;
    void refuseOverlappingSources(Id target) const;
    void updateRunningStatistics() const;
    lower::Operands inputsThatMayBeShared() const;
    bool takesRows() const;
    bool asksForOtherFormat() const;
    const Storage::Entry& base() const;

    Walk& walk_;
    Storage& storage_;
    NodeId node_;
    const Operator& op_;
    const lower::Operands& inputs_;
    const lower::Operands& operands_;
    /// The inputs whose memory a result may share, by the operator's schema.
    std::vector<std::size_t> sharedSlots_;
};

} // namespace graphloupe::aten
