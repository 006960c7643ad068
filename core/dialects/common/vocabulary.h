#pragma once

#include "core/ir/dialect.h"

/// Frameworks name most operators alike, so their traits are listed once for all.
namespace graphloupe {

/// `max_pool2d` and `MaxPool2D` both give `maxpool2d`.
std::string plainName(std::string_view bareName);
OperatorKind kindByName(std::string_view bareName);
OperatorTraits traitsByName(std::string_view bareName);

/// A dialect that calls its operators what everybody calls them.
class DialectOfCommonNames : public Dialect {
public:
    using Dialect::Dialect;

    const OperatorTraits& traitsOf(const Node& node) const override;

protected:
    /// Asked once for each operator and domain.
    virtual OperatorTraits describe(const Node& node) const { return traitsByName(bareName(node.op)); }
};

/// The attribute that holds a constant node's value. Null where it has none, or takes it from a function's caller.
const Datum* valueAttribute(const Node& node);

} // namespace graphloupe
