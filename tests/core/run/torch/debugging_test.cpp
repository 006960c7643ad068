#include "core/formats/read.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/run/client.h"

#include <catch2/catch_test_macros.hpp>

namespace graphloupe {
namespace {

using Numbers = std::vector<double>;

/// It writes to its input, to a weight, and through a view.
constexpr auto mutatingGraph = R"(graph(%x : Float(2)):
  %zero : int = prim::Constant[value=0]()
  %one : int = prim::Constant[value=1]()
  %ten : int = prim::Constant[value=10]()
  %w : Float(2) = prim::Constant[value= 100  200 [ CPUFloatType{2} ]]()
  %y : Tensor = aten::neg(%x)
  %before : Tensor = aten::mul(%y, %ten)
  %first : Tensor = aten::select(%y, %zero, %zero)
  %step : Tensor = aten::sum(%x)
  %a : Tensor = aten::add_(%first, %step, %one)
  %b : Tensor = aten::add_(%w, %y, %one)
  %c : Tensor = aten::mul_(%x, %ten)
  %noise : Tensor = aten::rand_like(%x)
  %after : Tensor = aten::add(%w, %x, %one)
  return (%after, %y)
)";

/// It writes to `w` only if `writes` is set.
constexpr auto branchingGraph = R"(graph(%x : Float(2), %w : Float(2), %writes : bool):
  %y : Tensor = aten::neg(%x)
  %z : Tensor = aten::abs(%y)
   = prim::If(%writes)
    block0():
      %a : Tensor = aten::mul_(%w, %x)
      -> ()
    block1():
      -> ()
  %read : Tensor = aten::neg(%w)
  return (%z, %read)
)";

Datum floats(Sizes sizes, const Numbers& numbers) {
    return Datum::ofTensor(tensorFromDoubles(DType::Float32, std::move(sizes), numbers));
}

struct Debugging {
    Snapshot model;
    RunClient client;

    explicit Debugging(Model graph = readModelFromMemory(mutatingGraph))
        : model(std::make_shared<const Model>(std::move(graph))) {
        client.setModel(model);
        client.setSetup({.inputs = {{"x", floats({2}, {1, 2})}, {"writes", Datum::ofBool(true)}}});
        client.resume();
        settle(RunStatus::Finished);
    }

    void settle(RunStatus status) {
        REQUIRE(client.wait(60'000));
        INFO(client.state().message);
        REQUIRE(client.state().status == status);
    }

    Numbers shown(std::string_view name, bool asOutput = false) {
        Reply<Datum> answer;
        client.fetch({.value = findValue(*model, name), .asOutput = asOutput}, &client,
                     [&](Reply<Datum> reply) { answer = std::move(reply); });
        REQUIRE(client.wait(60'000));
        REQUIRE(answer.error.empty());
        return toDoubles(answer.value.tensor());
    }
};

TEST_CASE_METHOD(Debugging, "Going back and starting again undo a Torch graph's writes", "[torch]") {
    const Numbers noise = shown("noise");
    CHECK(shown("after") == Numbers{112, 218});
    CHECK(shown("y") == Numbers{-1, -2});
    CHECK(shown("y", true) == Numbers{2, -2});

    client.runToNode(findNode(*model, "a"));
    settle(RunStatus::Paused);
    CHECK(shown("x") == Numbers{1, 2});
    CHECK(shown("first") == Numbers{-1});
    client.resume();
    settle(RunStatus::Finished);
    CHECK(shown("after") == Numbers{112, 218});

    client.restart(true);
    settle(RunStatus::Finished);
    CHECK(shown("after") == Numbers{112, 218});
    CHECK(shown("noise") == noise);
}

TEST_CASE_METHOD(Debugging, "A replaced value or an edit reruns a Torch graph from before its writes", "[torch]") {
    const Numbers noise = shown("noise");
    client.replaceValue({findValue(*model, "step")}, floats({}, {50}));
    settle(RunStatus::Finished);
    CHECK(shown("before") == Numbers{-10, -20});
    CHECK(shown("after") == Numbers{159, 218});
    CHECK(shown("noise") == noise);

    // The replacement itself is written to.
    client.replaceValue({findValue(*model, "y")}, floats({2}, {5, 6}));
    settle(RunStatus::Finished);
    CHECK(shown("y") == Numbers{5, 6});
    CHECK(shown("after") == Numbers{165, 226});
    client.clearReplacements();
    settle(RunStatus::Finished);

    // A write where there was none reaches the values that read the tensor afterwards.
    Model edited = *model;
    edited.edit(findNode(edited, "before")).op = "aten::mul_";
    client.setModel(std::make_shared<const Model>(edited));
    settle(RunStatus::Finished);
    CHECK(shown("first") == Numbers{-10});
    CHECK(shown("after") == Numbers{103, 200});
}

TEST_CASE("A rerun of a Torch graph takes over what is unaffected, and not what read a written weight", "[torch]") {
    Model graph = readModelFromMemory(branchingGraph);
    const ValueId weight = graph.addConstant(graph.entry, "weight", floats({2}, {10, 20}));
    graph.setInput(findNode(graph, "a"), 0, weight);
    graph.setInput(findNode(graph, "read"), 0, weight);
    Debugging run(std::move(graph));
    CHECK(run.shown("read") == Numbers{-10, -40});

    run.client.replaceValue({findValue(*run.model, "writes")}, Datum::ofBool(false));
    run.settle(RunStatus::Finished);
    CHECK(run.shown("read") == Numbers{-10, -20});
    CHECK(run.shown("z") == Numbers{1, 2});
    CHECK(run.client.state().reusedSteps == 2);
}

} // namespace
} // namespace graphloupe
