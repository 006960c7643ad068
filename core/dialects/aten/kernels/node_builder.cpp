#include "core/dialects/aten/kernels/node_builder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_numbers.h"

namespace graphloupe::libtorch {
namespace {

void takeResultTypes(jit::Node& node, const c10::FunctionSchema& schema) {
    for (std::size_t slot = 0; slot < schema.returns().size(); ++slot) {
        jit::Value* output = slot < node.outputs().size() ? node.output(slot) : node.addOutput();
        const c10::TypePtr& type = schema.returns()[slot].type();
        // Where the schema leaves the type open, the declared one stands.
        if (!type->hasFreeVariables() && type->kind() != c10::TypeKind::AnyType) {
            output->setType(type);
        }
    }
}

/// PyTorch would take a constant of rank 0 for a number here, and might give another dtype.
void keepOperandATensor(jit::Node& node) {
    if (!takesTensorAsNumber(node.kind().toQualString(), node.inputs().size())) {
        return;
    }
    const std::optional<IValue> constant = jit::toIValue(node.input(1));
    if (constant && constant->isTensor() && constant->toTensor().dim() == 0) {
        const jit::WithInsertPoint before(&node);
        node.replaceInput(1, node.owningGraph()->insert(c10::aten::detach, {node.input(1)}));
    }
}

} // namespace

c10::TypePtr NodeBuilder::typeOrTensor(const Type& type) const {
    const c10::TypePtr known = torchTypeOf(type, namedTypes_);
    return known ? known : c10::TensorType::get();
}

jit::Value* NodeBuilder::addUninitialized(const Type& type) {
    return graph_.insertNode(graph_.createUninitialized(typeOrTensor(type)))->output();
}

std::vector<jit::Value*> NodeBuilder::addLiterals(const std::vector<Datum>& data, const Type& declared) {
    return c10::fmap(data, [&](const Datum& datum) { return addLiteral(datum, declared); });
}

jit::Value* NodeBuilder::addLiteral(const Datum& datum, const Type& declared) {
    if (datum.is(Datum::Kind::Object)) {
        return addObject(datum);
    }
    const IValue value = toIValue(datum, declared);
    if (value.isList()) {
        const c10::TypePtr itemType = value.toList().elementType();
        return graph_.insertNode(graph_.createList(itemType, addLiterals(datum.items(), typeOf(*itemType))))->output();
    }
    if (value.isTuple()) {
        const c10::TupleTypePtr named =
            declared.spelling.empty() ? nullptr : typeOrTensor(declared)->cast<c10::TupleType>();
        return graph_.insertNode(graph_.createTuple(addLiterals(datum.items(), {}), named))->output();
    }
    return graph_.insertConstant(value);
}

jit::Value* NodeBuilder::addObject(const Datum& datum) {
    IValue value = toIValue(datum);
    if (const auto enumeration = typeOrTensor(datum.type())->cast<c10::EnumType>()) {
        const c10::ivalue::Object& member = value.toObjectRef();
        value = IValue(c10::make_intrusive<c10::ivalue::EnumHolder>(enumeration, member.getAttr("name").toStringRef(),
                                                                    member.getAttr("value")));
    } else if (!value.isObject()) {
        return graph_.insertConstant(value);
    }
    jit::Node* constant = graph_.insertNode(graph_.create(c10::prim::Constant));
    return constant->ival_(c10::attr::value, value)->output()->setType(value.type());
}

void NodeBuilder::setAttribute(jit::Node& node, const Attribute& attribute) const {
    const c10::Symbol name = c10::Symbol::attr(attribute.name);
    const Datum& value = attribute.value;
    if (value.is(Datum::Kind::String)) {
        node.s_(name, value.text());
    } else if (value.is(Datum::Kind::Int)) {
        node.i_(name, value.asInt());
    } else if (name == c10::attr::types) {
        node.tys_(name, c10::fmap(value.items(), [&](const Datum& type) { return typeOrTensor(type.asType()); }));
    }
}

/// With the defaults of the first overload that then fits.
bool NodeBuilder::completeArguments(jit::Node& node, const std::vector<jit::Value*>& given) {
    const jit::WithInsertPoint before(&node);
    for (const auto& overload : jit::getAllSortedOperatorsFor(node.kind())) {
        const std::vector<c10::Argument>& arguments = overload->schema().arguments();
        node.removeAllInputs();
        for (std::size_t slot = 0; slot < std::max(given.size(), arguments.size()); ++slot) {
            node.addInput(completeArgument(slot < given.size() ? given[slot] : nullptr,
                                           slot < arguments.size() ? arguments[slot] : c10::Argument()));
        }
        if (node.matches(overload->schema())) {
            return true;
        }
    }
    return false;
}

/// An edit may leave an argument out, or write `1` for a float.
jit::Value* NodeBuilder::completeArgument(jit::Value* given, const c10::Argument& formal) {
    const IValue literal = given ? jit::toIValue(given).value_or(IValue()) : IValue();
    if (literal.isInt() && c10::FloatType::get()->isSubtypeOf(*formal.type()) &&
        !given->type()->isSubtypeOf(*formal.type())) {
        return graph_.insertConstant(static_cast<double>(literal.toInt()));
    }
    const bool isOmitted =
        !given || (given->mustBeNone() && formal.default_value() && !given->type()->isSubtypeOf(*formal.type()));
    return isOmitted ? graph_.insertConstant(formal.default_value().value_or(IValue())) : given;
}

jit::Node* NodeBuilder::add(const Node& node, std::string_view label, const std::vector<jit::Value*>& inputs,
                            const std::vector<Type>& resultTypes) {
    if (node.op.find("::") == std::string::npos || node.op.starts_with("onnx::")) {
        fail("'{}' is a {}, which is not an operator of TorchScript", printable(label), printable(node.op));
    }
    const c10::Symbol kind = c10::Symbol::fromQualString(node.op);
    if (kind == c10::prim::Constant) {
        const Datum* value = node.attribute("value");
        return addLiteral(value ? *value : Datum(), resultTypes.at(0))->node();
    }
    jit::Node* added = graph_.insertNode(graph_.create(kind, inputs, 0));
    for (const Type& type : resultTypes) {
        added->addOutput()->setType(typeOrTensor(type));
    }
    for (const Attribute& attribute : node.attributes) {
        if (!kind.is_prim() && kind != c10::aten::warn) {
            fail("'{}' has the attribute '{}', but {} takes only inputs", printable(label), printable(attribute.name),
                 node.op);
        }
        setAttribute(*added, attribute);
    }
    if (!kind.is_prim()) {
        if (!added->maybeSchema() && !completeArguments(*added, inputs)) {
            const auto types = c10::fmap(inputs, [](const jit::Value* input) { return input->type()->str(); });
            fail("at '{}', libtorch has no {} that takes ({})", printable(label), printable(node.op),
                 fmt::join(types, ", "));
        }
        takeResultTypes(*added, added->schema());
        keepOperandATensor(*added);
    }
    return added;
}

} // namespace graphloupe::libtorch
