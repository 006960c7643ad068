#include "core/formats/read.h"
#include "core/ir/lookup.h"
#include "core/layout/scene_query.h"
#include "tests/support/sketch.h"

#include <catch2/catch_test_macros.hpp>

using namespace graphloupe;

namespace {

/// `a(Relu b(…))`, with the members of repeats left out.
std::string outline(const Model& model, const GroupTree& tree, GroupId id = GroupTree::root) {
    std::string text;
    for (const Member& member : tree[id].members) {
        text += text.empty() ? "" : " ";
        if (member.node) {
            text += model[member.node].op;
        } else if (const Group& group = tree[member.group]; group.repeats > 1) {
            text += fmt::format("{} x{}", group.label, group.repeats);
        } else {
            text += fmt::format("{}({})", group.label, outline(model, tree, member.group));
        }
    }
    return text;
}

std::string outline(const Snapshot& model, const GroupingOptions& options = {}) {
    return outline(*model, GroupTree(*model, model->entry, options));
}

std::string rowsOf(const Scene& scene, NodeId node) {
    std::string text;
    for (const Box::Row& row : findBox(scene, node).box->rows) {
        text += fmt::format("{}={} ", row.name.toStdString(), row.text.toStdString());
    }
    return text;
}

} // namespace

TEST_CASE("Scopes become groups, unless they hold one node or one other scope", "[layout]") {
    test::Sketch sketch;
    const ValueId conv = sketch.node("Conv", {sketch.input("x")}, "/net/stem/conv1/Conv");
    ValueId x = sketch.node("Relu", {conv}, "/net/stem/Relu");
    x = sketch.node("Tanh", {sketch.node("Neg", {x}, "/net/head/inner/Neg")}, "/net/head/inner/Tanh");
    const Snapshot model = sketch.finish(x);
    CHECK(outline(model) == "stem(Conv Relu) head/inner(Neg Tanh)");
    CHECK(GroupTree(*model, model->entry).captionOf(sketch.producer(conv)) == "conv1");
    CHECK(outline(model, {.byScope = false}) == "Conv Relu Neg Tanh");
}

TEST_CASE("A scope that is entered twice is split, and a nameless node joins the scope around it", "[layout]") {
    test::Sketch sketch;
    ValueId x = sketch.input("x");
    for (const char* name : {"/a/Abs", "", "/a/Neg", "/Exp", "/a/Log", "/a/Sin"}) {
        x = sketch.node(*name == 0 ? "Relu" : std::string(name).substr(std::string(name).size() - 3), {x}, name);
    }
    CHECK(outline(sketch.finish(x)) == "a(Abs Relu Neg) Exp a(Log Sin)");
}

TEST_CASE("Repeated blocks are found with and without names", "[layout]") {
    CHECK(outline(test::layeredModel(32)) == "Abs Sign layers.0 … 31 x32");
    CHECK(outline(test::layeredModel(32, false)) == "Abs Sign block 0 … 31 x32");
}

TEST_CASE("Blocks that are wired differently are no repeat", "[layout]") {
    Model model = *test::layeredModel(6);
    model.setInput(findNode(model, "/layers.3/mlp/Sigmoid"), 0, findValue(model, "/layers.3/mlp/MatMul_out"));
    const std::string text = outline(std::make_shared<const Model>(model));
    CHECK(text.starts_with("Abs Sign layers.0 … 2 x3 layers.3("));
    CHECK(text.ends_with("layers.4 … 5 x2"));
}

TEST_CASE("A node that all layers share belongs to none of them", "[layout]") {
    Model model = *test::layeredModel(8);
    model.edit(findNode(model, "/Sign")).name = "/layers.0/attention/Sign";
    CHECK(outline(std::make_shared<const Model>(model)) == "Abs Sign layers.0 … 7 x8");
}

TEST_CASE("The loose nodes that prepare a large model's inputs are one group", "[layout]") {
    Model model = *test::layeredModel(32);
    const NodeId first = findNode(model, "/Abs");
    for (int i = 0; i < 6; ++i) {
        const NodeId node = model.addNode(model.entry, {.op = "Neg", .name = "/Neg", .inputs = model[first].inputs});
        model.setInput(first, 0, model.addResult(node, ""));
    }
    const std::string text = outline(std::make_shared<const Model>(model));
    CHECK(text.starts_with("input preparation("));
    CHECK(text.ends_with(") layers.0 … 31 x32"));
}

TEST_CASE("A long nameless graph is cut into small groups that hold every node once", "[layout]") {
    const Snapshot model = test::tangledModel(5000, 30, 1);
    const GroupTree tree(*model, model->entry);
    std::vector<NodeId> nodes = tree.nodesIn(GroupTree::root);
    std::ranges::sort(nodes);
    CHECK(nodes == (*model)[model->entry].nodes);
    for (GroupId id{0}; id.index < tree.size(); ++id.index) {
        REQUIRE(tree[id].members.size() <= 64);
    }
}

TEST_CASE("Shape arithmetic is a group of its own, or folds away", "[layout]") {
    test::Sketch sketch;
    const ValueId x = sketch.input("x");
    const ValueId zero =
        sketch.model.addConstant(sketch.graph, "zero", Datum::ofTensor(filledTensor(DType::Int64, {1}, 0)));
    const ValueId size = sketch.node("Gather", {sketch.node("Shape", {x}), zero});
    const ValueId shape = sketch.node("Concat", {size, sketch.node("Neg", {size})});
    const Snapshot model = sketch.finish(sketch.node("Reshape", {x, shape}));
    CHECK(outline(model) == "shapes(Shape Gather Neg Concat) Reshape");
    CHECK(outline(model, {.absorbShapeArithmetic = true}) == "Reshape");
}

TEST_CASE("Torch's constants, lists and attribute chains fold into their user by argument name", "[layout]") {
    const auto model = std::make_shared<const Model>(readModelFromMemory(R"(graph(%self : __torch__.Net, %x : Tensor):
  %one : int = prim::Constant[value=1]()
  %two : int = prim::Constant[value=2]()
  %none : NoneType = prim::Constant()
  %conv : __torch__.Conv = prim::GetAttr[name="conv"](%self)
  %w : Tensor = prim::GetAttr[name="weight"](%conv)
  %stride : int[] = prim::ListConstruct(%two, %one)
  %y : Tensor = aten::conv2d(%x, %w, %none, %stride, %stride, %stride, %two)
  return (%y)
)"));
    layout::LayoutCache cache;
    const auto scene = buildScene({model, model->entry}, cache);
    CHECK(outline(model) == "aten::conv2d");
    CHECK(rowsOf(*scene, findNode(*model, "y")) ==
          "weight=conv.weight stride=[2, 1] padding=[2, 1] dilation=[2, 1] groups=2 ");
    CHECK(findBox(*scene, findNode(*model, "stride")).box == findBox(*scene, findNode(*model, "y")).box);
    CHECK(GroupTree(*model, model->entry, {.absorbConstants = false}).order().size() == 7);
}

TEST_CASE("MindSpore's Load and UpdateState fold into their user", "[layout]") {
    test::Sketch sketch;
    const ValueId monad = sketch.model.addConstant(sketch.graph, "", Datum::ofSymbol("U"));
    const ValueId loaded = sketch.node("Load", {sketch.input("fc.weight", {4, 8}), monad});
    const ValueId product = sketch.node("MatMul", {sketch.input("x"), loaded});
    const Snapshot model = sketch.finish(sketch.node("Depend", {product, sketch.node("UpdateState", {monad, loaded})}));
    layout::LayoutCache cache;
    const auto scene = buildScene({model, model->entry}, cache);
    CHECK(outline(model) == "MatMul Depend");
    CHECK(rowsOf(*scene, sketch.producer(product)) == "B=4×8 ");
    CHECK(scene->root().boxes.size() == 4);
}

TEST_CASE("Equal groups are laid out once, and an edit lays out only its group and those around it", "[layout]") {
    const Snapshot model = test::layeredModel(40);
    layout::LayoutCache cache;
    const auto scene = buildScene({.model = model, .graph = model->entry, .unfoldAll = true}, cache);
    CHECK(cache.misses() == 5);

    Model edited = *model;
    const NodeId tanh = findNode(edited, "/layers.39/mlp/Tanh");
    edited.edit(tanh).op = "HardSigmoid";
    const auto after = buildScene(
        {.model = std::make_shared<const Model>(edited), .graph = model->entry, .previous = scene, .open = scene->open},
        cache);
    CHECK(findBox(*after, tanh).box->title == u"HardSigmoid");
    CHECK(std::ranges::count(after->open, false) == 0);
    // The layer with its two halves, the repeat that it has left, and the root.
    CHECK(cache.misses() == 5 + 5);
}
