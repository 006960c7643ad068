#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/live_value.h"
#include "core/dialects/aten/kernels/step.h"

/// What TorchScript's interpreter does by itself, outside the operator registry.
namespace graphloupe::libtorch {
namespace {

using Kind = Type::Kind;

// A placeholder keeps its own books in fields that no program can name.
const std::string pathField = "(path)";
const std::string madeUpField = "(random)";

Stack makeListOf(Step& step) {
    const Type& type = step.resultType();
    return {makeList(step.inputs, type.items.size() == 1 ? torchTypeOf(type.items[0]) : nullptr)};
}

Stack makeDictOf(Step& step) {
    const std::size_t count = step.inputs.size() / 2;
    Stack keys;
    Stack items;
    // torch-MLIR lists all keys first, and TorchScript each key beside its value.
    for (std::size_t i = 0; i < count; ++i) {
        keys.push_back(step.inputs[step.statement.isMlir ? i : 2 * i]);
        items.push_back(step.inputs[step.statement.isMlir ? count + i : 2 * i + 1]);
    }
    return {makeDict(keys, items, step.resultType())};
}

Stack itemsOf(const IValue& sequence) {
    return sequence.isTuple() ? sequence.toTupleRef().elements().vec() : sequence.toListRef().vec();
}

Stack unpacked(const Step& step, const IValue& sequence) {
    Stack items = itemsOf(sequence);
    if (items.size() != step.statement.resultTypes.size()) {
        fail("expected {} values to unpack, but there are {}", step.statement.resultTypes.size(), items.size());
    }
    return items;
}

Stack tupleSlice(Step& step) {
    const Stack items = itemsOf(step.input(0));
    const std::int64_t end = std::clamp<std::int64_t>(step.attribute("end").asInt(), 0, std::ssize(items));
    const std::int64_t begin = std::clamp<std::int64_t>(step.attribute("beg").asInt(), 0, end);
    return {c10::ivalue::Tuple::create(Stack(items.begin() + begin, items.begin() + end))};
}

Stack constantChunk(Step& step) {
    return unpacked(step, step.call("aten::chunk",
                                    {step.input(0), step.attribute("chunks").asInt(), step.attribute("dim").asInt()}));
}

c10::ivalue::Object& objectOf(const Step& step) {
    if (!step.input(0).isObject()) {
        fail("{} needs an object, not {}", step.statement.node.op, step.input(0).tagKind());
    }
    return step.input(0).toObjectRef();
}

IValue inventField(Step& step, c10::ivalue::Object& placeholder, const std::string& name) {
    const std::string& parent = placeholder.getAttr(pathField).toStringRef();
    const std::string path = parent.empty() ? name : parent + "." + name;
    const Type& type = step.resultType();
    const AttributeValues& given = step.host.givenWeights();
    if (isObjectAttribute(path, type, given)) {
        return makePlaceholder(type.kind == Kind::Optional ? type.items.at(0) : type, path);
    }
    const std::optional<Datum> stored = attributeValue(path, type, given, step.statement.attributeConstants);
    if (!stored) {
        failForAttribute(path, type);
    }
    IValue value = step.loadWeight(*stored, path);
    if (step.madeUp) {
        placeholder.getAttr(madeUpField).toList().push_back(name);
    }
    return value;
}

Stack getAttribute(Step& step) {
    c10::ivalue::Object& object = objectOf(step);
    const std::string& name = step.attribute("name").text();
    if (object.type()->hasAttribute(pathField)) {
        if (!object.type()->hasAttribute(name)) {
            setField(object, name, inventField(step, object, name));
        }
        step.madeUp = std::ranges::count(object.getAttr(madeUpField).toListRef(), IValue(name)) > 0;
    }
    if (!object.type()->hasAttribute(name)) {
        fail("{} has no attribute '{}'", printable(object.name()), printable(name));
    }
    return {object.getAttr(name)};
}

Stack setAttribute(Step& step) {
    announceWrite(step.input(0));
    setField(objectOf(step), step.attribute("name").text(), step.input(1));
    return {};
}

Stack callMethod(Step& step) {
    const std::string& name = step.attribute("name").text();
    const c10::ivalue::Object& object = objectOf(step);
    jit::Function* builtIn = object.type()->findMethod(name);
    if (!builtIn) {
        fail("it calls the method '{}' of {}, whose code is not in this graph", printable(name),
             printable(object.name()));
    }
    step.kernelName = "libtorch " + builtIn->qualname().qualifiedName();
    return {(*builtIn)(step.inputs)};
}

Stack callFunction(Step& step) {
    fail("it calls the function '{}', whose code is not in this graph",
         step.input(0).isString() ? printable(step.input(0).toStringRef()) : "?");
}

/// The context managers that only steer gradients or profiling can do without their code.
Stack enterOrExit(Step& step) {
    if (!objectOf(step).name().starts_with("__torch__.torch.autograd.")) {
        fail("it uses the context manager {}, whose code is not in this graph", printable(objectOf(step).name()));
    }
    return giveNone(step);
}

bool isInstance(const IValue& value, const Type& type) {
    if (const c10::TypePtr plain = torchTypeOf(type)) {
        return value.type()->isSubtypeOf(*plain);
    }
    if (type.spelling == "list" || type.spelling == "tuple") {
        return type.spelling == "list" ? value.isList() : value.isTuple();
    }
    return value.type()->str() == type.spelling || (type.spelling == "Scalar" && value.isScalar());
}

Stack isInstanceOfAny(Step& step) {
    return {std::ranges::any_of(step.attribute("types").items(),
                                [&](const Datum& type) { return isInstance(step.input(0), type.asType()); })};
}

/// Whether the tensors are those that a fusion group was compiled for.
Stack typeCheck(Step& step) {
    Stack results = step.inputs;
    bool fits = true;
    for (std::size_t i = 0; i < std::min(results.size(), step.statement.resultTypes.size()); ++i) {
        const Type& type = step.statement.resultTypes[i];
        const at::Tensor& tensor = results[i].toTensor();
        fits = fits && scalarTypeOf(type.dtype).value_or(tensor.scalar_type()) == tensor.scalar_type() &&
               type.fixedSizes().value_or(tensor.sizes().vec()) == tensor.sizes();
    }
    results.emplace_back(fits);
    return results;
}

Stack raise(Step& step) {
    const std::string type = step.inputs.size() > 1 && step.input(1).isString() ? step.input(1).toStringRef() : "";
    const std::string message = step.inputs.empty() ? "" : step.input(0).toStringRef();
    fail("the program raised {}: {}", type.empty() ? "an exception" : type.substr(type.rfind('.') + 1), message);
}

/// Members of enumerations are objects here.
Stack compare(Step& step) {
    if (step.inputs.size() != 2 || !step.input(0).isObject() || !step.input(1).isObject()) {
        return step.callOwnOperator();
    }
    return {(toDatum(step.input(0)) == toDatum(step.input(1))) == (step.statement.name.op == "aten::eq")};
}

/// Until PyTorch 1.5 integer tensors were divided as in C, which only the declared result gives away.
Stack divide(Step& step) {
    const bool wasTruncated =
        !step.statement.isMlir && step.resultType().isTensor() && isInteger(step.resultType().dtype);
    if (wasTruncated && step.inputs.size() == 2) {
        step.inputs.emplace_back("trunc");
    }
    return step.callOwnOperator();
}

/// Until 2019 the index was an attribute.
Stack tupleIndex(Step& step) {
    if (step.inputs.size() == 1) {
        step.inputs.emplace_back(step.attribute("index").asInt());
    }
    return step.callOwnOperator();
}

} // namespace

Stack giveNone(Step& step) {
    return Stack(step.statement.resultTypes.size());
}

Stack passOn(Step& step) {
    return step.statement.resultTypes.empty() ? Stack() : Stack{step.input(0)};
}

Stack loadConstant(Step& step) {
    const Datum* value = step.statement.node.attribute("value");
    if (!value && step.resultType().kind == Kind::Function) {
        return {step.attribute("name").text()};
    }
    return {value ? step.loadWeight(*value, step.statement.firstResultName) : IValue()};
}

IValue makePlaceholder(const Type& type, const std::string& path) {
    IValue object = makeObject(type.spelling);
    setField(object.toObjectRef(), pathField, path);
    setField(object.toObjectRef(), madeUpField, makeList({}, c10::StringType::get()));
    return object;
}

Operation findPrimitive(std::string_view op) {
    static const std::unordered_map<std::string_view, Operation> operations{
        {"prim::Constant", loadConstant},
        {"prim::None", giveNone},
        {"prim::NoneGenerator", giveNone},
        {"prim::Undefined", giveNone},
        {"prim::Uninitialized", giveNone},

        {"prim::ListConstruct", makeListOf},
        {"prim::DictConstruct", makeDictOf},
        {"prim::TupleConstruct", [](Step& step) { return Stack{c10::ivalue::Tuple::create(step.inputs)}; }},
        {"prim::ListUnpack", [](Step& step) { return unpacked(step, step.input(0)); }},
        {"prim::TupleUnpack", [](Step& step) { return unpacked(step, step.input(0)); }},
        {"prim::TupleIndex", tupleIndex},
        {"prim::TupleSlice", tupleSlice},

        {"prim::CreateObject", [](Step& step) { return Stack{makeObject(step.resultType().spelling)}; }},
        {"prim::GetAttr", getAttribute},
        {"prim::SetAttr", setAttribute},
        {"prim::CallMethod", callMethod},
        {"prim::CallFunction", callFunction},
        {"prim::Enter", enterOrExit},
        {"prim::Exit", enterOrExit},
        {"prim::EnumName", [](Step& step) { return Stack{objectOf(step).getAttr("name")}; }},
        {"prim::EnumValue", [](Step& step) { return Stack{objectOf(step).getAttr("value")}; }},
        {"prim::isinstance", isInstanceOfAny},
        {"prim::RaiseException", raise},

        // What the optimising executor leaves in its graphs.
        {"prim::BailOut", [](Step& step) { return Stack{step.input(1)}; }},
        {"prim::BailoutTemplate", giveNone},
        {"prim::ConstantChunk", constantChunk},
        {"prim::FusedConcat",
         [](Step& step) {
             return Stack{step.call("aten::cat", {makeList(step.inputs, nullptr), step.attribute("dim").asInt()})};
         }},
        {"prim::Guard", passOn},
        {"prim::RequiresGradCheck", typeCheck},
        {"prim::TensorExprDynamicGuard", [](Step&) { return Stack{true}; }},
        {"prim::TypeCheck", typeCheck},
        {"prim::profile", passOn},
        {"prim::profile_ivalue", passOn},

        {"aten::cuda", passOn},
        {"aten::div", divide},
        {"aten::eq", compare},
        {"aten::ne", compare},
        {"aten::wait", passOn},
        {"aten::warn", giveNone},
        {"prim::unchecked_cast", passOn},
        {"profiler::_record_function_enter", giveNone},
        {"profiler::_record_function_enter_new", giveNone},
        {"profiler::_record_function_exit", giveNone},
    };
    const auto found = operations.find(op);
    return found == operations.end() ? nullptr : found->second;
}

} // namespace graphloupe::libtorch
