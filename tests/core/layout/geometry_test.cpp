#include "core/formats/read.h"
#include "core/layout/scene_query.h"
#include "tests/support/files.h"
#include "tests/support/sketch.h"

#include <QLineF>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace graphloupe;

namespace {

using Faults = std::set<std::string>;

QRectF shrunk(const QRectF& rect) {
    return rect.adjusted(0.6, 0.6, -0.6, -0.6);
}

bool isOnBorder(QPointF point, const QRectF& rect) {
    return rect.adjusted(-0.1, -0.1, 0.1, 0.1).contains(point) && !shrunk(rect).contains(point);
}

std::vector<QRectF> obstaclesOf(const Panel& panel) {
    std::vector<QRectF> rects;
    for (const Box& box : panel.boxes) {
        rects.push_back(shrunk(box.rect));
    }
    for (const Outlet& outlet : panel.outlets) {
        rects.push_back(outlet.text.isEmpty() ? QRectF() : shrunk(outlet.rect));
    }
    return rects;
}

void checkOverlaps(const Panel& panel, Faults& faults) {
    std::vector<QRectF> rects = obstaclesOf(panel);
    std::erase(rects, QRectF());
    std::ranges::sort(rects, {}, &QRectF::left);
    for (std::size_t i = 0; i < rects.size(); ++i) {
        if (!QRectF(QPointF(), panel.size).contains(rects[i])) {
            faults.insert("a box or a label sticks out of its group");
        }
        for (std::size_t j = i + 1; j < rects.size() && rects[j].left() < rects[i].right(); ++j) {
            if (rects[i].intersects(rects[j])) {
                faults.insert("boxes or labels overlap");
            }
        }
    }
}

bool crosses(const Curve& curve, const QRectF& rect) {
    const QRectF hull = QRectF(curve.points[0], curve.points[3]).normalized().adjusted(-0.01, -0.01, 0.01, 0.01);
    return hull.intersects(rect) && (curve.isStraight() || std::ranges::any_of(std::views::iota(0, 33), [&](int step) {
                                         return rect.contains(curve.at(step / 32.0));
                                     }));
}

void checkRoutes(const Panel& panel, bool horizontal, Faults& faults) {
    const std::vector<QRectF> rects = obstaclesOf(panel);
    for (const Wire& wire : panel.wires) {
        for (std::size_t i = 0; i < rects.size(); ++i) {
            const bool isOwnLabel =
                i >= panel.boxes.size() && panel.outlets[i - panel.boxes.size()].value == wire.value;
            const bool isNear = !isOwnLabel && wire.bounds.intersects(rects[i]);
            for (std::size_t end = 1; isNear && end < wire.route.points.size(); ++end) {
                if (crosses(curveOf(wire.route, end, horizontal), rects[i])) {
                    faults.insert("an edge runs through a box or a label");
                }
            }
        }
    }
}

/// Whether a wire of the same value goes on from `point` within the open group, or comes to it.
bool continuesWithin(const Box& group, const Wire& wire, QPointF point, bool enters) {
    return std::ranges::any_of(group.panel->wires, [&](const Wire& inner) {
        const QPointF end = enters ? inner.route.points.front() : inner.route.points.back();
        return inner.value == wire.value && (enters ? inner.from : inner.to) == Wire::border &&
               QLineF(end + group.rect.topLeft(), point).length() < 0.1;
    });
}

bool gives(const Scene& scene, const Box& box, ValueId value) {
    const NodeId producer = (*scene.model)[value].producer;
    return box.group ? scene.tree->contains(box.group, producer) : box.node ? box.node == producer : box.value == value;
}

void checkEnds(const Scene& scene, const Panel& panel, Faults& faults) {
    for (const Wire& wire : panel.wires) {
        for (const bool isTarget : {false, true}) {
            const std::uint32_t index = isTarget ? wire.to : wire.from;
            const QPointF point = isTarget ? wire.route.points.back() : wire.route.points.front();
            const Box* box = index == Wire::border ? nullptr : &panel.boxes[index];
            if (!isOnBorder(point, box != nullptr ? box->rect : QRectF(QPointF(), panel.size))) {
                faults.insert("an edge ends in the air");
            }
            if (box != nullptr && box->panel && !continuesWithin(*box, wire, point, isTarget)) {
                faults.insert("an edge breaks at a group's border");
            }
            if (box != nullptr && !isTarget && !gives(scene, *box, wire.value)) {
                faults.insert("an edge comes from the wrong box");
            }
        }
    }
}

/// Each input slot that reads a drawn node has exactly one edge.
void checkSlots(const Scene& scene, const Panel& panel, Faults& faults) {
    std::map<std::pair<NodeId, std::uint32_t>, std::vector<ValueId>> arrivals;
    for (const Wire& wire : panel.wires) {
        if (wire.use.node && panel.boxes[wire.to].node == wire.use.node) {
            arrivals[{wire.use.node, wire.use.slot}].push_back(wire.value);
        }
    }
    for (const Box& box : panel.boxes) {
        for (std::uint32_t slot = 0; box.node && slot < (*scene.model)[box.node].inputs.size(); ++slot) {
            const ValueId value = (*scene.model)[box.node].inputs[slot];
            if (value && scene.tree->isDrawn((*scene.model)[value].producer) &&
                arrivals[{box.node, slot}] != std::vector{value}) {
                faults.insert("an input slot has not exactly its own edge");
            }
        }
    }
}

std::shared_ptr<const Scene> sceneOf(const Snapshot& model, GraphId graph, bool unfoldAll, bool horizontal = false) {
    layout::LayoutCache cache;
    return buildScene({.model = model, .graph = graph, .options = {.horizontal = horizontal}, .unfoldAll = unfoldAll},
                      cache);
}

Faults faultsOf(const Scene& scene) {
    Faults faults;
    for (const auto& panel : scene.panels) {
        if (panel) {
            checkOverlaps(*panel, faults);
            checkRoutes(*panel, scene.options.horizontal, faults);
            checkEnds(scene, *panel, faults);
            checkSlots(scene, *panel, faults);
        }
    }
    return faults;
}

void checkGeometry(const Snapshot& model) {
    CHECK(faultsOf(*sceneOf(model, model->entry, false, true)) == Faults{});
    CHECK(faultsOf(*sceneOf(model, model->entry, true)) == Faults{});
}

std::vector<QRectF> rectsOf(const Scene& scene) {
    std::vector<QRectF> rects;
    forEachPanel(scene, scene.bounds(), [&](const Panel& panel, QPointF origin) {
        for (const Box& box : panel.boxes) {
            rects.push_back(box.rect.translated(origin));
        }
    });
    return rects;
}

} // namespace

TEST_CASE("Two slots that join the same pair of nodes get two edges", "[layout]") {
    test::Sketch sketch;
    const ValueId x = sketch.input("x");
    const ValueId twice = sketch.node("Relu", {x});
    const Snapshot model = sketch.finish(sketch.node("Concat", {twice, twice, x}));
    const auto scene = sceneOf(model, model->entry, false);
    std::set<double> ports;
    for (const Wire& wire : scene->root().wires) {
        if (wire.use.node && (*model)[wire.use.node].op == "Concat") {
            ports.insert(std::round(wire.route.points.back().x() / 8));
        }
    }
    CHECK(ports.size() == 3);
    CHECK(scene->root().byGraphviz);
    checkGeometry(model);
}

TEST_CASE("Layered and tangled graphs are drawn without faults, and the same each time", "[layout]") {
    const unsigned reach = GENERATE(0U, 3U, 12U, 60U);
    const Snapshot model = reach == 0 ? test::layeredModel(24) : test::tangledModel(400, reach, reach);
    checkGeometry(model);
    CHECK(faultsOf(*sceneOf(model, model->entry, true, true)) == Faults{});
    CHECK(rectsOf(*sceneOf(model, model->entry, true)) == rectsOf(*sceneOf(model, model->entry, true)));
}

TEST_CASE("A value that all layers read is drawn as stubs", "[layout]") {
    const Snapshot model = test::layeredModel(24);
    const auto scene = sceneOf(model, model->entry, true);
    std::size_t stubs = 0;
    for (const auto& panel : scene->panels) {
        stubs += std::ranges::count(panel->boxes, Box::Kind::Stub, &Box::kind);
    }
    CHECK(stubs == 24 + 1);
}

TEST_CASE("Cycles and undefined values are drawn", "[layout]") {
    test::Sketch sketch;
    const ValueId nowhere = sketch.model.addUndefined(sketch.graph, "nowhere");
    const ValueId first = sketch.node("Add", {sketch.input("x"), nowhere}, "/a/Add");
    ValueId last = first;
    for (const char* name : {"/a/Mul", "/b/Mul", "/b/Mul_1"}) {
        last = sketch.node("Mul", {last, nowhere}, name);
    }
    sketch.model.setInput(sketch.producer(first), 1, last);
    sketch.model.setInput(sketch.producer(last), 1, last);
    const Snapshot model = sketch.finish(last);
    checkGeometry(model);
    CHECK(findBox(*sceneOf(model, model->entry, true), nowhere).box->unresolved);
}

TEST_CASE("Extreme graphs are drawn without faults", "[layout]") {
    const std::string shape = GENERATE("users", "inputs", "dense", "loose", "ring");
    CAPTURE(shape);
    test::Sketch sketch;
    std::vector values{sketch.input("x")};
    for (int i = 0; i < (shape == "dense" ? 60 : 700); ++i) {
        const std::vector inputs =
            shape == "dense" ? values : std::vector{shape == "ring" ? values.back() : values.front()};
        values.push_back(shape == "loose" ? sketch.node("RandomNormal", {}) : sketch.node("Sum", inputs));
    }
    if (shape == "ring") {
        sketch.model.setInput(sketch.producer(values[1]), 0, values.back());
    }
    checkGeometry(sketch.finish(shape == "inputs" ? sketch.node("Concat", values) : values.back()));
}

TEST_CASE("Every graph of the corpus and the samples is drawn without faults", "[layout][corpus]") {
    for (const char* folder : {"corpus", "samples"}) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(test::sharedPath(folder))) {
            const std::string name = entry.path().filename().string();
            if (!entry.is_regular_file() || name == "INDEX.tsv" || name.ends_with(".md") || name.ends_with(".pt") ||
                name.ends_with(".bin")) {
                continue;
            }
            CAPTURE(name);
            const auto model = std::make_shared<const Model>(readModel(entry.path()));
            CHECK(faultsOf(*sceneOf(model, model->entry, false, true)) == Faults{});
            for (const GraphId graph : model->graphs()) {
                CHECK(faultsOf(*sceneOf(model, graph, true)) == Faults{});
            }
        }
    }
}
