#include "core/dialects/aten/kernels/hooks.h"

#include "core/base/error.h"

namespace graphloupe::libtorch {
namespace {

/// A hook that gives None leaves things as they were, which an optional result tells only in a run.
jit::Value* callHook(jit::Graph& graph, jit::Function& hook, c10::ArrayRef<jit::Value*> arguments,
                     jit::Value* unchanged) {
    hook.ensure_defined();
    jit::Value* result = jit::insertGraph(graph, *jit::toGraphFunction(hook).graph(), arguments).at(0);
    if (result->type()->kind() == c10::TypeKind::NoneType) {
        return unchanged;
    }
    const auto optional = result->type()->cast<c10::OptionalType>();
    if (!optional) {
        return result;
    }
    jit::Value* isNone = graph.insert(c10::aten::__is__, {result, graph.insertConstant(IValue())});
    jit::Node* branch = graph.insertNode(graph.create(c10::prim::If, {isNone}));
    branch->addBlock()->registerOutput(unchanged);
    jit::Block* changed = branch->addBlock();
    const jit::WithInsertPoint inside(changed);
    changed->registerOutput(graph.insertUncheckedCast(result, optional->getElementType()));
    return branch->output()->setType(
        c10::unifyTypes(unchanged->type(), optional->getElementType()).value_or(c10::AnyType::get()));
}

jit::Value* tupleOf(jit::Graph& graph, const std::vector<jit::Value*>& values) {
    return graph.insertNode(graph.createTuple(values))->output();
}

/// A pre-hook gives a tuple of all arguments, or the only argument by itself.
std::vector<jit::Value*> callPreHook(jit::Graph& graph, jit::Function& hook, jit::Value* self,
                                     const std::vector<jit::Value*>& arguments) {
    hook.ensure_defined();
    jit::Value* all = tupleOf(graph, arguments);
    const c10::TypePtr returned = hook.getSchema().returns().at(0).type();
    const auto optional = returned->cast<c10::OptionalType>();
    const bool givesTuple = (optional ? optional->getElementType() : returned)->cast<c10::TupleType>() != nullptr;
    if (!givesTuple && arguments.size() == 1) {
        return {callHook(graph, hook, {self, all}, arguments[0])};
    }
    jit::Value* result = callHook(graph, hook, {self, all}, all);
    if (result == all) {
        return arguments;
    }
    if (!result->type()->cast<c10::TupleType>() || result->type()->containedTypes().size() != arguments.size()) {
        fail("the hook '{}' gives {}, which are not the arguments of 'forward'", hook.name(), returned->str());
    }
    return graph.insertNode(graph.createTupleUnpack(result))->outputs().vec();
}

} // namespace

bool hasHooks(const jit::Module& module) {
    return !module.type()->getForwardPreHooks().empty() || !module.type()->getForwardHooks().empty();
}

std::shared_ptr<jit::Graph> forwardWithHooks(const jit::Module& module) {
    const c10::ClassTypePtr type = module.type();
    jit::Function& forward = type->getMethod("forward");
    forward.ensure_defined();
    jit::Graph& code = *jit::toGraphFunction(forward).graph();

    auto graph = std::make_shared<jit::Graph>();
    jit::Value* self = graph->addInput()->setType(type);
    std::vector<jit::Value*> arguments = c10::fmap(
        code.inputs().slice(1), [&](const jit::Value* input) { return graph->addInput()->setType(input->type()); });
    for (jit::Function* hook : type->getForwardPreHooks()) {
        arguments = callPreHook(*graph, *hook, self, arguments);
    }
    std::vector<jit::Value*> withSelf = arguments;
    withSelf.insert(withSelf.begin(), self);
    jit::Value* result = jit::insertGraph(*graph, code, withSelf).at(0);
    for (jit::Function* hook : type->getForwardHooks()) {
        result = callHook(*graph, *hook, {self, tupleOf(*graph, arguments), result}, result);
    }
    graph->registerOutput(result);
    return graph;
}

// libtorch can only add them.
void removeHooks(const jit::Module& module) {
    const_cast<std::vector<jit::Function*>&>(module.type()->getForwardPreHooks()).clear();
    const_cast<std::vector<jit::Function*>&>(module.type()->getForwardHooks()).clear();
}

} // namespace graphloupe::libtorch
