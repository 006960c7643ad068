#include "core/dialects/aten/kernels/overloads.h"

#include "core/base/error.h"

namespace graphloupe::libtorch {
namespace {

using c10::TypeKind;

/// How far an argument is from what the schema asks for. Each step outweighs several of the one before.
enum Cost : int {
    Exact = 0,
    Generic = 1,
    /// Graphs list every argument of their time.
    Defaulted = 8,
    Widened = 64,
    Reinterpreted = 256,
    /// What only older versions of PyTorch, or torch-MLIR, allow.
    Loose = 2048,
};

struct Converted {
    IValue value;
    int cost = Exact;
};
using Conversion = std::optional<Converted>;

Conversion convert(const IValue& value, const c10::TypePtr& type, std::optional<std::int32_t> length = {});

Conversion onlyIf(bool fits, const IValue& value, int cost = Exact) {
    return fits ? Conversion({value, cost}) : std::nullopt;
}

Conversion convertNumber(const IValue& value, TypeKind kind) {
    if (value.isTensor()) {
        const at::Tensor& tensor = value.toTensor();
        Conversion item = tensor.defined() && tensor.numel() == 1 ? convertNumber(tensor.item(), kind) : std::nullopt;
        return item ? Conversion({item->value, item->cost + 2 * Loose}) : std::nullopt;
    }
    if (!value.isScalar()) {
        return std::nullopt;
    }
    switch (kind) {
    case TypeKind::IntType:
        return value.isBool() ? Conversion({std::int64_t(value.toBool()), Reinterpreted})
                              : onlyIf(value.isInt(), value);
    case TypeKind::BoolType:
        return value.isInt() ? Conversion({value.toInt() != 0, Reinterpreted}) : onlyIf(value.isBool(), value);
    case TypeKind::FloatType:
        return value.isInt() || value.isBool()
                   ? Conversion({value.toScalar().toDouble(), value.isInt() ? Widened : 2 * Reinterpreted})
                   : onlyIf(value.isDouble(), value);
    default: return Converted{value, Generic};
    }
}

Conversion convertTensor(const IValue& value) {
    if (value.isScalar()) {
        return Converted{at::native::wrapped_scalar_tensor(value.toScalar()), Loose};
    }
    return value.isNone() ? Conversion({at::Tensor(), 4 * Loose}) : onlyIf(value.isTensor(), value);
}

/// Graphs from any device run on the CPU. Until 2019 a device was a list of two ints.
Conversion convertDevice(const IValue& value) {
    const IValue cpu = c10::Device(at::kCPU);
    if (value.isDevice()) {
        return Converted{value.toDevice().is_meta() ? value : cpu};
    }
    return value.isString() ? Conversion({cpu, Widened}) : onlyIf(value.isIntList(), cpu, Loose);
}

Conversion convertItems(c10::ArrayRef<IValue> items, const c10::TypePtr& itemType, int cost) {
    std::vector<IValue> converted;
    int worst = Exact;
    for (const IValue& item : items) {
        Conversion next = convert(item, itemType);
        if (!next) {
            return std::nullopt;
        }
        worst = std::max(worst, next->cost);
        converted.push_back(std::move(next->value));
    }
    return Converted{makeList(converted, itemType), cost + worst};
}

Conversion convertList(const IValue& value, const c10::TypePtr& itemType, std::optional<std::int32_t> length) {
    if (itemType->hasFreeVariables() || itemType->kind() == TypeKind::AnyType) {
        return onlyIf(value.isList(), value, Generic);
    }
    if (value.isList()) {
        return *value.toList().elementType() == *itemType ? Converted{value}
                                                          : convertItems(value.toListRef(), itemType, Widened);
    }
    if (value.isTuple()) {
        return convertItems(value.toTupleRef().elements(), itemType, Reinterpreted);
    }
    if (!value.isScalar() || itemType->kind() == TypeKind::TensorType) {
        return std::nullopt;
    }
    return convertItems(std::vector(length.value_or(1), value), itemType, length ? Reinterpreted : Loose);
}

Conversion convertDict(const IValue& value, const c10::TypePtr& keyType) {
    const c10::TypePtr actual = value.isGenericDict() ? value.toGenericDict().keyType() : nullptr;
    return onlyIf(actual && (keyType->hasFreeVariables() || actual->kind() == keyType->kind() ||
                             actual->kind() == TypeKind::AnyType),
                  value);
}

Conversion convert(const IValue& value, const c10::TypePtr& type, std::optional<std::int32_t> length) {
    switch (type->kind()) {
    case TypeKind::OptionalType:
        return value.isNone() ? Converted{value} : convert(value, type->containedType(0), length);
    case TypeKind::TensorType: return convertTensor(value);
    case TypeKind::IntType:
    case TypeKind::FloatType:
    case TypeKind::BoolType:
    case TypeKind::NumberType: return convertNumber(value, type->kind());
    case TypeKind::DeviceObjType: return convertDevice(value);
    case TypeKind::ListType: return convertList(value, type->containedType(0), length);
    case TypeKind::DictType: return convertDict(value, type->containedType(0));
    case TypeKind::TupleType: return onlyIf(value.isTuple(), value);
    case TypeKind::VarType:
    case TypeKind::AnyType: return Converted{value, 2 * Generic};
    default: return onlyIf(value.type()->isSubtypeOf(*type), value);
    }
}

/// For an argument that the graph does not give, as when it was printed before that argument existed.
Conversion standIn(const c10::Argument& argument) {
    if (argument.default_value()) {
        return Converted{*argument.default_value(), Defaulted};
    }
    return argument.type()->kind() == TypeKind::BoolType
               ? Conversion({false, Loose})
               : onlyIf(argument.type()->kind() == TypeKind::OptionalType, {}, Loose);
}

struct Candidate {
    jit::Stack arguments;
    int cost = Exact;
};

std::optional<Candidate> match(const c10::FunctionSchema& schema, const jit::Stack& inputs,
                               const NamedArguments& named) {
    Candidate candidate;
    auto input = inputs.begin();
    for (const c10::Argument& argument : schema.arguments()) {
        const auto byName = named.find(argument.name());
        const IValue* given = byName != named.end() ? &byName->second : input != inputs.end() ? &*input++ : nullptr;
        // An edit may set a late argument and leave those before it out.
        const bool isOmitted = !given || (given->isNone() && argument.default_value() &&
                                          argument.type()->kind() != TypeKind::OptionalType);
        Conversion next = isOmitted ? standIn(argument) : convert(*given, argument.type(), argument.N());
        if (next && given && isOmitted) {
            next->cost = Reinterpreted;
        }
        if (!next || (argument.is_out() && given && given->isScalar())) {
            return std::nullopt;
        }
        candidate.cost +=
            next->cost + (argument.is_out() ? Widened : Exact) - (byName != named.end() ? Defaulted : Exact);
        candidate.arguments.push_back(std::move(next->value));
    }
    if (input != inputs.end() && !schema.is_vararg()) {
        return std::nullopt;
    }
    candidate.cost += schema.is_vararg() ? Widened : Exact;
    candidate.arguments.insert(candidate.arguments.end(), input, inputs.end());
    return candidate;
}

const std::vector<std::shared_ptr<jit::Operator>>& overloadsOf(const std::string& op) {
    static const std::vector<std::shared_ptr<jit::Operator>> none;
    return op.find("::") == std::string::npos ? none : jit::getAllOperatorsFor(c10::Symbol::fromQualString(op));
}

[[noreturn]] void failToResolve(const std::string& op, const jit::Stack& inputs) {
    constexpr std::size_t mostListed = 6;
    const auto& overloads = overloadsOf(op);
    if (overloads.empty()) {
        fail("libtorch has no operator {}", op);
    }
    std::string listed;
    for (const auto& overload : overloads | std::views::take(mostListed)) {
        listed += "\n  " + toString(overload->schema());
    }
    if (overloads.size() > mostListed) {
        listed += fmt::format("\n  and {} more", overloads.size() - mostListed);
    }
    const auto types = c10::fmap(inputs, [](const IValue& input) { return c10::unshapedType(input.type())->str(); });
    fail("no overload of {} takes ({}). There are:{}", op, fmt::join(types, ", "), listed);
}

} // namespace

bool isRegistered(const std::string& op) {
    return !overloadsOf(op).empty();
}

Overload resolveOverload(const TorchName& name, const jit::Stack& inputs, const NamedArguments& named,
                         std::size_t resultCount) {
    Overload best;
    int lowest = INT_MAX;
    for (const auto& op : overloadsOf(name.op)) {
        const c10::FunctionSchema& schema = op->schema();
        std::optional<Candidate> candidate = match(schema, inputs, named);
        if (!candidate) {
            continue;
        }
        const int cost = candidate->cost + (schema.returns().size() == resultCount ? Exact : Reinterpreted) -
                         (schema.overload_name() == name.overload ? Loose : Exact);
        // The overload that a node names, taking its operands just as they are, cannot be bettered.
        if (schema.overload_name() == name.overload && candidate->cost < Reinterpreted) {
            return {op, std::move(candidate->arguments)};
        }
        if (cost < lowest) {
            lowest = cost;
            best = {op, std::move(candidate->arguments)};
        }
    }
    if (!best.op) {
        failToResolve(name.op, inputs);
    }
    return best;
}

} // namespace graphloupe::libtorch
