#include "core/dialects/aten/kernels/step.h"

#include "core/base/error.h"
#include "core/dialects/aten/kernels/live_value.h"

namespace graphloupe::libtorch {
namespace {

/// The normalisations update their running statistics without their schemas saying so.
bool updatesStatistics(const c10::FunctionSchema& schema, const Stack& arguments) {
    for (const char* flag : {"training", "use_input_stats"}) {
        if (const std::optional<int> index = schema.argumentIndexWithName(flag)) {
            return arguments[*index].isBool() && arguments[*index].toBool();
        }
    }
    return !schema.name().ends_with("no_training") && !schema.name().ends_with("no_update");
}

/// `aten::add_` of two lists is Python's `+=`.
bool appendsToList(const c10::FunctionSchema& schema) {
    return schema.name() == "aten::append" || schema.name() == "aten::extend" || schema.name() == "aten::add_";
}

void announceWrites(const c10::FunctionSchema& schema, const Stack& arguments) {
    for (std::size_t i = 0; i < schema.arguments().size(); ++i) {
        const c10::Argument& argument = schema.arguments()[i];
        const c10::AliasInfo* alias = argument.alias_info();
        if (alias && arguments[i].isList() && !alias->containedTypes().empty() &&
            alias->containedTypes()[0].isWrite()) {
            std::ranges::for_each(arguments[i].toListRef(), announceWrite);
        } else if ((alias && alias->isWrite()) ||
                   (argument.name().starts_with("running_") && updatesStatistics(schema, arguments))) {
            arguments[i].isList() && appendsToList(schema) ? announceAppend(arguments[i]) : announceWrite(arguments[i]);
        }
    }
}

/// A few operators are only made from a node, whose types and attributes they look at.
jit::Operation operationFor(const jit::Operator& op, const Statement& statement, const Stack& arguments) {
    if (op.hasOperation()) {
        return op.getOperation();
    }
    const auto graph = std::make_shared<jit::Graph>();
    jit::Node* node = graph->appendNode(graph->create(c10::Symbol::fromQualString(op.schema().name()), 0));
    for (const IValue& argument : arguments) {
        node->addInput(graph->addInput()->setType(argument.type()));
    }
    for (const Type& declared : statement.resultTypes) {
        const c10::TypePtr type = torchTypeOf(declared);
        graph->registerOutput(node->addOutput()->setType(type ? type : c10::TensorType::get()));
    }
    for (const Attribute& attribute : statement.node.attributes) {
        if (attribute.value.is(Datum::Kind::Int)) {
            node->i_(c10::Symbol::attr(attribute.name), attribute.value.asInt());
        }
    }
    return op.getOperation(node);
}

bool leavesMemoryAsItWas(std::string_view op) {
    return op.starts_with("aten::empty") || op.starts_with("aten::new_empty");
}

NamedArguments namedArguments(const Statement& statement) {
    NamedArguments named;
    for (const Attribute& attribute : statement.node.attributes) {
        const Datum& value = attribute.value;
        const bool isArgument =
            value.isNumber() || value.is(Datum::Kind::List) || (value.isTensor() && !value.tensor().isMissing());
        if (isArgument && !statement.isMlir) {
            named[attribute.name] = toIValue(value);
        }
    }
    return named;
}

} // namespace

Step::Step(const Statement& statement, Host& host, const KernelCall& call)
    : statement(statement), host(host), inputs(c10::fmap(call.inputs, liveValueOf)), seed_(call.seed) {
    // From the input and not from the statement, since the user may have replaced the constant.
    if (statement.wrappedNumber) {
        IValue& operand = inputs[statement.wrappedNumber->slot];
        if (operand.isTensor() && operand.toTensor().dim() == 0) {
            operand = at::native::wrapped_scalar_tensor(operand.toTensor().item());
        }
    }
}

const IValue& Step::input(std::size_t slot) const {
    if (slot >= inputs.size()) {
        fail("{} needs at least {} inputs, but has {}", statement.node.op, slot + 1, inputs.size());
    }
    return inputs[slot];
}

const Datum& Step::attribute(std::string_view name) const {
    const Datum* value = statement.node.attribute(name);
    if (!value) {
        fail("{} lacks its attribute '{}'", statement.node.op, name);
    }
    return *value;
}

const Type& Step::resultType() const {
    static const Type unknown;
    return statement.resultTypes.empty() ? unknown : statement.resultTypes[0];
}

Stack Step::callOwnOperator() {
    return run(resolveOverload(statement.name, inputs, namedArguments(statement), statement.resultTypes.size()));
}

IValue Step::call(const std::string& op, const Stack& arguments) {
    return run(resolveOverload({op}, arguments, {}, 1)).at(0);
}

IValue Step::loadWeight(const Datum& stored, std::string_view name) {
    const RunValue weight = host.loadWeight(stored, name);
    madeUp = madeUp || weight.madeUp;
    return toIValue(weight.datum, resultType());
}

Stack Step::run(Overload overload) {
    const jit::Operator& op = *overload.op;
    const c10::FunctionSchema& schema = op.schema();
    Stack& stack = overload.arguments;
    kernelName = "libtorch " + toString(schema.operator_name());
    announceWrites(schema, stack);
    if (std::ranges::count(op.getTags(), at::Tag::nondeterministic_seeded) > 0) {
        at::Generator(at::detail::getDefaultCPUGenerator()).set_current_seed(seed_);
    }
    jit::Operation operation = operationFor(op, statement, stack);
    if (schema.is_vararg() && op.hasOperation()) {
        stack.emplace_back(std::ssize(stack));
    }
    operation(stack);
    if (leavesMemoryAsItWas(schema.name()) && stack.size() == 1 && stack[0].isTensor()) {
        stack[0].toTensor().zero_();
    }
    return std::move(stack);
}

} // namespace graphloupe::libtorch
