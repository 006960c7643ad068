#include "tests/app/window/driver.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"

#include <QtWidgets>

#include <catch2/generators/catch_generators.hpp>
#include <fmt/format.h>

using namespace graphloupe;

namespace {

/// The tensor as a weight, as the value of a Constant and as another attribute.
std::string modelHolding(const std::string& tensor) {
    return fmt::format(R"(ir_version: 9 opset_import {{ version: 18 }}
        graph {{
            name: "damaged"
            initializer {{ name: "w" {0} }}
            node {{ op_type: "Constant" output: "c" attribute {{ name: "value" type: TENSOR t {{ {0} }} }} }}
            node {{ op_type: "Add" input: "x" input: "w" output: "a" }}
            node {{ op_type: "Reshape" input: "a" input: "c" output: "b" }}
            node {{ op_type: "ConstantOfShape" input: "b" output: "y"
                    attribute {{ name: "value" type: TENSOR t {{ {0} }} }} }}
            input {{ name: "x" type {{ tensor_type {{ elem_type: 7 shape {{ dim {{ dim_value: 1 }} }} }} }} }}
            output {{ name: "y" }}
        }})",
                       tensor);
}

} // namespace

TEST_CASE("A tensor whose data does not fit its shape can be drawn and inspected", "[window]") {
    const std::string tensor =
        GENERATE("data_type: 7", "data_type: 1 dims: 1 float_data: [1, 2]", "data_type: 8 dims: 2 string_data: 'a'",
                 "data_type: 7 dims: -1", "data_type: 1 dims: [4611686018427387904, 4]", "data_type: 99 raw_data: 'a'");
    INFO(tensor);
    test::Driver app;
    app.drop(app.folder.write("damaged.txtpb", modelHolding(tensor)));
    CHECK_FALSE(app.canvas().rectOf(findNode(app.model(), "a")).isEmpty());

    app.press("F5");
    const DebugSession& session = app.view().debugger().session();
    REQUIRE(test::eventually([&] { return session.state().status == RunStatus::Failed; }));
    app.press("Ctrl+Return");
    for (const char* result : {"c", "a", "b", "y"}) {
        const NodeId node = findNode(app.model(), result);
        app.document().navigation().goTo(node);
        CHECK(test::eventually([&] { return app.shows(QString::fromStdString(app.model()[node].op)); }));
    }
    app.document().navigation().goTo(findValue(app.model(), "w"));
    CHECK(test::eventually([&] { return app.find<QLineEdit>("Name").text() == "w"; }));
}
