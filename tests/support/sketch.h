#pragma once

#include "core/ir/elements.h"
#include "core/ir/model.h"

#include <fmt/format.h>

#include <random>

namespace graphloupe::test {

/// Builds ONNX graphs a line at a time. Each node has one output, which is named after it.
class Sketch {
public:
    Sketch() {
        model.opsets = {{"", 18}};
        graph = model.addGraph({.name = "main"});
    }

    ValueId input(const std::string& name, const Sizes& sizes = {1, 8}) {
        return model.addInput(graph, name, Type::tensorOfSizes(DType::Float32, sizes));
    }

    ValueId weight(const std::string& name, const Sizes& sizes) {
        return model.addConstant(graph, name, Datum::ofTensor(filledTensor(DType::Float32, sizes, 1)));
    }

    ValueId node(const std::string& op, std::vector<ValueId> inputs, const std::string& name = {}) {
        const NodeId id = model.addNode(graph, {.op = op, .name = name, .inputs = std::move(inputs)});
        return model.addResult(id, name.empty() ? fmt::format("v{}", id.index) : name + "_out");
    }

    NodeId producer(ValueId value) const { return model[value].producer; }

    Snapshot finish(ValueId output) {
        model.addOutput(graph, output);
        return std::make_shared<const Model>(model);
    }

    Model model;
    GraphId graph;
};

/// Equal residual layers of 12 nodes under `/layers.N/`, or without names, which all read one mask.
inline Snapshot layeredModel(int layers, bool named = true) {
    Sketch sketch;
    ValueId x = sketch.node("Abs", {sketch.input("x")}, named ? "/Abs" : "");
    const ValueId mask = sketch.node("Sign", {sketch.input("mask")}, named ? "/Sign" : "");
    for (int layer = 0; layer < layers; ++layer) {
        for (const std::string block : {"attention", "mlp"}) {
            const auto add = [&](const std::string& op, std::vector<ValueId> inputs) {
                return sketch.node(op, std::move(inputs),
                                   named ? fmt::format("/layers.{}/{}/{}", layer, block, op) : "");
            };
            const ValueId product = add("MatMul", {x, sketch.weight(fmt::format("{}{}.weight", block, layer), {8, 8})});
            const ValueId mixed = block == "mlp" ? add("Relu", {product}) : add("Sub", {product, mask});
            x = add("Add", {x, add("Mul", {add("Tanh", {mixed}), add("Sigmoid", {mixed})})});
        }
    }
    return sketch.finish(x);
}

/// Nameless nodes, each of which reads its predecessor, and every third also one up to `reach` before it.
inline Snapshot tangledModel(int nodes, unsigned reach, unsigned seed) {
    Sketch sketch;
    std::mt19937 random(seed);
    std::vector values{sketch.input("x")};
    for (int i = 0; i < nodes; ++i) {
        const ValueId other = values[values.size() - 1 - random() % std::min<std::size_t>(reach, values.size())];
        values.push_back(i % 3 == 0 ? sketch.node("Sub", {values.back(), other})
                                    : sketch.node(std::array{"Relu", "Tanh", "Neg"}[random() % 3], {values.back()}));
    }
    return sketch.finish(values.back());
}

} // namespace graphloupe::test
