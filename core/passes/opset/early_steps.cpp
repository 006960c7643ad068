// Up to opset 7, which is the oldest that a conversion leads to.

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/passes/opset/steps.h"

#include <onnx/onnx_pb.h>

namespace graphloupe::passes::opset {
namespace {

/// `axis` said where the second operand lines up with the first. Now they line up at their ends.
void alignOperands(Site& site) {
    const bool broadcasts = site.integer("broadcast", 0) != 0;
    site.drop("broadcast");
    if (const Datum axis = site.take("axis"); broadcasts && !axis.isNone()) {
        const std::int64_t rank = site.rank(site.input(0));
        const std::int64_t first = axis.asInt() < 0 ? axis.asInt() + rank : axis.asInt();
        site.setInput(1, site.withTrailingAxes(site.input(1), rank - first - site.rank(site.input(1))));
    }
}

/// A list of slopes had one for each channel.
void alignSlopes(Site& site) {
    const ValueId slope = site.input(1);
    if (site.rank(slope) == 1 && site.knownSize(slope, 0) != 1) {
        site.setInput(1, site.withTrailingAxes(slope, site.rank(site.input(0)) - 2));
    }
}

void numberCastTarget(Site& site) {
    const std::string name = site.text("to", "");
    onnx::TensorProto::DataType dtype{};
    if (!onnx::TensorProto::DataType_Parse(name, &dtype)) {
        fail("there is no dtype '{}'", printable(name));
    }
    site.set("to", Datum::ofInt(dtype));
}

void makeOrderWhole(Site& site) {
    const double order = site.real("p", 2);
    if (order != std::floor(order) || std::abs(order) > INT32_MAX) {
        fail("its p must be a whole number there");
    }
    site.set("p", Datum::ofInt(static_cast<std::int64_t>(order)));
}

void keepOldSeluDefaults(Site& site) {
    for (const auto& [name, number] : {std::pair("alpha", 1.6732F), std::pair("gamma", 1.0507F)}) {
        if (!site.has(name)) {
            site.set(name, Datum::ofFloat(number));
        }
    }
}

void listUpsampleScales(Site& site) {
    const std::array<double, 4> scales{1, 1, site.take("height_scale").asFloat(), site.take("width_scale").asFloat()};
    site.set("scales", Datum::ofFloats(scales));
    if (site.text("mode", "") == "bilinear") {
        site.set("mode", Datum::ofString("linear"));
    }
}

void requireTestMode(Site& site) {
    if (site.integer("is_test", 0) == 0 && site.real("ratio", 0.5) != 0) {
        fail("it is in training mode, as is_test is 0");
    }
    site.drop("is_test");
}

} // namespace

void addEarlySteps(StepTable& table) {
    table.add({"Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor"}, 7, {alignOperands});
    table.add({"BatchNormalization"}, 7, {[](Site& site) {
                  site.keepOutputs(site.integer("is_test", 0) != 0 ? 1 : site.node().outputs.size());
                  site.drop("is_test");
              }});
    table.add({"Cast"}, 6, {numberCastTarget});
    table.add({"Concat"}, 4, {[](Site& site) { site.set("axis", Datum::ofInt(site.integer("axis", 1))); }});
    table.add({"Dropout"}, 7, {requireTestMode});
    table.add({"Gemm"}, 7, {[](Site& site) { site.drop("broadcast"); }});
    table.add({"GlobalLpPool", "LpPool"}, 2, {makeOrderWhole});
    table.add({"GRU", "LSTM", "RNN"}, 7, {[](Site& site) { site.drop("output_sequence"); }});
    table.add({"PRelu"}, 7, {alignSlopes});
    table.add({"Reshape"}, 5, {[](Site& site) { moveToInput(site, "shape", 1); }});
    table.add({"Selu"}, 6, {keepOldSeluDefaults});
    table.add({"Upsample"}, 7, {listUpsampleScales});
}

} // namespace graphloupe::passes::opset
