#include "core/edit/edits.h"
#include "core/ir/elements.h"
#include "core/run/blocking_run.h"
#include "core/run/client.h"
#include "tests/core/run/models.h"

#include <QTest>

#include <catch2/catch_all.hpp>

namespace graphloupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

constexpr int patience = 60'000;

/// A client that is driven by the event loop, as in the window.
struct Remote {
    explicit Remote(std::string_view text) : model(modelFromSyntax(text)) {
        client.setModel(model);
        client.setSetup({.inputs = {{"x", floats({1, 2})}}, .threads = 1});
    }

    std::string settled() {
        REQUIRE(QTest::qWaitFor([&] { return client.state().status != RunStatus::Running; }, patience));
        return placeText(*model, client.state());
    }
    void awaitNode(std::string_view name) {
        REQUIRE(QTest::qWaitFor([&] { return client.progress().first == findNode(*model, name); }, patience));
    }
    Numbers numbers(std::string_view name) {
        std::optional<Reply<Datum>> reply;
        client.fetch({findValue(*model, name)}, &client, [&](Reply<Datum> answer) { reply = std::move(answer); });
        REQUIRE(QTest::qWaitFor([&] { return reply.has_value(); }, patience));
        REQUIRE(reply->error.empty());
        return toDoubles(reply->value.tensor());
    }

    Snapshot model;
    RunClient client;
};

/// MaxPool looks at 10^12 elements, and needs little memory for it.
constexpr std::string_view endlessKernel = R"(g (float[2] x) => (y) <int64[4] shape = {1, 1, 2000, 2000}> {
    a = Neg(x)
    image = ConstantOfShape(shape)
    y = MaxPool<kernel_shape = [1000, 1000]>(image) })";

constexpr std::string_view fatalDivision = R"(g (float[2] x) => (int32[2] y) {
    n = Cast<to = 6>(x)
    zero = Sub(n, n)
    q = Div(n, zero)
    y = Neg(q) })";

} // namespace

TEST_CASE("commands queue up, and an answer that they make stale never arrives", "[run]") {
    Remote run(loopAndCall);
    run.client.stepInto();
    run.client.types(&run.client, [](const auto&) { FAIL("a stale answer arrived"); });
    run.client.stepOver();
    run.client.stepOver();
    CHECK(run.client.state().status == RunStatus::Running);
    CHECK(run.settled() == "c");
    CHECK(run.numbers("b") == Numbers{5, 7});
    run.client.restart(true);
    CHECK(run.settled() == "finished");
}

TEST_CASE("a kernel that kills the worker fails its node, and the run can go on from there", "[run]") {
    Remote run(fatalDivision);
    run.client.runToNode(findNode(*run.model, "zero"));
    run.client.replaceValue({findValue(*run.model, "x")}, floats({5, 6}));
    run.client.resume();
    if (run.settled() == "finished") {
        SKIP("this processor divides by zero without a fault");
    }
    CHECK(run.settled() == "failed at q");
    CHECK_THAT(run.client.state().message, ContainsSubstring("division by zero"));
    CHECK(run.numbers("n") == Numbers{5, 6});

    SECTION("with its result supplied") {
        run.client.supplyResults({Datum::ofTensor(filledTensor(DType::Int32, {2}, 9))});
        run.client.resume();
        CHECK(run.settled() == "finished");
        CHECK(run.numbers("y") == Numbers{-9, -9});
    }
    SECTION("and fails again once the divisor is no longer replaced") {
        run.client.replaceValue({findValue(*run.model, "zero")}, Datum::ofTensor(filledTensor(DType::Int32, {2}, 1)));
        run.client.resume();
        CHECK(run.settled() == "finished");
        run.client.clearReplacements();
        CHECK(run.settled() == "failed at q");
        CHECK(run.numbers("zero") == Numbers{0, 0});
    }
    SECTION("with the model fixed") {
        const Edit edit = edits::setOperator(*run.model, findNode(*run.model, "zero"), "Max");
        run.client.setModel(std::make_shared<const Model>(applyEdits(*run.model, {&edit, 1})));
        CHECK(run.settled() == "q");
        run.client.resume();
        CHECK(run.numbers("y") == Numbers{-1, -1});
    }
}

TEST_CASE("a pause inside a long kernel ends up just before it", "[run]") {
    Remote run(endlessKernel);
    run.client.resume();
    run.awaitNode("y");
    run.client.pause();
    CHECK(run.settled() == "y");
    CHECK(run.client.state().reason == RunState::Reason::Interrupted);
    CHECK(run.numbers("a") == Numbers{-1, -2});

    run.client.resume();
    run.awaitNode("y");
    run.client.stop();
    CHECK(run.client.state().status == RunStatus::Idle);
    run.client.stepInto();
    CHECK(run.settled() == "a");
}

TEST_CASE("an endless loop is paused, or caught by a breakpoint that is set while it runs", "[run]") {
    Remote run(R"(g (float[2] x) => (float[2] y) <bool yes = {1}> {
        y = Loop(, yes, x) <body = body (int64 i, bool go, float[2] v) => (bool go, float[2] w) { w = Neg(v) }> })");
    run.client.resume();
    run.awaitNode("w");
    GENERATE(true, false) ? run.client.pause() : run.client.setBreakpoints({{Breakpoint::Kind::Operator, {}, "Neg"}});
    run.settled();
    CHECK(run.client.state().status == RunStatus::Paused);
    CHECK(std::abs(run.numbers("x")[1]) == 2);
}

TEST_CASE("a blocking run gives the outputs, names the node that failed, and can be cancelled", "[run]") {
    const RunSetup setup{.inputs = {{"x", floats({1, 2})}}, .threads = 1};
    CHECK(runModel(modelFromSyntax(loopAndCall), setup) == std::vector{floats({-25, -49})});
    CHECK_THROWS_WITH(runModel(modelFromSyntax("g (float[2] x) => (y) { y = local.Odd(x) }"), setup),
                      ContainsSubstring("node 'y' (Odd)"));
    Progress progress;
    progress.cancel();
    CHECK_THROWS_AS(runModel(modelFromSyntax(endlessKernel), setup, progress), Cancelled);
}

} // namespace graphloupe::test
