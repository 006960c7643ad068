#include "core/dialects/aten/rules/rule_support.h"

namespace graphloupe::aten {
namespace {

struct Recurrence {
    const char* op;
    /// For each of ONNX's gates, its place among PyTorch's.
    Ints gates;
    /// Of a plain RNN.
    const char* activation = nullptr;
};

Operand concatenated(Builder& builder, const Operands& parts, std::int64_t axis) {
    return parts.size() == 1 ? parts[0] : builder.op("Concat", parts, {{"axis", axis}});
}

Operand inGateOrder(Builder& builder, const Operand& weight, const Ints& gates) {
    if (gates.size() == 1) {
        return weight;
    }
    const Operands blocks = builder.ops("Split", {weight}, {{"num_outputs", gates.size()}}, gates.size());
    Operands ordered;
    std::ranges::transform(gates, std::back_inserter(ordered), [&](std::int64_t gate) { return blocks[gate]; });
    return concatenated(builder, ordered, 0);
}

/// W, R and B of one layer, from PyTorch's two or four parameters for each direction.
Operands layerWeights(Builder& builder, const Recurrence& kind, std::span<const Operand> parameters, bool hasBiases) {
    std::array<Operands, 3> directions;
    for (std::size_t first = 0; first < parameters.size(); first += hasBiases ? 4 : 2) {
        const auto ordered = [&](std::size_t index) {
            return inGateOrder(builder, parameters[first + index], kind.gates);
        };
        directions[0].push_back(unsqueeze(builder, ordered(0), integer(0)));
        directions[1].push_back(unsqueeze(builder, ordered(1), integer(0)));
        if (hasBiases) {
            directions[2].push_back(unsqueeze(builder, concatenated(builder, {ordered(2), ordered(3)}, 0), integer(0)));
        }
    }
    return {concatenated(builder, directions[0], 0), concatenated(builder, directions[1], 0),
            hasBiases ? concatenated(builder, directions[2], 0) : Operand()};
}

Settings settingsOf(const Recurrence& kind, std::int64_t hiddenSize, std::int64_t directions) {
    Settings settings{{"hidden_size", hiddenSize}, {"direction", directions == 2 ? "bidirectional" : "forward"}};
    if (kind.activation) {
        settings.emplace_back("activations", Datum::ofList(std::vector(directions, Datum::ofString(kind.activation))));
    } else if (kind.gates.size() == 3) {
        settings.emplace_back("linear_before_reset", 1);
    }
    return settings;
}

void requirePlainLayers(const Call& call, std::size_t parametersPerLayer) {
    if (call["train"].asBool() && call["dropout"].asFloat() > 0) {
        fail("ONNX's recurrent layers have no dropout");
    }
    if (call["params"].items().size() != parametersPerLayer * call["layers"].asInt()) {
        fail("ONNX's LSTM has no projections");
    }
}

Operand recur(Builder& builder, const Call& call, const Recurrence& kind) {
    const std::int64_t directions = call["bidirectional"].asBool() ? 2 : 1;
    const bool hasBiases = call["has_biases"].asBool();
    const std::size_t perLayer = directions * (hasBiases ? 4 : 2);
    requirePlainLayers(call, perLayer);
    const auto inLayout = [&](const Operand& x) {
        return call["batch_first"].asBool() ? builder.op("Transpose", {x}, {{"perm", Ints{1, 0, 2}}}) : x;
    };

    const Operands parameters = call["params"].items();
    const Operands initial = call["hx"].hasItems() ? call["hx"].items() : Operands{call["hx"]};
    const std::int64_t hiddenSize = parameters.at(1).size(1) ? parameters[1].knownSize(1) : initial[0].knownSize(2);
    std::vector<Operands> finalStates(initial.size());
    Operand x = inLayout(call["input"]);
    for (std::int64_t layer = 0; layer < call["layers"].asInt(); ++layer) {
        const Operands weights =
            layerWeights(builder, kind, std::span(parameters).subspan(layer * perLayer, perLayer), hasBiases);
        Operands inputs{x, weights[0], weights[1], weights[2], call["lengths"]};
        for (const Operand& state : initial) {
            inputs.push_back(
                slice(builder, state, integer(0), integer(layer * directions), integer((layer + 1) * directions)));
        }
        const Operands results =
            builder.ops(kind.op, inputs, settingsOf(kind, hiddenSize, directions), 1 + initial.size());
        const Operand directionsLast = builder.op("Transpose", {results[0]}, {{"perm", Ints{0, 2, 1, 3}}});
        x = builder.op("Reshape", {directionsLast, integers({0, 0, directions * hiddenSize})});
        for (std::size_t state = 0; state < initial.size(); ++state) {
            finalStates[state].push_back(results[1 + state]);
        }
    }
    Operands results{inLayout(x)};
    for (const Operands& states : finalStates) {
        results.push_back(concatenated(builder, states, 0));
    }
    return Operand::tuple(std::move(results));
}

RuleFunction layersRule(Recurrence kind) {
    return [kind = std::move(kind)](Builder& builder, const Call& call) { return recur(builder, call, kind); };
}

Operand fromInput(Builder& builder, const Call& call) {
    return linear(builder, call["input"], call["w_ih"], call["b_ih"]);
}

Operand fromState(Builder& builder, const Call& call, const Operand& state) {
    return linear(builder, state, call["w_hh"], call["b_hh"]);
}

Operands gatesOf(Builder& builder, const Operand& all, std::size_t count) {
    return builder.ops("Split", {all}, {{"axis", -1}, {"num_outputs", count}}, count);
}

Operand lstmCell(Builder& b, const Call& call) {
    const Operands state = call["hx"].items();
    const Operands gates = gatesOf(b, add(b, fromInput(b, call), fromState(b, call, state.at(0))), 4);
    const Operand kept = multiply(b, b.op("Sigmoid", {gates[1]}), state.at(1));
    const Operand cell = add(b, kept, multiply(b, b.op("Sigmoid", {gates[0]}), b.op("Tanh", {gates[2]})));
    return Operand::tuple({multiply(b, b.op("Sigmoid", {gates[3]}), b.op("Tanh", {cell})), cell});
}

Operand gruCell(Builder& b, const Call& call) {
    const Operands input = gatesOf(b, fromInput(b, call), 3);
    const Operands state = gatesOf(b, fromState(b, call, call["hx"]), 3);
    const Operand reset = b.op("Sigmoid", {add(b, input[0], state[0])});
    const Operand update = b.op("Sigmoid", {add(b, input[1], state[1])});
    const Operand candidate = b.op("Tanh", {add(b, input[2], multiply(b, reset, state[2]))});
    return add(b, candidate, multiply(b, update, subtract(b, call["hx"], candidate)));
}

RuleFunction plainCellRule(const char* activation) {
    return [activation](Builder& b, const Call& call) {
        return b.op(activation, {add(b, fromInput(b, call), fromState(b, call, call["hx"]))});
    };
}

} // namespace

void addRecurrentRules(RuleTable& rules) {
    // Only the definitions of the overloads for packed sequences give lengths.
    constexpr std::string_view layers =
        "input hx params has_biases layers ~dropout train bidirectional batch_first lengths=None";
    rules.add("lstm", layers, layersRule({"LSTM", {0, 3, 1, 2}}));
    rules.add("gru", layers, layersRule({"GRU", {1, 0, 2}}));
    rules.add("rnn_tanh", layers, layersRule({"RNN", {0}, "Tanh"}));
    rules.add("rnn_relu", layers, layersRule({"RNN", {0}, "Relu"}));

    constexpr std::string_view cell = "input hx w_ih w_hh b_ih=None b_hh=None";
    rules.add("lstm_cell", cell, lstmCell);
    rules.add("gru_cell", cell, gruCell);
    rules.add("rnn_tanh_cell", cell, plainCellRule("Tanh"));
    rules.add("rnn_relu_cell", cell, plainCellRule("Relu"));
}

} // namespace graphloupe::aten
