#include "core/dialects/aten/rules/numbers.h"

#include "core/base/text.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/dialects/aten/rules/storage.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace graphloupe::aten {
namespace {

/// A float that is folded where it is constant, and otherwise computed in float64.
class Real {
public:
    Real(Builder& builder, Operand number) : builder_(builder), number_(std::move(number)) {}

    const Operand& operand() const { return number_; }
    Real constant(double number) const { return {builder_, real(number)}; }

    /// `op` is null where ONNX Runtime has it only for float32.
    Real apply(const char* op, double (*fold)(double)) const {
        if (number_.isConstant()) {
            return constant(fold(number_.asFloat()));
        }
        if (!op) {
            fail("ONNX Runtime cannot compute this function of a run-time float in float64; apply it to a tensor");
        }
        return {builder_, builder_.op(op, {wide()}).markedAsNumber()};
    }

    template <typename Fold>
    Real combine(const char* op, const Real& other, Fold fold, const Settings& settings = {}) const {
        if (!number_.isConstant() || !other.number_.isConstant()) {
            return {builder_, builder_.op(op, {wide(), other.wide()}, settings).markedAsNumber()};
        }
        const auto result = fold(number_.asFloat(), other.number_.asFloat());
        return {builder_, std::is_same_v<decltype(result), const bool> ? boolean(result) : real(result)};
    }

    /// Of a comparison's result.
    Real pick(const Real& whenTrue, const Real& whenFalse) const {
        if (number_.isConstant()) {
            return {builder_, (number_.asBool() ? whenTrue : whenFalse).wide().markedAsNumber()};
        }
        return {builder_, builder_.op("Where", {number_, whenTrue.wide(), whenFalse.wide()}).markedAsNumber()};
    }

    Real operator+(const Real& other) const { return combine("Add", other, std::plus<>()); }
    Real operator-(const Real& other) const { return combine("Sub", other, std::minus<>()); }
    Real operator*(const Real& other) const { return combine("Mul", other, std::multiplies<>()); }
    Real operator/(const Real& other) const { return combine("Div", other, std::divides<>()); }
    Real isBelow(const Real& other) const { return combine("Less", other, std::less<>()); }
    Real isAtMost(const Real& other) const { return combine("LessOrEqual", other, std::less_equal<>()); }
    Real equals(const Real& other) const { return combine("Equal", other, std::equal_to<>()); }
    Real negated() const { return {builder_, equal(builder_, number_, boolean(false))}; }
    Real asInt() const { return {builder_, builder_.tensor(number_, DType::Int64).markedAsNumber()}; }
    Real abs() const { return apply("Abs", std::fabs); }
    Real floor() const { return apply("Floor", std::floor); }
    Real log() const { return apply("Log", std::log); }
    Real sin() const { return apply("Sin", std::sin); }
    Real fmod(const Real& other) const {
        return combine("Mod", other, [](double a, double b) { return std::fmod(a, b); }, {{"fmod", 1}});
    }
    Real power(const Real& other) const {
        return combine("Pow", other, [](double a, double b) { return std::pow(a, b); });
    }
    /// ONNX Runtime has a sine for float64, but no cosine.
    Real cos() const {
        if (number_.isConstant()) {
            return apply(nullptr, std::cos);
        }
        const Real half = (*this / constant(2)).sin();
        return constant(1) - constant(2) * half * half;
    }

private:
    Operand wide() const { return builder_.tensor(number_, DType::Float64); }

    Builder& builder_;
    Operand number_;
};

RuleFunction ofOneFloat(std::function<Real(const Real&)> formula) {
    return [formula = std::move(formula)](Builder& b, const Call& c) { return formula({b, c["a"]}).operand(); };
}

RuleFunction ofTwoFloats(Real (*formula)(const Real&, const Real&)) {
    return [formula](Builder& b, const Call& c) { return formula({b, c["a"]}, {b, c["b"]}).operand(); };
}

/// Of two floats, or of a list of them.
RuleFunction ofAllFloats(Real (*formula)(const Real&, const Real&)) {
    return [formula](Builder& builder, const Call& call) {
        // Of two, the second stays where a NaN is compared, and of a list the earlier.
        const Operands numbers = call["b"].isNone() ? call["a"].items() : Operands{call["b"], call["a"]};
        Operand result = numbers.at(0);
        for (const Operand& number : std::span(numbers).subspan(1)) {
            result = formula({builder, number}, {builder, result}).operand();
        }
        return result;
    };
}

void addFloatFunctions(RuleTable& rules) {
    struct Function {
        const char* names;
        const char* op;
        double (*fold)(double);
    };
    const Function functions[] = {
        {"abs prim::abs fabs", "Abs", std::fabs},
        {"sqrt", "Sqrt", std::sqrt},
        {"exp", "Exp", std::exp},
        {"sin", "Sin", std::sin},
        {"tanh", "Tanh", std::tanh},
        {"round", "Round", std::nearbyint},
        {"asin", nullptr, std::asin},
        {"acos", nullptr, std::acos},
        {"atan", nullptr, std::atan},
        {"sinh", nullptr, std::sinh},
        {"cosh", nullptr, std::cosh},
        {"asinh", nullptr, std::asinh},
        {"acosh", nullptr, std::acosh},
        {"atanh", nullptr, std::atanh},
        {"erf", nullptr, std::erf},
        {"erfc", nullptr, std::erfc},
        {"log1p", nullptr, std::log1p},
        {"expm1", nullptr, std::expm1},
    };
    for (const Function& function : functions) {
        rules.add(function.names, "a",
                  ofOneFloat([function](const Real& a) { return a.apply(function.op, function.fold); }));
    }
    rules.add("neg", "a", ofOneFloat([](const Real& a) { return a * a.constant(-1); }));
    rules.add("floor", "a", ofOneFloat([](const Real& a) { return a.floor().asInt(); }));
    rules.add("ceil", "a", ofOneFloat([](const Real& a) { return a.apply("Ceil", std::ceil).asInt(); }));
    rules.add("builtins.round", "a",
              ofOneFloat([](const Real& a) { return a.apply("Round", std::nearbyint).asInt(); }));
    rules.add("cos", "a", ofOneFloat([](const Real& a) { return a.cos(); }));
    rules.add("tan", "a", ofOneFloat([](const Real& a) {
                  return a.operand().isConstant() ? a.apply(nullptr, std::tan) : a.sin() / a.cos();
              }));
    rules.add("log10", "a", ofOneFloat([](const Real& a) {
                  if (a.operand().isConstant()) {
                      return a.apply(nullptr, std::log10);
                  }
                  // The quotient alone gives 2.9999999999999996 for 1000.
                  const Real near = a.log() / a.constant(std::numbers::ln10);
                  const Real whole = near.apply("Round", std::nearbyint);
                  return a.constant(10).power(whole).equals(a).pick(whole, near);
              }));
    rules.add("isnan", "a", ofOneFloat([](const Real& a) { return a.equals(a).negated(); }));
    rules.add("isinf", "a", ofOneFloat([](const Real& a) { return a.abs().equals(a.constant(HUGE_VAL)); }));
    rules.add("isfinite", "a", ofOneFloat([](const Real& a) { return a.abs().isBelow(a.constant(HUGE_VAL)); }));
    rules.add("log", "a b=None", [](Builder& b, const Call& c) {
        const Real natural = Real(b, c["a"]).log();
        return (c["b"].isNone() ? natural : natural / Real(b, c["b"]).log()).operand();
    });
}

RuleTable floatRules() {
    RuleTable rules;
    rules.add("add", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a + b; }));
    rules.add("sub", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a - b; }));
    rules.add("mul", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a * b; }));
    rules.add("div", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a / b; }));
    rules.add("floordiv", "a b", ofTwoFloats([](const Real& a, const Real& b) { return (a / b).floor(); }));
    rules.add("fmod", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.fmod(b); }));
    rules.add("remainder", "a b", ofTwoFloats([](const Real& a, const Real& b) { return (b + a.fmod(b)).fmod(b); }));
    rules.add("pow", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.power(b); }));
    rules.add("lt", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.isBelow(b); }));
    rules.add("gt", "a b", ofTwoFloats([](const Real& a, const Real& b) { return b.isBelow(a); }));
    rules.add("le", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.isAtMost(b); }));
    rules.add("ge", "a b", ofTwoFloats([](const Real& a, const Real& b) { return b.isAtMost(a); }));
    rules.add("eq", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.equals(b); }));
    rules.add("ne", "a b", ofTwoFloats([](const Real& a, const Real& b) { return a.equals(b).negated(); }));
    rules.add("prim::min", "a b=None",
              ofAllFloats([](const Real& a, const Real& b) { return a.isBelow(b).pick(a, b); }));
    rules.add("prim::max", "a b=None",
              ofAllFloats([](const Real& a, const Real& b) { return b.isBelow(a).pick(a, b); }));
    rules.add("sum", "a b=None", ofAllFloats([](const Real& a, const Real& b) { return a + b; }));
    addFloatFunctions(rules);
    return rules;
}

bool isPlainFloat(const Operand& operand) {
    return operand.isNumber() && isFloat(operand.dtype());
}

} // namespace

const lower::Rule* pythonFloatRule(std::string_view name) {
    static const RuleTable rules = floatRules();
    return rules.find(name);
}

std::optional<Operand> lowerOnPythonFloats(Builder& builder, const Model& model, NodeId node, const Operator& op,
                                           const Operands& operands) {
    const std::vector<ValueId>& outputs = model[node].outputs;
    const Type::Kind declared = outputs.size() == 1 && outputs[0] ? model[outputs[0]].type.kind : Type::Kind::Tensor;
    if (declared == Type::Kind::Tensor || op.target) {
        return std::nullopt;
    }
    const bool isOfList = isAmong(op.name, "prim::min prim::max sum") && operands.size() == 1 && operands[0].hasItems();
    const Operands numbers = isOfList ? operands[0].items() : operands;
    if (numbers.empty() || !std::ranges::all_of(numbers, &Operand::isNumber) ||
        (declared != Type::Kind::Float && std::ranges::none_of(numbers, isPlainFloat))) {
        return std::nullopt;
    }
    const lower::Rule* rule = pythonFloatRule(op.name);
    if (rule && operands.size() <= rule->parameters.size()) {
        return rule->apply(builder, model, node, operands);
    }
    if (declared == Type::Kind::Float && !isAmong(op.name, "Float FloatImplicit")) {
        fail("this function of plain numbers has no rule in float64");
    }
    return std::nullopt;
}

Operands withDefaultFloats(Builder& builder, const Model& model, NodeId node, const Operator& op, Operands operands) {
    if (!isAmong(op.name, "tensor as_tensor") || operands.empty() || !model[node].inputs[0]) {
        return operands;
    }
    const Type* item = &model[model[node].inputs[0]].type;
    while (item->kind == Type::Kind::List && !item->items.empty()) {
        item = &item->items.front();
    }
    if (item->kind == Type::Kind::Float) {
        operands[0] = builder.tensor(operands[0], DType::Float32);
    }
    return operands;
}

Operand withWideFloats(Builder& builder, const Operand& operand) {
    if (isDictionary(operand)) {
        lower::Entries entries = entriesOf(operand);
        for (auto& [key, value] : entries) {
            value = withWideFloats(builder, value);
        }
        return lower::dictionaryOf(entries);
    }
    if (!operand.hasItems()) {
        return isPlainFloat(operand) ? builder.tensor(operand, DType::Float64) : operand;
    }
    Operands items = operand.items();
    for (Operand& item : items) {
        item = withWideFloats(builder, item);
    }
    return withItems(operand, std::move(items));
}

} // namespace graphloupe::aten
