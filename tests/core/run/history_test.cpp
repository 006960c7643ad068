#include "core/base/source_file.h"
#include "core/catalog/worker/worker_catalog.h"
#include "core/edit/edits.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"
#include "core/workflows/node_case.h"
#include "tests/core/run/models.h"
#include "tests/support/files.h"

namespace graphloupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Numbers = std::vector<double>;

constexpr std::string_view twoPaths = R"(g (float[2] x) => (float[2] y) <float[2] w = {10, 20}> {
    n = Neg(x)
    left = LeakyRelu<alpha = 0.5>(n)
    scaled = Mul(x, w)
    right = Abs(scaled)
    y = Add(left, right) })";

constexpr std::string_view randomLoop = R"(g (float[1000] x) => (float[1000] y, float[8,1000] all) <int64 n = {8}> {
    noise = RandomNormalLike(x)
    a = Add(x, noise)
    b = Tanh(x)
    c = Add(b, b)
    d, all = Loop(n, , a) <body = body (int64 i, bool go, float[1000] v) => (bool more, float[1000] w, float[1000] r) {
        more = Identity(go)
        r = RandomUniformLike<seed = 3.0>(v)
        w = Mul(v, r)
    }>
    y = Add(c, d) })";

void edit(Debugged& run, const Edit& change) {
    run.model = std::make_shared<const Model>(applyEdits(*run.model, {&change, 1}));
    run.session.setModel(run.model);
}

constexpr std::string_view sumOfProducts = R"(g (float[N] x) => (float y) <float[1] w = {1}> {
    products = Mul(x, w)
    y = ReduceSum<keepdims = 0>(products) })";

/// Large enough to be mapped.
constexpr std::int64_t storedCount = 1 << 15;

/// Writes into the file, as exporters do. `padding` tells the versions apart where the clock is coarse.
std::filesystem::path writeFloats(const TemporaryFolder& folder, double number, std::size_t padding) {
    const Tensor tensor = filledTensor(DType::Float32, {storedCount}, number).loaded();
    return folder.write("floats", std::string(tensor.bytes().view()) + std::string(padding, ' '));
}

Datum floatsIn(const std::filesystem::path& path) {
    return Datum::ofTensor({DType::Float32, {storedCount}, FileData{SourceFile::open(path), 0, 4 * storedCount}});
}

} // namespace

TEST_CASE("after an edit only what depends on it runs again", "[run]") {
    Debugged run(twoPaths);
    run.session.resume();
    edit(run, edits::setAttribute(*run.model, run.node("left"), "alpha", Datum::ofFloat(2)));
    CHECK(run.where() == "finished");
    CHECK(run.numbers("y") == Numbers{8, 36});
    CHECK(run.session.state().computedSteps == 2);

    edit(run, edits::setWeight(*run.model, run.value("w"), floats({1, 1})));
    CHECK(run.numbers("y") == Numbers{-1, -2});
    CHECK(run.session.state().computedSteps == 3);

    edit(run, edits::renameValue(*run.model, run.value("n"), "m"));
    CHECK(run.session.state().computedSteps == 0);
}

TEST_CASE("an edit leaves the run at its place, or at the next node if that one is gone", "[run]") {
    Debugged run(twoPaths);
    run.session.runToNode(run.node("right"));
    edit(run, edits::bypass(*run.model, run.node("n")));
    CHECK(run.where() == "right");
    CHECK(run.numbers("left") == Numbers{1, 2});
    edit(run, edits::bypass(*run.model, run.node("right")));
    CHECK(run.where() == "y");
}

TEST_CASE("another input reruns what depends on it, and a restart everything", "[run]") {
    Debugged run("g (float[2] x, float[2] z) => (float[2] y) { a = Neg(x) b = Exp(z) y = Add(a, b) }");
    run.session.resume();
    run.session.setSetup({.inputs = {{"x", floats({3, 4})}}, .threads = 1});
    CHECK(run.numbers("a") == Numbers{-3, -4});
    CHECK(run.session.state().reusedSteps == 1);
    run.session.stop();
    run.session.resume();
    CHECK(run.session.state().computedSteps == 3);
}

TEST_CASE("an input or weight whose file is written over and chosen again has its new numbers", "[run]") {
    const bool isWeight = GENERATE(false, true);
    const TemporaryFolder folder;
    const auto setupWith = [&](double number, std::size_t padding) {
        RunSetup setup{.threads = 1};
        (isWeight ? setup.weights : setup.inputs)["x"] = floatsIn(writeFloats(folder, number, padding));
        return setup;
    };
    Debugged run(sumOfProducts, setupWith(1, 0));
    run.session.resume();
    CHECK(run.numbers("y") == Numbers{1.0 * storedCount});
    run.session.setSetup(setupWith(2, 1));
    CHECK(run.numbers("y") == Numbers{2.0 * storedCount});
}

TEST_CASE("a file of weights that is written over is noticed after an edit too", "[run]") {
    const TemporaryFolder folder;
    const std::filesystem::path path = writeFloats(folder, 1, 0);
    Debugged run(sumOfProducts, {.inputs = {{"x", floats({3})}}});
    // The worker opens the file anew for each version of the model.
    for (int version = 0; version < 2; ++version) {
        Model model = *run.model;
        model.edit(run.value("w")).constant = floatsIn(path);
        run.session.setModel(std::make_shared<const Model>(std::move(model)));
        run.session.resume();
        CHECK(run.numbers("y") == Numbers{3.0 * storedCount});
    }
    writeFloats(folder, 2, 1);
    run.session.stop();
    run.session.resume();
    CHECK_THAT(run.session.state().message, ContainsSubstring("reload"));
}

TEST_CASE("a value replaced in one iteration holds for that one alone, until it is cleared", "[run]") {
    Debugged run(loopAndCall);
    run.session.runToNode(run.node("next"));
    run.session.runToNode(run.node("next"));
    run.session.replace(run.session.replacementOf({run.value("f")}, floats({100, 200})));
    CHECK((run.where() == "next" && run.session.state().stack[0].iteration == 1));
    CHECK(run.session.summarize({run.value("f")}).replaced);
    run.session.resume();
    CHECK(run.numbers("b") == Numbers{104, 206});
    run.session.clearReplacements();
    CHECK(run.numbers("b") == Numbers{5, 7});
}

TEST_CASE("inputs and weights can be replaced too", "[run]") {
    Debugged run(twoPaths);
    run.session.resume();
    run.session.replace(run.session.replacementOf({run.value("w")}, floats({0, 0})));
    CHECK(run.numbers("y") == Numbers{-0.5, -1});
    CHECK(run.session.state().reusedSteps == 2);
    run.session.replace(run.session.replacementOf({run.value("x")}, floats({-1, -2})));
    CHECK(run.numbers("y") == Numbers{1, 2});
}

TEST_CASE("the run goes on from results supplied for a node that cannot run", "[run]") {
    Debugged run("g (float[2] x) => (float[2] y) { a = local.Unknown(x) y = Neg(a) }");
    run.session.resume();
    REQUIRE(run.where() == "failed at a");
    run.session.replace(run.session.resultsOfCurrentNode({floats({7, 8})}));
    CHECK(run.where() == "after a");
    run.session.resume();
    CHECK(run.numbers("y") == Numbers{-7, -8});
}

TEST_CASE("what derives from a made-up weight is marked, unless the weight is given", "[run]") {
    Debugged run(twoPaths);
    Model model = *run.model;
    model.edit(run.value("w")).constant = Datum::ofTensor({DType::Float32, {2}, MissingData{}});
    run.session.setModel(std::make_shared<const Model>(model));
    run.session.resume();
    const auto isMadeUp = [&](std::string_view name) { return run.session.summarize({run.value(name)}).madeUp; };
    CHECK((isMadeUp("w") && isMadeUp("right") && isMadeUp("y") && !isMadeUp("left")));
    CHECK(run.session.state().madeUpWeights == std::vector<std::string>{"w"});

    SECTION("in the setup") {
        run.session.setSetup({.inputs = {{"x", floats({1, 2})}}, .weights = {{"w", floats({1, 1})}}});
    }
    SECTION("by an edit") {
        edit(run, edits::setWeight(*run.model, run.value("w"), floats({1, 1})));
    }
    CHECK(run.session.state().madeUpWeights.empty());
    CHECK(run.numbers("y") == Numbers{0.5, 1});
    CHECK_FALSE(isMadeUp("y"));
}

TEST_CASE("past the memory budget statistics stay, and data comes back identical", "[run]") {
    Debugged roomy(randomLoop, {});
    Debugged tight(randomLoop, {.memory = 1});
    roomy.session.resume();
    tight.session.resume();
    CHECK(tight.session.state().keptBytes * 3 < roomy.session.state().keptBytes);
    CHECK(tight.session.summarize({tight.value("c")}).statistics.mean ==
          roomy.session.summarize({roomy.value("c")}).statistics.mean);
    for (const char* name : {"y", "c", "noise", "a", "x", "d", "b", "all"}) {
        CHECK(tight.numbers(name) == roomy.numbers(name));
    }
    for (const std::int64_t iteration : {5, 0, 7}) {
        CHECK(tight.numbers("w", iteration) == roomy.numbers("w", iteration));
    }
    CHECK(roomy.numbers("r", 0) != roomy.numbers("r", 1));

    for (Debugged* run : {&roomy, &tight}) {
        edit(*run, edits::setOperator(*run->model, run->node("c"), "Mul"));
    }
    CHECK(tight.numbers("y") == roomy.numbers("y"));
}

TEST_CASE("a very long run forgets its oldest steps, and still counts them", "[run]") {
    Debugged run(R"(g (float[2] x) => (float[2] y) <int64 n = {500}, float one = {1}> {
        a = Neg(x)
        y = Loop(n, , a) <body = body (int64 i, bool go, float[2] v) => (bool go, float[2] w) { w = Add(v, one) }> })");
    run.session.setTimelineCapacity(20);
    run.session.resume();
    CHECK(run.numbers("y") == Numbers{499, 498});
    CHECK(run.numbers("a") == Numbers{-1, -2});
    const std::vector<NodeProfile> profile = run.session.profile(false);
    CHECK(std::ranges::find(profile, run.node("w"), &NodeProfile::node)->count == 500);
    run.session.seek(0);
    CHECK(run.session.state().stack[0].iteration == 480);
    CHECK_THROWS_WITH(run.numbers("w", 3), ContainsSubstring("no value"));
}

TEST_CASE("a node is saved with its inputs as a model that gives its results", "[run]") {
    Debugged run(loopAndCall);
    run.session.resume();
    const auto name = GENERATE("next", "b", "c");
    std::vector<Datum> operands;
    for (const ValueId value : dependencies(*run.model, run.node(name))) {
        operands.push_back(run.session.fetch({value}));
    }
    const Datum result = run.session.fetch({run.value(name)});
    const TemporaryFolder folder;
    saveNodeCase(*run.model, run.node(name), operands, {&result, 1}, folder / "case");

    const auto single = std::make_shared<const Model>(readModel(folder / "case/model.onnx"));
    const Graph& graph = (*single)[single->entry];
    CHECK(graph.nodes.size() == 1);
    RunSetup setup;
    for (const ValueId input : graph.inputs) {
        const auto file = folder / fmt::format("case/test_data_set_0/input_{}.pb", setup.inputs.size());
        setup.inputs[(*single)[input].name] = readTensorValue(file);
    }
    Session session(makeProvider);
    session.setSetup(setup);
    session.setModel(single);
    session.resume();
    CHECK(session.fetch({graph.outputs[0]}) == result);
    CHECK(readTensorValue(folder / "case/test_data_set_0/output_0.pb") == result);
}

} // namespace graphloupe::test
