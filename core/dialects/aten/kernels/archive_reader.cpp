#include "core/base/error.h"
#include "core/dialects/aten/kernels/hooks.h"
#include "core/dialects/aten/kernels/module_state.h"
#include "core/dialects/aten/kernels/weight_notes.h"
#include "core/dialects/aten/schemas/torch_numbers.h"

namespace graphloupe::libtorch {
namespace {

namespace aten = c10::aten;
namespace prim = c10::prim;
using Operands = std::vector<Operand>;

constexpr int deepestCall = 500;
constexpr std::size_t mostSteps = 20'000'000;

std::shared_ptr<jit::Graph> codeOf(jit::Function* function) {
    if (!function || !function->isGraphFunction()) {
        return nullptr;
    }
    function->ensure_defined();
    return jit::toGraphFunction(*function).graph();
}

jit::Function* methodOf(const c10::TypePtr& type, const std::string& name) {
    const auto* known = type->castRaw<c10::ClassType>();
    return known ? known->findMethod(name) : nullptr;
}

/// By the types in the code alone.
jit::Function* calleeOf(const jit::Node& node) {
    if (node.kind() == prim::CallFunction) {
        return node.input(0)->type()->expectRef<c10::FunctionType>().function();
    }
    return node.kind() == prim::CallMethod ? methodOf(node.input(0)->type(), node.s(c10::attr::name)) : nullptr;
}

/// Whether a list is never written to or kept, so that a constant may stand for it.
bool isOnlyRead(const jit::Value& list, int depth = 0) {
    return std::ranges::all_of(list.uses(), [&](const jit::Use& use) {
        if (const auto callee = codeOf(calleeOf(*use.user))) {
            const std::size_t parameter = use.offset - (use.user->kind() == prim::CallFunction ? 1 : 0);
            return depth < 8 && isOnlyRead(*callee->inputs().at(parameter), depth + 1);
        }
        if (use.user->kind() == prim::unchecked_cast) {
            return isOnlyRead(*use.user->output(), depth);
        }
        const c10::FunctionSchema* schema = use.user->maybeSchema();
        return use.user->kind().is_aten() && schema && use.offset < schema->arguments().size() &&
               !schema->arguments()[use.offset].alias_info();
    });
}

bool isPlainScalar(const Operand& operand) {
    const IValue& value = operand.known;
    return !operand.computed && (value.isBool() || value.isInt() || value.isDouble() || value.isString());
}

bool isTest(c10::Symbol kind) {
    constexpr std::array tests{aten::eq,      aten::ne,      aten::lt,     aten::le,   aten::gt, aten::ge,
                               aten::__not__, aten::__and__, aten::__or__, aten::Bool, aten::len};
    return std::ranges::find(tests, kind) != tests.end();
}

bool isBuiltInClass(const c10::Type& type) {
    return type.str().starts_with("__torch__.torch.classes.");
}

bool isNumbered(std::string_view name) {
    return name.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A trace's `x / 255.0` gets its number back, as in PyTorch's executor.
void unwrapNumber(const jit::Node& node, Operands& inputs) {
    if (!takesTensorAsNumber(node.kind().toQualString(), inputs.size()) || !inputs[1].known.isTensor() ||
        !inputs[1].path.empty() || !node.input(0)->type()->cast<c10::TensorType>()) {
        return;
    }
    const at::Tensor tensor = inputs[1].known.toTensor();
    // No overload takes a bool, which widens nothing anyway.
    if (tensor.dim() == 0 && tensor.scalar_type() != at::kBool && !tensor.is_quantized() && !tensor.is_meta()) {
        inputs[1] = {.known = tensor.item()};
    }
}

/// Turns one method into a graph. Calls are inlined, and tests of the module's state are decided.
class Inliner {
public:
    Inliner(FlatArchive& flat, ModuleState& state, const std::string& name)
        : flat_(flat), model_(flat.model), state_(state), name_(name), graph_(model_.addGraph({.name = name})),
          values_(flat, graph_, state) {}

    /// `code` has the method's inputs.
    void addMethod(const IValue& module, const jit::Function& method, jit::Graph& code) {
        flat_.inlined.emplace(module.internalToPointer(), &method);
        Operands arguments{{.known = module, .type = module.type(), .path = state_.pathOf(module)}};
        for (const c10::Argument& argument : method.getSchema().arguments() | std::views::drop(1)) {
            const ValueId input =
                model_.addInput(graph_, values_.uniqueName(argument.name()), values_.declare(argument.type()));
            if (argument.default_value()) {
                model_.defineAsConstant(input, graph_, state_.archive().read(*argument.default_value()));
            }
            arguments.push_back({input});
        }
        const std::vector<Type> traced = state_.archive().tracedInputs(name_);
        for (std::size_t slot = 0; slot < traced.size() && slot + 1 < arguments.size(); ++slot) {
            Type& type = model_.edit(arguments[slot + 1].computed).type;
            type = type.kind == traced[slot].kind && type.spelling.empty() ? traced[slot] : type;
        }
        const Place outside{.graph = graph_, .module = std::string(rootPath)};
        addOutputs(graph_, inlineCall(code, arguments, placeOf(arguments[0], outside)));
    }

private:
    using Environment = std::unordered_map<const jit::Value*, Operand>;

    struct Place {
        GraphId graph;
        std::string module;
        std::string scope;
        Environment* environment = nullptr;
        int depth = 0;
    };

    void addOutputs(GraphId graph, const Operands& outputs) {
        for (const Operand& output : outputs) {
            model_.addOutput(graph, values_.valueOf(output));
        }
    }

    static Operands lookUp(c10::ArrayRef<jit::Value*> values, const Place& place) {
        return c10::fmap(values, [&](const jit::Value* value) { return place.environment->at(value); });
    }

    static void bind(c10::ArrayRef<jit::Value*> values, const Operands& operands, const Place& place) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            (*place.environment)[values[i]] = operands.at(i);
        }
    }

    Operands inlineCall(jit::Graph& code, const Operands& arguments, Place place) {
        Environment environment;
        place.environment = &environment;
        bind(code.inputs(), arguments, place);
        return inlineBlock(*code.block(), place);
    }

    Operands inlineBlock(jit::Block& block, Place place) {
        if (++place.depth > deepestCall) {
            fail("the calls and blocks of '{}' are nested more than {} deep", name_, deepestCall);
        }
        for (jit::Node* node : block.nodes()) {
            if (++steps_ > mostSteps) {
                fail("'{}' has more than {} statements once its calls are inlined", name_, mostSteps);
            }
            Operands inputs = lookUp(node->inputs(), place);
            unwrapNumber(*node, inputs);
            const std::optional<Operands> resolved = resolve(*node, inputs, place);
            bind(node->outputs(), resolved ? *resolved : addNode(*node, inputs, place), place);
        }
        return lookUp(block.outputs(), place);
    }

    /// Levels are named as by PyTorch's ONNX exporter: `layer1/layer1.0/relu`, and `relu_1` for its second call.
    Place placeOf(const Operand& callee, Place place) {
        if (!callee.known.isModule() || callee.path.empty() || callee.path == place.module) {
            return place;
        }
        std::string path = callee.path.starts_with(place.module + ".") ? place.module : std::string(rootPath);
        std::string level = path.substr(path.rfind('.') + 1);
        while (path != callee.path) {
            const std::size_t end = callee.path.find('.', path.size() + 1);
            const std::string field = callee.path.substr(0, end).substr(path.size() + 1);
            level = isNumbered(field) && path != rootPath ? level + "." + field : field;
            path += "." + field;
            place.scope += (place.scope.empty() ? "" : "/") + level;
            if (const std::size_t earlier = path == callee.path ? calls_[place.scope]++ : 0; earlier > 0) {
                place.scope += fmt::format("_{}", earlier);
            }
            flat_.modulesByScope[place.scope] = path;
        }
        place.module = path;
        return place;
    }

    std::optional<Operands> inlineMethod(const jit::Node& node, const std::string& name, const Operands& arguments,
                                         const Place& place) {
        const Operand& object = arguments[0];
        jit::Function* method = methodOf(object.known.isObject() ? object.known.type() : node.input(0)->type(), name);
        const auto code = codeOf(method);
        if (!code) {
            return std::nullopt;
        }
        if (object.known.isObject()) {
            flat_.inlined.emplace(object.known.internalToPointer(), method);
        }
        if (object.path == rootPath) {
            flat_.callees[name_].insert(name);
        }
        return inlineCall(*code, arguments, placeOf(object, place));
    }

    /// What the node's outputs stand for, where it need not be a node itself.
    std::optional<Operands> resolve(jit::Node& node, const Operands& inputs, const Place& place) {
        const auto known = [&](IValue value, std::string_view path = {}) {
            return Operands{{.known = std::move(value), .type = node.output()->type(), .path = std::string(path)}};
        };
        switch (node.kind()) {
        case prim::Constant:
            return known(node.output()->type()->cast<c10::FunctionType>() ? IValue() : *jit::toIValue(node.output()));
        case prim::Uninitialized: return known({}, uninitializedMark);
        case prim::GetAttr: return single(state_.fixedField(inputs[0], node.s(c10::attr::name)));
        case prim::ModuleContainerIndex: return single(memberOf(inputs[0], inputs[1]));
        case prim::CallMethod: return inlineMethod(node, node.s(c10::attr::name), inputs, place);
        case prim::Enter: return inlineMethod(node, "__enter__", inputs, place);
        case prim::Exit: return inlineMethod(node, "__exit__", {inputs[0], {}, {}, {}}, place);
        case prim::CallFunction: {
            const auto code = codeOf(calleeOf(node));
            return code ? std::optional(inlineCall(*code, {inputs.begin() + 1, inputs.end()}, place)) : std::nullopt;
        }
        case prim::fork: return inlineCall(*node.g(c10::attr::Subgraph), inputs, place);
        case aten::wait: return inputs;
        case prim::unchecked_cast:
            return needsCast(inputs[0], *node.output()->type()) ? std::nullopt : std::optional(inputs);
        case prim::If:
            if (inputs[0].known.isBool()) {
                return inlineBlock(*node.blocks()[inputs[0].known.toBool() ? 0 : 1], place);
            }
            return commonResults(node, place);
        default: {
            const std::optional<IValue> value = evaluate(node, inputs);
            return value ? std::optional(known(*value)) : std::nullopt;
        }
        }
    }

    /// What both branches give, where they only test what is known: `x.dim() == 4 and mode == "area"`.
    std::optional<Operands> commonResults(jit::Node& branch, const Place& place) {
        const auto isDecided = [&](jit::Node* node) {
            const std::optional<IValue> value =
                isTest(node->kind()) ? evaluate(*node, lookUp(node->inputs(), place)) : std::nullopt;
            if (value) {
                (*place.environment)[node->output()] = {.known = *value};
            }
            return value.has_value();
        };
        const auto blocks = branch.blocks();
        for (jit::Block* block : blocks) {
            if (!std::all_of(block->nodes().begin(), block->nodes().end(), isDecided)) {
                return std::nullopt;
            }
        }
        const auto isSame = [](const Operand& a, const Operand& b) {
            return isPlainScalar(a) && isPlainScalar(b) && a.known == b.known;
        };
        const Operands results = lookUp(blocks[0]->outputs(), place);
        return std::ranges::equal(results, lookUp(blocks[1]->outputs(), place), isSame) ? std::optional(results)
                                                                                        : std::nullopt;
    }

    static std::optional<Operands> single(const std::optional<Operand>& operand) {
        return operand ? std::optional(Operands{*operand}) : std::nullopt;
    }

    std::optional<Operand> memberOf(const Operand& container, const Operand& key) const {
        if (!container.known.isObject() || !isPlainScalar(key)) {
            return std::nullopt;
        }
        const std::string name = key.known.isString() ? key.known.toStringRef() : std::to_string(key.known.toInt());
        return container.known.toObjectRef().type()->hasAttribute(name) ? state_.fixedField(container, name)
                                                                        : std::nullopt;
    }

    /// Whether only a run can tell.
    bool mayBeNone(const Operand& operand) const {
        using enum Type::Kind;
        const Type::Kind kind = operand.computed ? model_[operand.computed].type.kind : Tensor;
        return kind == Optional || kind == Unknown || kind == Other || kind == None;
    }

    /// In a branch that is never taken, a tensor may be cast to a list. Only the cast makes the code after it valid.
    bool needsCast(const Operand& operand, const c10::Type& target) const {
        using enum Type::Kind;
        const Type::Kind from =
            operand.computed ? model_[operand.computed].type.kind : typeOf(*operand.known.type()).kind;
        const Type::Kind to = typeOf(target).kind;
        return mayBeNone(operand) || (from != to && to != Optional && to != Other && to != Unknown);
    }

    std::optional<IValue> evaluate(const jit::Node& node, const Operands& inputs) const {
        const auto isNone = [](const Operand& operand) { return !operand.computed && operand.known.isNone(); };
        if (node.kind() == aten::__is__ || node.kind() == aten::__isnot__) {
            if (std::ranges::none_of(inputs, isNone) || mayBeNone(inputs[0]) || mayBeNone(inputs[1])) {
                return std::nullopt;
            }
            return std::ranges::all_of(inputs, isNone) == (node.kind() == aten::__is__);
        }
        if (!std::ranges::all_of(inputs, isPlainScalar)) {
            return std::nullopt;
        }
        jit::Stack stack = c10::fmap(inputs, [](const Operand& operand) { return operand.known; });
        if (node.kind() == prim::ListConstruct && isOnlyRead(*node.output())) {
            return makeList(stack, node.output()->type()->containedType(0));
        }
        if (!isTest(node.kind()) || !node.maybeOperator()) {
            return std::nullopt;
        }
        node.getOperation()(stack);
        return stack.at(0);
    }

    Datum attributeOf(const jit::Node& node, c10::Symbol name) {
        const auto declared = [&](const c10::TypePtr& type) { return Datum::ofType(values_.declare(type)); };
        switch (node.kindOf(name)) {
        case jit::AttributeKind::i: return Datum::ofInt(node.i(name));
        case jit::AttributeKind::is: return Datum::ofInts(node.is(name));
        case jit::AttributeKind::f: return Datum::ofFloat(node.f(name));
        case jit::AttributeKind::s: return Datum::ofString(node.s(name));
        case jit::AttributeKind::ty: return declared(node.ty(name));
        case jit::AttributeKind::tys: return Datum::ofList(c10::fmap(node.tys(name), declared));
        default: return Datum::ofSymbol(jit::toString(node.kindOf(name)));
        }
    }

    static std::string originOf(const jit::Node& node) {
        const auto place = node.sourceRange().file_line_col();
        return place ? fmt::format("{}:{}:{}", std::get<0>(*place), std::get<1>(*place), std::get<2>(*place)) : "";
    }

    /// The variable's name, unless the tracer or the printer made that up; then the operator's.
    std::string nameOf(const jit::Value& value, const Place& place) {
        std::string name = value.hasDebugName() ? value.debugNameBase() : "";
        if (name.empty() || name.starts_with('_') || name.starts_with("input") || name.starts_with("argument_")) {
            name = value.node()->kind() == prim::Param ? "item" : value.node()->kind().toUnqualString();
            name.erase(0, name.find_first_not_of('_'));
            name.erase(name.find_last_not_of('_') + 1);
        }
        return values_.uniqueName(place.module == rootPath ? name
                                                           : place.module.substr(rootPath.size() + 1) + "." + name);
    }

    Operands addNode(jit::Node& source, const Operands& inputs, const Place& place) {
        Node node{.op = source.kind().toQualString(), .scope = place.scope, .origin = originOf(source)};
        const bool touchesField = source.kind() == prim::GetAttr || source.kind() == prim::SetAttr;
        // Every quantized layer has a method that sets its packed weights, from which nothing is ever folded.
        if (source.kind() == prim::SetAttr && !(flat_.isHidden && isBuiltInClass(*source.input(1)->type()))) {
            state_.noteAssignment(source.input(0)->type(), source.s(c10::attr::name));
        }
        for (const Operand& input : inputs) {
            node.inputs.push_back(touchesField && node.inputs.empty() ? values_.holderOf(input)
                                                                      : values_.valueOf(input));
        }
        for (const c10::Symbol name : source.attributeNames()) {
            node.setAttribute(name.toUnqualString(), attributeOf(source, name));
        }
        const NodeId id = model_.addNode(place.graph, std::move(node));
        for (std::size_t index = 0; index < source.blocks().size(); ++index) {
            addBlock(*source.blocks()[index], model_.addSubgraph(id, fmt::format("block{}", index)), place);
        }
        return c10::fmap(source.outputs(), [&](const jit::Value* output) {
            return Operand{model_.addResult(id, nameOf(*output, place), values_.declare(output->type()))};
        });
    }

    void addBlock(jit::Block& block, GraphId graph, Place place) {
        place.graph = graph;
        for (const jit::Value* input : block.inputs()) {
            (*place.environment)[input] = {
                model_.addInput(graph, nameOf(*input, place), values_.declare(input->type()))};
        }
        addOutputs(graph, inlineBlock(block, place));
    }

    FlatArchive& flat_;
    Model& model_;
    ModuleState& state_;
    std::string name_;
    GraphId graph_;
    MethodValues values_;
    std::unordered_map<std::string, std::size_t> calls_;
    std::size_t steps_ = 0;
};

struct Method {
    std::string name;
    IValue module;
    jit::Function* function = nullptr;
};

void listMethods(const jit::Module& module, const std::string& prefix, std::vector<Method>& methods) {
    for (jit::Function* function : module.type()->methods()) {
        if (function->name() != "__getstate__" && function->name() != "__setstate__") {
            methods.push_back({prefix + function->name(), module._ivalue(), function});
        }
    }
}

/// `forward` comes first.
std::vector<Method> methodsToShow(const jit::Module& root, const std::string& entry) {
    std::vector<Method> shown;
    listMethods(root, "", shown);
    std::ranges::stable_partition(shown, [](const Method& method) { return method.name == "forward"; });
    const bool isContainer = shown.empty();
    std::vector<Method> inner;
    for (const auto& [name, module] : root.named_modules()) {
        if (!name.empty()) {
            listMethods(module, name + ".", inner);
        }
    }
    std::ranges::copy_if(inner, std::back_inserter(shown), [&](const Method& method) {
        return method.name == entry || (isContainer && std::ranges::count(method.name, '.') == 1);
    });
    if (shown.empty()) {
        fail("this archive holds only weights: its module has no methods");
    }
    return shown;
}

/// The submodules' methods that no shown one calls. Their user may, and so change what the shown ones read.
FlatArchive flattenHidden(const jit::Module& root, ModuleState& state, const FlatArchive& shown) {
    FlatArchive hidden{.inlined = shown.inlined, .isHidden = true};
    hidden.model.format = shown.model.format;
    std::vector<Method> methods;
    for (const auto& [name, module] : root.named_modules()) {
        listMethods(module, name + ".", methods);
    }
    for (const Method& method : methods) {
        if (!hidden.inlined.contains({method.module.internalToPointer(), method.function})) {
            Inliner(hidden, state, method.name).addMethod(method.module, *method.function, *codeOf(method.function));
        }
    }
    return hidden;
}

} // namespace

FlatArchive flatten(Archive& archive, const std::string& entry) {
    const std::vector<Method> methods = methodsToShow(archive.module(), entry);
    ModuleState state(archive);
    const bool isHooked = hasHooks(archive.module()) && methods[0].name == "forward";
    FlatArchive flat;
    FlatArchive hidden;
    // An assignment shows that an attribute is not fixed after all, which may reveal more code.
    for (std::size_t assignments = SIZE_MAX; assignments != state.assignmentCount();) {
        assignments = state.assignmentCount();
        flat = {};
        flat.model.format = formatNamed("torchscript-archive");
        for (const Method& method : methods) {
            const auto code =
                isHooked && method.name == "forward" ? forwardWithHooks(archive.module()) : codeOf(method.function);
            Inliner(flat, state, method.name).addMethod(method.module, *method.function, *code);
        }
        hidden = flattenHidden(archive.module(), state, flat);
    }
    addWeightNotes(archive, flat, hidden);
    Model& model = flat.model;
    model.metadata = archive.extraFiles();
    model.properties = archive.properties();
    model.properties.emplace_back("class", archive.module().type()->str());
    if (isHooked) {
        model.properties.emplace_back(hooksProperty, "shown in forward");
    }
    model.residue = entry;
    markAsUnedited(model);
    return flat;
}

} // namespace graphloupe::libtorch
