// Operators that move elements about or work along axes.

#include "core/base/error.h"
#include "core/ir/elements.h"
#include "core/passes/opset/steps.h"

namespace graphloupe::passes::opset {
namespace {

void moveToAttribute(Site& site, std::string_view name, std::size_t slot) {
    if (site.input(slot)) {
        site.set(name, Datum::ofInts(toInts(site.constantInput(slot))));
        site.setInput(slot, {});
    }
}

/// `gained` is how many axes the result has beyond the first input's, where axes count in the result.
Sizes countedFromFront(const Site& site, Sizes axes, std::int64_t gained = 0) {
    for (std::int64_t& axis : axes) {
        axis += axis < 0 ? site.rank(site.input(0)) + gained : 0;
    }
    return axes;
}

/// Before opset 11 no axis was negative.
void countAxesFromFront(Site& site) {
    const std::string& op = site.node().op;
    if (site.has("axis")) {
        site.set("axis", Datum::ofInt(countedFromFront(site, {site.integer("axis", 0)}, op == "OneHot" ? 1 : 0)[0]));
    }
    if (site.has("axes")) {
        const Sizes axes = site.attribute("axes").asInts();
        site.set("axes", Datum::ofInts(countedFromFront(site, axes, op == "Unsqueeze" ? std::ssize(axes) : 0)));
    }
}

void axesToInput(Site& site) {
    if (site.has("axes") && site.attribute("axes").items().empty()) {
        site.drop("axes");
    }
    moveToInput(site, "axes", 1);
}

void squeezeAxesToAttribute(Site& site) {
    if (site.input(1) && site.constantInput(1).elementCount() == 0) {
        fail("its list of axes is empty, which runtimes read in different ways");
    }
    moveToAttribute(site, "axes", 1);
}

void reductionAxesToAttribute(Site& site) {
    if (site.input(1) && site.constantInput(1).elementCount() > 0) {
        site.drop("noop_with_empty_axes");
        return moveToAttribute(site, "axes", 1);
    }
    site.keepInputs(1);
    if (site.integer("noop_with_empty_axes", 0) == 0) {
        return;
    }
    // Each element is reduced by itself.
    const std::string op = site.node().op;
    const ValueId data = site.input(0);
    site.replaceBy({op == "ReduceL1" || op == "ReduceL2" ? site.add("Abs", {data})
                    : op == "ReduceSumSquare"            ? site.add("Mul", {data, data})
                    : op == "ReduceLogSum"               ? site.add("Log", {data})
                                                         : data});
}

bool isLastAxis(const Site& site, std::int64_t axis) {
    return axis == -1 || (site.typeOf(site.input(0)).shape && axis == site.rank(site.input(0)) - 1);
}

/// Before opset 13 a Softmax took all axes from `axis` on as one.
void softmaxOverJoinedAxes(Site& site) {
    const std::int64_t axis = site.integer("axis", 1);
    if (isLastAxis(site, axis)) {
        return site.set("axis", Datum::ofInt(axis));
    }
    const ValueId data = site.input(0);
    const ValueId rows = site.add("Flatten", {data}, {intAttribute("axis", axis)});
    const Values operands{site.add(site.node().op, {rows}), site.add("Shape", {data})};
    site.replaceBy({site.target() >= 14 ? site.add("Reshape", operands, {intAttribute("allowzero", 1)}, 14)
                                        : site.add("Reshape", operands)});
}

void softmaxOverOneAxis(Site& site) {
    const std::int64_t axis = site.integer("axis", -1);
    if (isLastAxis(site, axis)) {
        return site.set("axis", Datum::ofInt(axis));
    }
    Sizes order = countFrom(0, site.rank(site.input(0)));
    std::swap(order.at(countedFromFront(site, {axis})[0]), order.back());
    const ValueId swapped = site.add("Transpose", {site.input(0)}, {intsAttribute("perm", order)});
    site.replaceBy({site.add("Transpose", {site.add(site.node().op, {swapped})}, {intsAttribute("perm", order)})});
}

void padsToInputs(Site& site) {
    moveToInput(site, "pads", 1);
    if (const Datum value = site.take("value"); !value.isNone() && value.asFloat() != 0) {
        site.setInput(2, site.scalar(site.dtype(site.input(0)), value.asFloat()));
    }
}

void padsToAttributes(Site& site) {
    moveToAttribute(site, "pads", 1);
    if (site.input(2) && site.text("mode", "constant") == "constant") {
        const double value = toDoubles(site.constantInput(2)).at(0);
        if (static_cast<float>(value) != value) {
            fail("its constant_value must be a float32 there");
        }
        site.set("value", Datum::ofFloat(value));
    }
    site.keepInputs(1);
}

void padAllAxes(Site& site) {
    if (site.input(3)) {
        const std::int64_t rank = site.rank(site.input(0));
        const Sizes axes = countedFromFront(site, toInts(site.constantInput(3)));
        Sizes places = axes;
        std::ranges::transform(axes, std::back_inserter(places), [&](std::int64_t axis) { return axis + rank; });
        Sizes pads(2 * rank);
        if (const std::optional<Tensor> given = site.known(site.input(1))) {
            const Sizes numbers = toInts(*given);
            for (std::size_t i = 0; i < places.size(); ++i) {
                pads.at(places[i]) = numbers.at(i);
            }
            site.setInput(1, site.ints(pads));
        } else {
            site.setInput(1, site.add("ScatterElements", {site.ints(pads), site.ints(places), site.input(1)}));
        }
    }
    site.keepInputs(3);
}

void refuseWrapping(Site& site) {
    if (site.text("mode", "") == "wrap") {
        fail("its mode 'wrap' came with opset 19");
    }
}

/// A 0 in the shape copies a size of the input again, so only empty tensors can tell the difference.
void dropAllowZero(Site& site) {
    const std::optional<Tensor> shape = site.known(site.input(1));
    const Type& data = site.typeOf(site.input(0));
    if (site.integer("allowzero", 0) != 0) {
        if (shape ? std::ranges::count(toInts(*shape), 0) > 0
                  : std::ranges::count(data.shape.value_or(Shape()), 0, &Dim::size) > 0) {
            fail("it makes an empty tensor with allowzero, which came with opset 14");
        }
        if (!shape && !data.fixedSizes()) {
            site.note("Reshape has no allowzero before opset 14, so the model may not work on empty tensors");
        }
    }
    site.drop("allowzero");
}

void sliceWholeShape(Site& site) {
    if (site.integer("start", 0) != 0 || site.has("end")) {
        site.replaceBy({site.add("Slice", {site.add("Shape", {site.input(0)}), site.ints({site.integer("start", 0)}),
                                           site.ints({site.integer("end", INT64_MAX)})})});
    }
}

void sliceBoundsToInputs(Site& site) {
    moveToInput(site, "starts", 1);
    moveToInput(site, "ends", 2);
    moveToInput(site, "axes", 3);
}

void sliceBoundsToAttributes(Site& site) {
    const auto isOne = [](std::int64_t step) { return step == 1; };
    if (site.input(4) && !std::ranges::all_of(toInts(site.constantInput(4)), isOne)) {
        fail("its steps came with opset 10");
    }
    moveToAttribute(site, "starts", 1);
    moveToAttribute(site, "ends", 2);
    moveToAttribute(site, "axes", 3);
    site.keepInputs(1);
}

void countSliceAxesFromFront(Site& site) {
    if (site.input(3)) {
        const Tensor given = site.constantInput(3);
        if (const Sizes axes = countedFromFront(site, toInts(given)); axes != toInts(given)) {
            site.setInput(3, site.constant(tensorFromInts(given.dtype, given.sizes, axes)));
        }
    }
}

void countSplitParts(Site& site) {
    if (!site.input(1)) {
        site.set("num_outputs", Datum::ofInt(std::ssize(site.node().outputs)));
    }
}

/// With num_outputs the last part may be smaller. Without it and without sizes, all must be equal.
void listSplitSizes(Site& site) {
    site.drop("num_outputs");
    const std::int64_t parts = std::ssize(site.node().outputs);
    const std::int64_t axis = site.integer("axis", 0);
    const std::optional<std::int64_t> total = site.knownSize(site.input(0), axis);
    if (site.input(1) || (total && *total % parts == 0)) {
        return;
    }
    if (total) {
        Sizes sizes(parts, (*total + parts - 1) / parts);
        sizes.back() = *total - sizes.front() * (parts - 1);
        return site.setInput(1, site.ints(sizes));
    }
    const ValueId size = site.size(site.input(0), axis);
    const ValueId others = site.ints({parts - 1});
    Values sizes(parts, site.add("Div", {site.add("Add", {size, others}), site.ints({parts})}));
    sizes.back() = site.add("Sub", {size, site.add("Mul", {sizes.front(), others})});
    site.setInput(1, site.add("Concat", sizes, {intAttribute("axis", 0)}));
}

void splitSizesToAttribute(Site& site) {
    if (!site.input(1) || site.known(site.input(1))) {
        return moveToAttribute(site, "split", 1);
    }
    const ValueId axis = site.ints({site.integer("axis", 0)});
    ValueId start = site.ints({0});
    Values parts;
    for (std::int64_t part = 0; part < std::ssize(site.node().outputs); ++part) {
        const ValueId end = site.add("Add", {start, site.add("Gather", {site.input(1), site.ints({part})})});
        parts.push_back(site.add("Slice", {site.input(0), start, end, axis}));
        start = end;
    }
    site.replaceBy(parts);
}

void refuseExtremeScatter(Site& site) {
    if (const std::string reduction = site.text("reduction", ""); reduction == "max" || reduction == "min") {
        fail("its reduction '{}' came with opset 18", reduction);
    }
}

void refuseNegativeScanAxes(Site& site) {
    for (const char* name : {"scan_input_axes", "scan_output_axes"}) {
        if (site.has(name) && std::ranges::any_of(site.attribute(name).asInts(), [](auto axis) { return axis < 0; })) {
            fail("its {} cannot be negative there", name);
        }
    }
}

void refuseBatchedScan(Site&) {
    fail("it had a batch axis up to opset 8, and has none since");
}

void countToInput(Site& site) {
    site.setInput(1, site.ints({site.take("k").asInt()}));
}

void countToAttribute(Site& site) {
    site.set("k", Datum::ofInt(toInts(site.constantInput(1)).at(0)));
    site.keepInputs(1);
}

void fourierAxisToInput(Site& site) {
    site.setInput(2, site.scalar(DType::Int64, static_cast<double>(site.integer("axis", 1))));
    site.drop("axis");
}

void fourierAxisToAttribute(Site& site) {
    site.set("axis",
             Datum::ofInt(countedFromFront(site, site.input(2) ? toInts(site.constantInput(2)) : Sizes{-2}).at(0)));
    site.keepInputs(2);
}

} // namespace

void moveToInput(Site& site, std::string_view name, std::size_t slot) {
    if (site.has(name)) {
        site.setInput(slot, site.ints(site.take(name).asInts()));
    }
}

void addShapeSteps(StepTable& table) {
    const std::initializer_list<const char*> reductions{"ReduceL1",        "ReduceL2",   "ReduceLogSum",
                                                        "ReduceLogSumExp", "ReduceMax",  "ReduceMean",
                                                        "ReduceMin",       "ReduceProd", "ReduceSumSquare"};
    table.add(reductions, 11, {.down = countAxesFromFront});
    table.add(reductions, 18, {axesToInput, reductionAxesToAttribute});
    table.add({"ReduceSum"}, 13, {axesToInput, reductionAxesToAttribute});
    table.add({"ArgMax", "ArgMin", "Compress", "Concat", "Flatten", "Gather", "Hardmax", "LogSoftmax", "OneHot",
               "ReduceSum", "Softmax", "Split", "Squeeze", "Unsqueeze"},
              11, {.down = countAxesFromFront});
    table.add({"DFT"}, 20, {fourierAxisToInput, fourierAxisToAttribute});
    table.add({"Hardmax", "LogSoftmax", "Softmax"}, 13, {softmaxOverJoinedAxes, softmaxOverOneAxis});
    table.add({"Pad"}, 11, {padsToInputs, padsToAttributes});
    table.add({"Pad"}, 18, {.down = padAllAxes});
    table.add({"Pad"}, 19, {.down = refuseWrapping});
    table.add({"Reshape"}, 14, {.down = dropAllowZero});
    table.add({"Scan"}, 9, {refuseBatchedScan, refuseBatchedScan});
    table.add({"Scan"}, 11, {.down = refuseNegativeScanAxes});
    table.add({"Scatter"}, 11, {[](Site& site) { site.setOperator("ScatterElements"); }});
    table.add({"ScatterElements"}, 11, {.down = [](Site& site) { site.setOperator("Scatter"); }});
    table.add({"ScatterElements", "ScatterND"}, 18, {.down = refuseExtremeScatter});
    table.add({"Shape"}, 15, {.down = sliceWholeShape});
    table.add({"Slice"}, 10, {sliceBoundsToInputs, sliceBoundsToAttributes});
    table.add({"Slice"}, 11, {.down = countSliceAxesFromFront});
    table.add({"Split"}, 13, {[](Site& site) { moveToInput(site, "split", 1); }, splitSizesToAttribute});
    table.add({"Split"}, 18, {countSplitParts, listSplitSizes});
    table.add({"Squeeze"}, 13, {axesToInput, squeezeAxesToAttribute});
    table.add({"TopK"}, 10, {countToInput, countToAttribute});
    table.add({"TopK"}, 11, {.down = [](Site& site) { site.drop("sorted"); }});
    table.add({"Unsqueeze"}, 13,
              {[](Site& site) { moveToInput(site, "axes", 1); }, [](Site& site) { moveToAttribute(site, "axes", 1); }});
}

} // namespace graphloupe::passes::opset
