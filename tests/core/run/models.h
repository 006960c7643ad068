#pragma once

#include "core/ir/lookup.h"
#include "core/run/session.h"

namespace graphloupe::test {

/// A graph in ONNX's textual syntax, with any functions after it, in opset 18 and the domain `local`.
Snapshot modelFromSyntax(std::string_view text);
Datum floats(const std::vector<double>& numbers);

/// Doubles x, and adds the counter to that three times in a loop; a function then squares it.
inline constexpr std::string_view loopAndCall = R"(
    g (float[2] x) => (float[2] y) <int64 three = {3}> {
        a = Add(x, x)
        b = Loop(three, , a) <body = body (int64 i, bool go, float[2] sum) => (bool more, float[2] next) {
            more = Identity(go)
            f = Cast<to = 1>(i)
            next = Add(sum, f)
        }>
        c = local.Square(b)
        y = Neg(c)
    }
    <domain: "local", opset_import: ["" : 18]>
    Square (p) => (q) { q = Mul(p, p) }
)";

/// A session on such a graph, with names in place of ids.
struct Debugged {
    explicit Debugged(std::string_view text, RunSetup setup = {.inputs = {{"x", floats({1, 2})}}});

    ValueId value(std::string_view name) const { return findValue(*model, name); }
    NodeId node(std::string_view name) const { return findNode(*model, name); }
    /// The current node; `after n` once it has run, or the status where there is none.
    std::string where() const;
    std::vector<double> numbers(std::string_view name, std::int64_t ordinal = -1);
    bool exists(std::string_view name) { return session.summarize({value(name)}).exists; }

    Snapshot model;
    Session session;
};

std::string placeText(const Model& model, const RunState& state);

} // namespace graphloupe::test
