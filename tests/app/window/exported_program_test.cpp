#include "core/formats/read.h"
#include "core/ir/elements.h"
#include "core/layout/absorption.h"
#include "tests/app/window/driver.h"
#include "widgets/debugger/debugger.h"

using namespace graphloupe;
using test::eventually;

namespace {

constexpr auto printedProgram = R"fx(ExportedProgram:
    class GraphModule(torch.nn.Module):
        def forward(self, x: "f32[s0, 4]"):
            size: "Sym(s0)" = torch.ops.aten.sym_size.int(x, 0)
            # File: net.py:7 in forward, code: filled = x.new_full((len(x), 2), 3.0)
            filled: "f32[s0, 2]" = torch.ops.aten.new_full.default(x, [size, 2], 3.0)
            is_large: "Sym(s0 > 2)" = size > 2
            large = self.large
            small = self.small
            cond = torch.ops.higher_order.cond(is_large, large, small, (filled,));  large = small = None
            chosen: "f32[s0, 2]" = cond[0];  cond = None
            return (chosen,)

        class large(torch.nn.Module):
            def forward(self, a: "f32[s0, 2]"):
                squared: "f32[s0, 2]" = torch.ops.aten.pow.Tensor_Scalar(a, 2);  a = None
                return (squared,)

        class small(torch.nn.Module):
            def forward(self, b: "f32[s0, 2]"):
                negated: "f32[s0, 2]" = torch.ops.aten.neg.default(b);  b = None
                return (negated,)

Graph signature:
    # inputs
    x: USER_INPUT

    # outputs
    chosen: USER_OUTPUT

Range constraints: {s0: VR[3, 8]}
)fx";

std::vector<double> elementsOf(test::Driver& app, std::string_view name) {
    const ValueId value = findValue(app.model(), name);
    REQUIRE(eventually([&] { return app.view().debugger().hasValue(value); }));
    std::optional<Datum> data;
    app.view().debugger().fetch(value, &app.window, [&](Datum fetched) { data = std::move(fetched); });
    REQUIRE(eventually([&] { return data.has_value(); }));
    return toDoubles(data->tensor());
}

} // namespace

TEST_CASE("A pasted exported program shows its lines and sizes, and stops within a branch", "[window][fx]") {
    test::Driver app;
    app.paste(printedProgram);
    app.goTo("name:^filled$");
    CHECK(eventually([&] { return app.shows("in forward: filled ="); }));
    CHECK(inlineText(app.model(), app.model()[findNode(app.model(), "filled")].inputs[1]) == "[s0, 2]");

    app.goTo("name:^squared$");
    app.press("F9");
    app.press("F5");
    // The smallest size that the program takes is 3.
    CHECK(elementsOf(app, "a") == std::vector(6, 3.0));
    CHECK_FALSE(app.view().debugger().hasValue(findValue(app.model(), "chosen")));
    app.press("F5");
    CHECK(elementsOf(app, "chosen") == std::vector(6, 9.0));
}

TEST_CASE("An archive is edited in the inspector and saved in place", "[window][fx]") {
    test::Driver app;
    const std::filesystem::path file = app.folder.path() / "net.pt2";
    std::filesystem::copy_file(test::projectPath("tests/core/formats/torch_export/releases/torch_2_10.pt2"), file);
    app.drop(file);
    app.goTo("name:^gt$");
    app.fill("other", "0.5");
    app.goTo("name:^to$");
    app.fill("dtype", "torch.float64");
    app.press("Ctrl+S");
    REQUIRE(eventually([&] { return !app.document().storage().isModified(); }));

    const Model saved = readModel(file);
    const Node& comparison = saved[findNode(saved, "gt")];
    CHECK(*constantOf(saved, comparison.inputs[1]) == Datum::ofFloat(0.5));
    const Type& result = saved[saved[saved.entry].outputs[0]].type;
    CHECK(result == Type::tensor(DType::Float64, Shape{{2}, saved[saved[saved.entry].inputs[0]].type.shape->front()}));
}
