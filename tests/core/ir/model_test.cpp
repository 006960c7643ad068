#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/ir/wire.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace graphloupe {
namespace {

/// In file order: `y = If(c) { return Neg(a) }`, then `a = Relu(x)`.
struct Branching {
    Model model;
    GraphId main = model.addGraph({.name = "main"});
    ValueId x = model.addInput(main, "x");
    ValueId c = model.addInput(main, "c");
    ValueId a = model.addUndefined(main, "a");
    NodeId branch = model.addNode(main, {.op = "If", .inputs = {c}});
    ValueId y = model.addResult(branch, "y");
    GraphId body = model.addSubgraph(branch, "then_branch");
    NodeId neg = model.addNode(body, {.op = "Neg", .inputs = {a}});
    NodeId relu = model.addNode(main, {.op = "Relu", .inputs = {x}, .outputs = {a}});

    Branching() {
        model.addOutput(body, model.addResult(neg, "negated"));
        model.addOutput(main, y);
    }
};

} // namespace

TEST_CASE_METHOD(Branching, "a node runs after the values that its subgraphs read", "[ir]") {
    CHECK(dependencies(model, branch) == std::vector{c, a});
    CHECK(executionOrder(model, main).sorted == std::vector{relu, branch});
    model.setInput(relu, 0, y);
    CHECK(executionOrder(model, main).cyclic == std::vector{branch, relu});
}

TEST_CASE_METHOD(Branching, "changing a copy leaves the original as it was", "[ir]") {
    Model copy = model;
    copy.edit(relu).op = "Tanh";
    copy.removeNodes({&branch, 1});
    CHECK(model[relu].op == "Relu");
    CHECK(model[a].uses.size() == 1);
    CHECK(nodeCount(model) == 3);

    CHECK(nodeCount(copy) == 1);
    CHECK(copy[a].uses.empty());
    CHECK_FALSE(copy.contains(body));
    CHECK(copy[y].role == Value::Role::Undefined);
    CHECK(copy.contains(y));
}

TEST_CASE_METHOD(Branching, "elements are found by the names that people see", "[ir]") {
    CHECK(findNode(model, "negated") == neg);
    CHECK(findGraph(model, "y/then_branch") == body);
    CHECK_THROWS_WITH(findValue(model, "x", body), "graph 'y/then_branch' has no value named 'x'");
}

TEST_CASE_METHOD(Branching, "a model crosses the wire with its ids and data", "[ir]") {
    const Datum data = Datum::ofTuple({Datum::ofTensor(filledTensor(DType::Int4, {3}, -2)), Datum::ofString("\x80")});
    const ValueId weight = model.addConstant(main, "w", data);
    WireWriter writer;
    writer(model);
    const std::string message = writer.take();
    const auto received = WireReader(message).next<Model>();
    CHECK(received[weight].constant == data);
    CHECK(received[a].uses == model[a].uses);
    CHECK(subgraphs(received, branch) == std::vector{body});
    CHECK_THROWS(WireReader(std::string_view(message).substr(0, message.size() - 1)).next<Model>());
}

} // namespace graphloupe
