#include "core/ir/traversal.h"
#include "tests/app/window/driver.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

struct OpenSlopes {
    OpenSlopes() {
        app.drop(app.folder.write("slopes.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
            slopes (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> {
                [square] s = Mul(w, w)
                [one] a = LeakyRelu <alpha = 0.5> (x)
                [sum] b = Add(a, s)
                [two] y = LeakyRelu(b)
            })"));
    }

    void selectBothSlopes() const {
        app.document().navigation().select({{findNode(app.model(), "one"), findNode(app.model(), "two")}, {}});
        app.settle();
    }

    test::Driver app;
};

} // namespace

TEST_CASE_METHOD(OpenSlopes, "A pass shows what it did before it is kept", "[window][bulk]") {
    app.command("Fold Constants");
    app.click("Apply");
    REQUIRE(test::eventually([&] { return app.shows("Nodes: 4 → 3"); }));
    CHECK(app.shows("the largest difference is 0"));
    app.click("Discard");
    app.settle();
    CHECK(nodeCount(app.model()) == 4);
    CHECK_FALSE(app.document().history().canUndo());

    app.command("Fold Constants");
    app.click("Apply");
    app.click("Keep");
    app.settle();
    CHECK(nodeCount(app.model()) == 3);
    app.press("Ctrl+Z");
    app.settle();
    CHECK(nodeCount(app.model()) == 4);
}

TEST_CASE_METHOD(OpenSlopes, "The selected nodes are edited, renamed and replaced together", "[window][bulk]") {
    selectBothSlopes();
    CHECK(app.find<QLineEdit>("alpha").placeholderText() == "several values");
    app.fill("alpha", "0.25");
    CHECK(app.document().history().position() == 1);

    app.canvas().setFocus();
    app.press("F2");
    app.answer("act/*");
    for (const char* name : {"act/one", "act/two"}) {
        CHECK(*app.model()[findNode(app.model(), name)].attribute("alpha") == Datum::ofFloat(0.25));
    }

    app.command("Replace Nodes");
    CHECK(app.find<QLineEdit>("Nodes").text() == "the selection (2 nodes)");
    app.fill("With", "F (x) => (y) { y = Relu(x) }");
    app.click("Keep");
    app.settle();
    CHECK(app.model()[findNode(app.model(), "y")].name == "act/two/Relu");
    CHECK(app.model()[findNode(app.model(), "a")].op == "Relu");
}

TEST_CASE_METHOD(OpenSlopes, "Another model is merged in front", "[window][bulk]") {
    app.folder.write("before.onnxtxt", R"(<ir_version: 9, opset_import: ["" : 18]>
        before (uint8[3] bytes) => (float[3] pixels) { pixels = Cast <to = 1> (bytes) })");
    app.command("Merge with a Model");
    app.type("before.onnxtxt");
    app.fill("Connect", "pixels = x");
    CHECK(app.model()[app.model().entry].inputs == std::vector{findValue(app.model(), "bytes")});
    CHECK(app.model()[findNode(app.model(), "one")].inputs == std::vector{findValue(app.model(), "pixels")});
}

} // namespace graphloupe
