#include "tests/core/run/models.h"

#include <catch2/catch_all.hpp>

namespace graphloupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Kind = Breakpoint::Kind;
using Numbers = std::vector<double>;
using Places = std::vector<std::string>;

/// Where the session is after each repetition of a command, until it has finished or stays put.
Places walk(Debugged& run, void (Session::*command)()) {
    Places places;
    for (std::optional<std::uint64_t> before; places.empty() || places.back() != "finished";) {
        (run.session.*command)();
        if (std::exchange(before, run.session.state().position) == run.session.state().position &&
            run.where() == places.back()) {
            break;
        }
        places.push_back(run.where());
    }
    return places;
}

} // namespace

TEST_CASE("stepping over stays in the graph, and stepping into visits every iteration and call", "[run]") {
    Debugged run(loopAndCall);
    CHECK(walk(run, &Session::stepOver) == Places{"a", "b", "c", "y", "finished"});
    CHECK(run.numbers("y") == Numbers{-25, -49});
    run.session.stop();
    CHECK(walk(run, &Session::stepInto) ==
          Places{"a", "b", "more", "f", "next", "more", "f", "next", "more", "f", "next", "c", "q", "y", "finished"});
}

TEST_CASE("the call stack shows the iteration, and stepping out leaves the whole loop", "[run]") {
    Debugged run(loopAndCall);
    run.session.setBreakpoints({{Kind::Node, run.node("next")}});
    run.session.resume();
    run.session.resume();
    const std::vector<StackFrame> stack = run.session.state().stack;
    REQUIRE(stack.size() == 2);
    CHECK((stack[0].node == run.node("next") && stack[0].iteration == 1));
    CHECK((stack[1].node == run.node("b") && stack[1].iteration == -1));
    CHECK(run.numbers("f") == Numbers{1});
    CHECK_FALSE(run.exists("next"));
    CHECK(run.session.state().marks[run.node("next").index] == RunState::Mark::NotRun);

    run.session.setBreakpoints({});
    run.session.stepOut();
    CHECK(run.where() == "c");
    CHECK(run.numbers("b") == Numbers{5, 7});
}

TEST_CASE("going back hides later values, and going on again computes nothing", "[run]") {
    Debugged run(loopAndCall);
    run.session.resume();
    const std::uint64_t computed = run.session.state().computedSteps;
    CHECK(walk(run, &Session::stepBack) == Places{"y", "c", "b", "a"});
    CHECK_FALSE(run.exists("a"));
    CHECK_THROWS_WITH(run.numbers("y"), ContainsSubstring("no value at this point"));

    const std::vector<TimelineStep> steps = run.session.timeline(0, 100, run.node("next"));
    REQUIRE(steps.size() == 3);
    CHECK(run.numbers("next", steps[2].frame.ordinal) == Numbers{5, 7});
    run.session.seek(steps[1].position);
    CHECK(run.numbers("sum") == Numbers{2, 4});
    run.session.resume();
    CHECK(run.where() == "finished");
    CHECK(run.session.state().computedSteps == computed);
}

TEST_CASE("hidden nodes are passed, a group is stepped over as one, and a node is run to in both directions", "[run]") {
    Debugged run(loopAndCall);
    run.session.setHiddenNodes({run.node("a")});
    run.session.stepInto();
    CHECK(run.where() == "b");
    run.session.stepPast({run.node("b"), run.node("c")});
    CHECK(run.where() == "y");
    run.session.runToNode(run.node("f"), true);
    CHECK(run.where() == "after f");
    CHECK(run.numbers("f") == Numbers{2});
    run.session.runToNode(run.node("q"));
    CHECK(run.where() == "q");
    run.session.runToNode(run.node("y"), true);
    CHECK(run.where() == "after y");
    run.session.stepOver();
    CHECK(run.where() == "finished");
}

TEST_CASE("a branch that this iteration did not take shows nothing of an earlier one", "[run]") {
    Debugged run(R"(g (float[2] x) => (float[2] y) <int64 two = {2}, int64 zero = {0}> {
        y = Loop(two, , x) <body = body (int64 i, bool go, float[2] v) => (bool more, float[2] w) {
            more = Identity(go)
            first = Equal(i, zero)
            w = If(first) <then_branch = t () => (float[2] n) { n = Neg(v) },
                           else_branch = e () => (float[2] d) { d = Add(v, v) }>
        }> })");
    run.session.resume();
    CHECK(run.numbers("d") == Numbers{-2, -4});
    CHECK_FALSE(run.exists("n"));
}

TEST_CASE("breakpoints match operators and name patterns, also at the first node", "[run]") {
    Debugged run(loopAndCall);
    run.session.setBreakpoints({{Kind::Operator, {}, "add"}, {Kind::Pattern, {}, "?"}});
    CHECK(walk(run, &Session::resume) ==
          Places{"a", "b", "f", "next", "f", "next", "f", "next", "c", "q", "y", "finished"});
}

TEST_CASE("each condition stops after the node whose output meets it", "[run]") {
    const auto [condition, expected] = GENERATE(table<Breakpoint, Places>({
        {{Kind::Nan}, {"after nan", "finished"}},
        {{Kind::Inf}, {"after inf", "finished"}},
        {{Kind::AllZeros}, {"after zero", "finished"}},
        {{Kind::Magnitude, {}, {}, 1000}, {"after big", "after huge", "after inf", "finished"}},
        {{Kind::BeyondFloat16}, {"after huge", "after inf", "finished"}},
        {{Kind::ShapeMismatch}, {"after y", "finished"}},
    }));
    Debugged run(R"(g (float[2] x) => (float[3] y) <float k = {1000}> {
        big = Mul(x, k)
        huge = Mul(big, k)
        zero = Sub(x, x)
        inf = Div(x, zero)
        nan = Mul(inf, zero)
        y = Neg(nan) })");
    run.session.setBreakpoints({condition});
    CHECK(walk(run, &Session::resume) == expected);
}

TEST_CASE("the first NaN is found inside a loop, from anywhere in the run", "[run]") {
    Debugged run(R"(g (float[2] x) => (float[2] y) <int64 n = {4}, float one = {1}> {
        y = Loop(n, , x) <body = body (int64 i, bool go, float[2] v) => (bool more, float[2] w) {
            more = Identity(go)
            root = Sqrt(v)
            w = Sub(root, one)
        }> })");
    run.session.resume();
    run.session.findFirstNan();
    const RunState state = run.session.state();
    CHECK(run.where() == "after root");
    CHECK(state.stack[0].iteration == 2);
    CHECK(state.message == "'root' has NaN in 2 of 2 elements");
    CHECK(run.numbers("v")[0] == -1);
}

TEST_CASE("a NaN that came with the input is traced to it", "[run]") {
    Debugged run(loopAndCall, {.inputs = {{"x", floats({1, NAN})}}});
    run.session.findFirstNan();
    CHECK(run.where() == "after a");
    CHECK_THAT(run.session.state().message, ContainsSubstring("'x' already has NaN"));
}

TEST_CASE("a broken graph runs as far as it can", "[run]") {
    const auto [body, place, message] = GENERATE(table<std::string, std::string, std::string>({
        {"y = Add(a, nothing)", "failed at y", "'nothing' is never defined"},
        {"y = Add(a, z) z = Neg(y)", "failed at y", "cycle"},
        {"y = local.Unknown(a)", "failed at y", "Unknown"},
        {"y = Concat<axis = 5>(a, a)", "failed at y", "axis"},
        {"y = If(a) <then_branch = t () => (n) { n = Neg(a) }, else_branch = e () => (d) { d = Neg(a) }>",
         "failed at y", "the condition must be a single element"},
        {"z = Neg(a)", "failed", "'y' is never defined"},
    }));
    Debugged run("g (float[2] x) => (float[2] y) { a = Neg(x) " + body + " }");
    run.session.resume();
    CHECK(run.where() == place);
    CHECK_THAT(run.session.state().message, ContainsSubstring(message));
    CHECK(run.numbers("a") == Numbers{-1, -2});
}

TEST_CASE("endless recursion fails instead of overflowing the stack", "[run]") {
    Debugged run(R"(g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local" : 1]> F (p) => (q) { q = local.F(p) })");
    run.session.resume();
    CHECK(run.where() == "failed at q");
    CHECK_THAT(run.session.state().message, ContainsSubstring("infinite"));
}

TEST_CASE("the profile counts every iteration, and names the kernel", "[run]") {
    Debugged run(loopAndCall);
    run.session.resume();
    const std::vector<NodeProfile> profile = run.session.profile(true);
    const auto of = [&](std::string_view name) {
        return *std::ranges::find(profile, run.node(name), &NodeProfile::node);
    };
    CHECK(of("next").count == 3);
    CHECK(of("next").kernel == "ONNX Runtime");
    CHECK((of("next").bytes == 8 && of("next").statistics.max == 7));
    CHECK(of("b").totalSeconds >= of("next").seconds);
}

TEST_CASE("each iteration names the kernel that computed it", "[run]") {
    // The roots of 0, -1 and -2, of which ONNX Runtime's Erf gets only the first right.
    Debugged run(R"(g (float[2] x) => (float[3] y) <int64 three = {3}> {
        y = Loop(three, "") <body = body (int64 i, bool go) => (bool more, float erf) {
            more = Identity(go)
            f = Cast<to = 1>(i)
            negated = Neg(f)
            root = Sqrt(negated)
            erf = Erf(root)
        }> })");
    run.session.resume();
    CHECK(run.session.summarize({run.value("erf"), 0}).kernel == "ONNX Runtime");
    CHECK_THAT(run.session.summarize({run.value("erf"), 2}).kernel, ContainsSubstring("own kernel"));
}

} // namespace graphloupe::test
