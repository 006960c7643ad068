#pragma once

#include "core/run/trace.h"

namespace graphloupe {

/// A list of breakpoints, made quick to ask at every step of one model.
class BreakpointSet {
public:
    struct Hit {
        int breakpoint = -1;
        ValueId value;
        std::string message;
    };

    BreakpointSet() = default;
    BreakpointSet(const Model& model, std::vector<Breakpoint> breakpoints);

    /// The first breakpoint that stops before the node, or -1.
    int before(NodeId node) const { return before_.empty() ? -1 : before_[node.index]; }
    bool hasConditions() const { return !conditions_.empty(); }
    /// The first condition that an output of the finished step meets.
    std::optional<Hit> after(const Trace& trace, const Location& location) const;

private:
    std::vector<Breakpoint> breakpoints_;
    std::vector<int> before_;
    std::vector<int> conditions_;
};

} // namespace graphloupe
