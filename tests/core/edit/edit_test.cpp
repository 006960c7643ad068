#include "core/analysis/check.h"
#include "core/edit/edits.h"
#include "core/edit/history.h"
#include "core/formats/literal.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/core/edit/sample.h"

#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::IsEmpty;

struct Editing {
    Model model = test::editSample();

    ValueId value(std::string_view name) const { return findValue(model, name); }
    NodeId node(std::string_view name) const { return findNode(model, name); }
    Use slot(std::string_view name, std::uint32_t index) const { return {node(name), model[node(name)].graph, index}; }
    void apply(const Edit& edit) { model = applyEdits(model, {&edit, 1}); }
    std::vector<std::string> errors() const {
        std::vector<std::string> messages;
        for (const Diagnostic& problem : checkModel(model, inferShapes(model))) {
            if (problem.severity == Severity::Error) {
                messages.push_back(problem.message);
            }
        }
        return messages;
    }
};

} // namespace

TEST_CASE_METHOD(Editing, "a cycle is refused, also one that passes through a branch", "[edit]") {
    CHECK_THROWS_WITH(apply(edits::rewire(model, slot("a", 0), value("f"))), ContainsSubstring("cycle"));
    CHECK_THROWS_WITH(apply(edits::rewire(model, slot("t", 0), value("y"))), ContainsSubstring("cycle"));
    CHECK_THROWS_WITH(apply(edits::rewire(model, slot("b", 0), value("t"))), ContainsSubstring("cannot see"));
}

TEST_CASE_METHOD(Editing, "a name is refused where scopes would clash, and allowed in a sibling", "[edit]") {
    CHECK_THROWS_WITH(apply(edits::renameValue(model, value("a"), "t")), ContainsSubstring("taken"));
    CHECK_THROWS_WITH(apply(edits::renameValue(model, value("t"), "w")), ContainsSubstring("taken"));
    apply(edits::renameValue(model, value("t"), "e"));
    CHECK_THAT(errors(), IsEmpty());
}

TEST_CASE_METHOD(Editing, "an unfinished graph is allowed, and flagged until it is wired", "[edit]") {
    const NodeId added{model.nodeLimit()};
    apply(edits::addNode(model, model.entry, {.op = "Div"}));
    REQUIRE(model[added].inputs.size() == 2);
    CHECK(errors().size() == 2);
    apply(edits::rewire(model, {added, model.entry, 0}, value("a")));
    apply(edits::rewire(model, {added, model.entry, 1}, value("w")));
    apply(edits::rewire(model, slot("b", 0), model[added].outputs[0]));
    CHECK_THAT(errors(), IsEmpty());
    CHECK(model[model.entry].nodes[1] == added);
}

TEST_CASE_METHOD(Editing, "deleting with dependents follows uses into branches", "[edit]") {
    const NodeId leaky = node("b");
    apply(edits::deleteNodes(model, {&leaky, 1}, true));
    CHECK(model[model.entry].nodes == std::vector{node("a")});
    CHECK(model[model.entry].outputs.empty());
    CHECK(model[model.entry].inputs.size() == 2);
}

TEST_CASE_METHOD(Editing, "nodes pasted into another model bring their weights, branches and functions", "[edit]") {
    const Model source = model;
    model = test::onnxFromText(R"(<ir_version: 9, opset_import: ["" : 18]>
                                  other (float[2] x, bool flag) => (float[2] a) { a = Relu(x) })");
    apply(edits::paste(model, model.entry, source, source[source.entry].nodes).at(0));
    CHECK(nodeCount(model) == 1 + nodeCount(source));
    CHECK(toDoubles(constantOf(model, value("w"))->tensor()) == std::vector<double>{1, 2});
    CHECK(model[model[node("f")].callee].name == "Scale");

    apply(edits::rewire(model, slot("a_1", 0), value("a")));
    apply(edits::rewire(model, slot("y", 0), value("flag")));
    CHECK_THAT(errors(), IsEmpty());
}

TEST_CASE_METHOD(Editing, "nodes pasted into their own model read what the originals read", "[edit]") {
    const NodeId branch = node("y");
    apply(edits::paste(model, model.entry, model, {&branch, 1}).at(0));
    CHECK(dependencies(model, node("y_1")) == dependencies(model, branch));
    CHECK_THAT(errors(), IsEmpty());
}

TEST_CASE_METHOD(Editing, "reordering a function's inputs reorders the arguments of its calls", "[edit]") {
    const GraphId function = findGraph(model, "Scale");
    apply(edits::addInput(model, function, "extra", {}));
    apply(edits::rewire(model, slot("f", 1), value("w")));
    apply(edits::reorderInputs(model, function, std::vector{value("extra"), value("p")}));
    CHECK(model[node("f")].inputs == std::vector{value("w"), value("b")});
}

TEST_CASE_METHOD(Editing, "a new edit after undo forgets what was undone", "[edit]") {
    History history(std::make_shared<Model>(model));
    for (const char* name : {"first", "second"}) {
        const Edit edit = edits::renameValue(model, value("a"), name);
        history.undo();
        history.push({edit.description, {edit}, std::make_shared<Model>(applyEdits(model, {&edit, 1}))});
    }
    CHECK_FALSE(history.canRedo());
    CHECK(editScriptText(history.appliedEdits()) ==
          "{\"version\": 1, \"edits\": [\n  {\"op\": \"rename\", \"value\": \"a\", \"to\": \"second\"}\n]}\n");
}

TEST_CASE("every kind of datum reads back from its JSON", "[edit]") {
    std::vector<Datum> data{Datum(),
                            Datum::ofFloat(2),
                            Datum::ofFloat(-INFINITY),
                            Datum::ofString("\x80"),
                            Datum::ofSymbol("U"),
                            Datum::ofInts({}),
                            Datum::ofList({Datum::ofInt(1), Datum::ofFloat(1.5)}),
                            Datum::ofDict({Datum::ofInt(1)}, {Datum::ofTuple({Datum::ofBool(true)})}),
                            Datum::ofTensor(Tensor::fromStrings({2}, {"a", "\xFF"}))};
    for (const DType dtype : allDTypes()) {
        if (dtype != DType::String) {
            data.push_back(Datum::ofTensor(filledTensor(dtype, {1, 3}, 1)));
            data.push_back(Datum::ofTensor(tensorFromDoubles(dtype, {3}, std::vector{0.1, -1.0, 2.0})));
            data.push_back(Datum::ofTensor(filledTensor(dtype, {101}, 1).loaded()));
        }
    }
    for (const Datum& datum : data) {
        const std::string text = jsonText(datumToJson(datum), -1);
        INFO(text);
        CHECK(parseLiteral(text) == datum);
    }
}

TEST_CASE("a literal takes the declared dtype, and is refused where it does not fit", "[edit]") {
    CHECK(parseLiteral("[[1, 2]]", Type::of(Type::Kind::Tensor)).type() ==
          Type::tensorOfSizes(DType::Int64, Sizes{1, 2}));
    CHECK(toDoubles(parseLiteral("[1, \"inf\"]", Type::tensor(DType::Float16)).tensor()) ==
          std::vector<double>{1, INFINITY});
    CHECK_THROWS_WITH(parseLiteral("256", Type::tensor(DType::UInt8)), "256 does not fit in uint8");
    CHECK_THROWS_WITH(parseLiteral("0.5", Type::tensor(DType::Int32)), ContainsSubstring("whole number"));
    CHECK_THROWS_WITH(parseLiteral("[[1], [2, 3]]", Type::tensor(DType::Int32)), ContainsSubstring("axis 1"));
}

} // namespace graphloupe
