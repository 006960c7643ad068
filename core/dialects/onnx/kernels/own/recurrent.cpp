#include "core/base/error.h"
#include "core/dialects/onnx/kernels/own/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace graphloupe::own {
namespace {

using Vector = std::vector<double>;

struct GateFunction {
    RealFunction function = nullptr;
    double alpha = 0;
    double beta = 0;

    double operator()(double x) const { return function(x, alpha, beta); }
};

/// For all directions. Each activation that has an alpha or a beta takes the next of the list.
std::vector<GateFunction> gateFunctions(const Operands& operands, std::int64_t directions) {
    const std::string& op = operands.node.op;
    std::vector<std::string> names;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
        names.insert(names.end(), op == "RNN" ? 0 : 1, "Sigmoid");
        names.insert(names.end(), op == "LSTM" ? 2 : 1, "Tanh");
    }
    if (const Datum* given = operands.node.attribute("activations")) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            names[i] = given->items().at(i).text();
        }
    }
    const auto listed = [&](std::string_view name) {
        return operands.node.attribute(name) ? operands.attribute(name).asFloats() : Vector();
    };
    const auto next = [](Vector& rest, double absent) {
        const double taken = rest.empty() ? absent : rest.front();
        rest.erase(rest.begin(), rest.begin() + (rest.empty() ? 0 : 1));
        return taken;
    };
    Vector alphas = listed("activation_alpha");
    Vector betas = listed("activation_beta");
    std::vector<GateFunction> functions;
    for (const std::string& name : names) {
        GateFunction& gate = functions.emplace_back(GateFunction{realFunction(name)});
        if (!gate.function) {
            fail("there is no activation '{}'", name);
        }
        if (name == "HardSigmoid" || name == "Affine" || name == "ScaledTanh") {
            gate.alpha = next(alphas, name == "HardSigmoid" ? 0.2 : 1);
            gate.beta = next(betas, name == "HardSigmoid" ? 0.5 : name == "Affine" ? 0 : 1);
        } else if (name == "LeakyRelu" || name == "ThresholdedRelu" || name == "Elu") {
            gate.alpha = next(alphas, name == "LeakyRelu" ? 0.01 : 1);
        }
    }
    return functions;
}

/// Zeros where the input is omitted.
Vector operandOfShape(const Operands& operands, std::size_t slot, const Sizes& sizes) {
    if (operands.has(slot) && operands[slot].sizes != sizes) {
        fail("its input {} must have the shape {}, but has {}", slot, sizesText(sizes),
             sizesText(operands[slot].sizes));
    }
    return operands.has(slot) ? toDoubles(operands[slot]) : Vector(elementCount(sizes));
}

/// The weights of an RNN, a GRU or an LSTM, and one step of it.
class Cell {
public:
    Cell(const Operands& operands, std::int64_t directions, std::int64_t width, std::int64_t hidden)
        : op_(operands.node.op), hidden_(hidden), rows_((op_ == "RNN"   ? 1
                                                         : op_ == "GRU" ? 3
                                                                        : 4) *
                                                        hidden),
          weights_(operandOfShape(operands, 1, {directions, rows_, width})),
          recurrence_(operandOfShape(operands, 2, {directions, rows_, hidden})),
          biases_(operandOfShape(operands, 3, {directions, 2 * rows_})),
          peepholes_(operandOfShape(operands, 7, {directions, 3 * hidden})), hasPeepholes_(operands.has(7)),
          functions_(gateFunctions(operands, directions)), functionsEach_(std::ssize(functions_) / directions),
          limit_(operands.node.attribute("clip") ? std::abs(operands.number("clip")) : HUGE_VAL),
          resetsLast_(operands.integer("linear_before_reset") != 0), couples_(operands.integer("input_forget") != 0) {}

    /// Replaces the hidden state `h`, and the cell state `c` of an LSTM.
    void step(std::int64_t direction, std::span<const double> x, std::span<double> h, std::span<double> c) const {
        const Vector fed = affine(weights_, direction, 2 * direction, x);
        const Vector kept = affine(recurrence_, direction, 2 * direction + 1, h);
        const GateFunction* functions = &functions_[direction * functionsEach_];
        const auto clipped = [&](double sum) { return std::clamp(sum, -limit_, limit_); };
        const auto gate = [&](int function, std::int64_t row, double extra = 0) {
            return functions[function](clipped(fed[row] + kept[row] + extra));
        };
        if (op_ == "RNN") {
            for (std::int64_t i = 0; i < hidden_; ++i) {
                h[i] = gate(0, i);
            }
        } else if (op_ == "GRU") {
            Vector reset(hidden_);
            for (std::int64_t i = 0; i < hidden_; ++i) {
                reset[i] = gate(0, hidden_ + i) * (resetsLast_ ? kept[2 * hidden_ + i] : h[i]);
            }
            const Vector again = resetsLast_ ? Vector() : affine(recurrence_, direction, 2 * direction + 1, reset);
            for (std::int64_t i = 0, row = 2 * hidden_; i < hidden_; ++i, ++row) {
                const double candidate = functions[1](clipped(fed[row] + (resetsLast_ ? reset[i] : again[row])));
                h[i] = (1 - gate(0, i)) * candidate + gate(0, i) * h[i];
            }
        } else {
            for (std::int64_t i = 0; i < hidden_; ++i) {
                // The gates lie in the order input, output, forget, cell.
                const auto peeping = [&](std::int64_t row) {
                    return gate(0, row, hasPeepholes_ ? peepholes_[direction * 3 * hidden_ + row] * c[i] : 0);
                };
                const double input = peeping(i);
                c[i] = (couples_ ? 1 - input : peeping(2 * hidden_ + i)) * c[i] + input * gate(1, 3 * hidden_ + i);
                h[i] = peeping(hidden_ + i) * functions[2](c[i]);
            }
        }
    }

private:
    Vector affine(const Vector& matrices, std::int64_t matrix, std::int64_t bias, std::span<const double> x) const {
        Vector y(rows_);
        for (std::int64_t row = 0; row < rows_; ++row) {
            y[row] = std::inner_product(x.begin(), x.end(), matrices.begin() + (matrix * rows_ + row) * std::ssize(x),
                                        biases_[bias * rows_ + row]);
        }
        return y;
    }

    std::string op_;
    std::int64_t hidden_;
    std::int64_t rows_;
    Vector weights_;
    Vector recurrence_;
    Vector biases_;
    Vector peepholes_;
    bool hasPeepholes_;
    std::vector<GateFunction> functions_;
    std::int64_t functionsEach_;
    double limit_;
    bool resetsLast_;
    bool couples_;
};

} // namespace

Results recurrent(const Operands& operands) {
    const Tensor& input = operands[0];
    if (input.sizes.size() != 3 || operands[2].sizes.size() != 3 || operands.integer("layout") != 0) {
        fail("its input and its weights must have three axes, with the sequence first");
    }
    const auto [steps, batch, width] = std::array{input.sizes[0], input.sizes[1], input.sizes[2]};
    const std::int64_t hidden =
        operands.node.attribute("hidden_size") ? operands.integer("hidden_size") : operands[2].sizes[2];
    const std::string way = operands.choice("direction", {"forward", "reverse", "bidirectional"});
    const std::int64_t directions = way == "bidirectional" ? 2 : 1;
    const Cell cell(operands, directions, width, hidden);
    const Sizes stateSizes{directions, batch, hidden};
    const Sizes allSizes{steps, directions, batch, hidden};
    const Vector x = toDoubles(input);
    const Vector lengths = operandOfShape(operands, 4, {batch});
    Vector h = operandOfShape(operands, 5, stateSizes);
    Vector c = operandOfShape(operands, 6, stateSizes);
    Vector y(elementCount(allSizes));
    for (std::int64_t state = 0; state < directions * batch; ++state) {
        const std::int64_t direction = state / batch;
        const std::int64_t item = state % batch;
        const std::int64_t length = operands.has(4) ? static_cast<std::int64_t>(lengths[item]) : steps;
        if (length < 0 || length > steps) {
            fail("a sequence of {} steps cannot have the length {}", steps, length);
        }
        const std::span<double> current = std::span(h).subspan(state * hidden, hidden);
        for (std::int64_t done = 0; done < length; ++done) {
            const std::int64_t time = way == "reverse" || direction == 1 ? length - 1 - done : done;
            cell.step(direction, std::span(x).subspan((time * batch + item) * width, width), current,
                      std::span(c).subspan(state * hidden, hidden));
            std::ranges::copy(current, y.begin() + (time * directions * batch + state) * hidden);
        }
    }
    return {tensorFromDoubles(input.dtype, allSizes, y), tensorFromDoubles(input.dtype, stateSizes, h),
            tensorFromDoubles(input.dtype, stateSizes, c)};
}

} // namespace graphloupe::own
