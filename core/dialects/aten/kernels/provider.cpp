#include "core/dialects/aten/kernels/provider.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/kernels/kernels.h"
#include "core/dialects/aten/kernels/live_value.h"
#include "core/dialects/aten/kernels/registry.h"
#include "core/dialects/aten/kernels/shared_weights.h"
#include "core/dialects/aten/kernels/step.h"
#include "core/dialects/aten/kernels/vmap.h"
#include "core/dialects/aten/schemas/forbidden.h"
#include "core/dialects/aten/schemas/torch_names.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_export/notes.h"

namespace graphloupe::libtorch {
namespace {

Sizes withoutOnes(Sizes sizes) {
    std::erase(sizes, 1);
    return sizes;
}

/// In torch-MLIR the declared type decides the dtype, and the dimensions of size 1.
at::Tensor conformTensor(at::Tensor tensor, const Type& declared, bool widens) {
    const std::optional<at::ScalarType> dtype = scalarTypeOf(declared.dtype);
    if (dtype && !tensor.is_quantized() && !(widens && dtype == at::kHalf)) {
        tensor = tensor.to(*dtype);
    }
    const std::optional<Sizes> sizes = declared.fixedSizes();
    if (sizes && std::ssize(*sizes) != tensor.dim() && withoutOnes(*sizes) == withoutOnes(tensor.sizes().vec())) {
        tensor = tensor.reshape(*sizes);
    }
    return tensor;
}

IValue widened(IValue value) {
    const bool isHalf = value.isTensor() && value.toTensor().defined() && value.toTensor().scalar_type() == at::kHalf;
    return isHalf ? IValue(value.toTensor().to(at::kFloat)) : value;
}

class StepKernel : public Kernel {
public:
    StepKernel(Statement statement, Operation operation, Host& host)
        : statement_(std::move(statement)), operation_(operation), host_(host) {}

    Outcome run(const KernelCall& call) override {
        const c10::AutoGradMode gradients(false);
        try {
            return runStep(call);
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& exception) {
            throw Error(messageOf(exception));
        }
    }

private:
    RunValues runStep(const KernelCall& call) {
        const std::uint64_t writesBefore = writeCount();
        Step step(statement_, host_, call);
        Stack results = regrouped(applyOperation(step));
        name = step.kernelName;
        mutates = mutates || writeCount() != writesBefore;
        RunValues values;
        for (IValue& result : results) {
            values.push_back(makeLive(conformed(std::move(result), statement_.resultTypes[values.size()])));
            values.back().madeUp = step.madeUp;
        }
        return values;
    }

    Stack applyOperation(Step& step) const {
        const VmapLevels levels(step.inputs);
        return operation_(step);
    }

    /// Over the years, operators have gone from several results to a list or a tuple and back.
    Stack regrouped(Stack results) const {
        const std::size_t wanted = statement_.resultTypes.size();
        // FX takes even the one item of a list out of it.
        const bool wantsItem = statement_.isFx && wanted == 1 && statement_.name.overload &&
                               statement_.resultTypes[0].kind != Type::Kind::List;
        if (results.size() == 1 && results[0].isList() && (wanted > 1 || wantsItem)) {
            results = results[0].toListRef().vec();
        } else if (wanted == 1 && results.size() > 1 && statement_.resultTypes[0].kind == Type::Kind::Tuple) {
            results = {c10::ivalue::Tuple::create(std::move(results))};
        }
        if (results.size() < wanted && !(results.empty() && statement_.resultTypes[0].kind == Type::Kind::None)) {
            fail("{} gives {} results, but the node has {}", statement_.name.op, results.size(), wanted);
        }
        results.resize(wanted);
        return results;
    }

    IValue conformed(IValue result, const Type& declared) const {
        if (declared.kind == Type::Kind::Float && result.isInt()) {
            return static_cast<double>(result.toInt());
        }
        if (statement_.isMlir && result.isTensor() && result.toTensor().defined()) {
            result = conformTensor(result.toTensor(), declared, host_.widens());
        }
        return host_.widens() ? widened(std::move(result)) : result;
    }

    Statement statement_;
    Operation operation_;
    Host& host_;
};

Statement statementOf(const Model& model, const Node& node) {
    Statement statement{
        .node = node, .name = torchName(node.op), .isMlir = spellsAsMlir(model), .isFx = spellsAsFx(model)};
    for (const ValueId output : node.outputs) {
        statement.resultTypes.push_back(output ? model[output].type : Type());
    }
    if (!node.outputs.empty() && node.outputs[0]) {
        statement.firstResultName = model[node.outputs[0]].name;
    }
    statement.wrappedNumber = wrappedNumberOf(model, node);
    statement.attributeConstants = constantsForAttribute(model, node);
    return statement;
}

/// torch-MLIR has forms with value semantics of some operators that ATen has only in place.
Stack callInPlaceOnCopy(Step& step) {
    step.inputs.at(0) = step.call("aten::clone", {step.input(0)});
    return {step.call(step.statement.name.op + "_", step.inputs)};
}

[[noreturn]] void failForPython(const Node& node) {
    if (const Datum* callee = node.attribute("callee")) {
        fail("it calls the module {}, whose code is not in this graph", datumText(*callee));
    }
    if (node.op.starts_with("torch.ops.")) {
        fail("its arguments fit no overload of {} that libtorch has", printable(node.op));
    }
    if (fx::isRegisteredOperator(node)) {
        fail("libtorch has no operator {}", printable(node.op));
    }
    fail("{} is Python code, which Graphloupe does not run; torch.export turns it into ATen operators",
         printable(node.op));
}

Operation operationOf(const Statement& statement) {
    const std::string& op = statement.name.op;
    if (const Operation own = statement.isFx ? findFxOperation(statement.node.op) : nullptr) {
        return own;
    }
    if (statement.isFx && (!statement.node.attributes.empty() || op.find("::") == std::string::npos)) {
        failForPython(statement.node);
    }
    if (const Operation own = statement.isMlir || op.starts_with("prims::") ? findMlirOperation(op) : nullptr) {
        return own;
    }
    if (const Operation own = findPrimitive(op)) {
        return own;
    }
    if (isForbidden(op) || op.starts_with('^')) {
        failAsForbidden(printable(op));
    }
    if (isRegistered(op)) {
        return [](Step& step) { return step.callOwnOperator(); };
    }
    if (statement.isMlir && isRegistered(op + "_")) {
        return callInPlaceOnCopy;
    }
    if (const Datum* callee = statement.node.attribute("callee")) {
        fail("it calls {}, which is not in this dump", datumText(*callee));
    }
    if (statement.isMlir && op.find("::") == std::string::npos) {
        fail("{} is not an operation of the Torch dialect, so nothing here can run it", printable(op));
    }
    fail("libtorch has no operator {}", printable(op));
}

class TorchProvider : public Provider {
public:
    explicit TorchProvider(Host& host) : host_(host) { at::set_num_threads(std::max(host.threads(), 1)); }

    std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) override {
        Statement statement = statementOf(model, node);
        if (auto kernel = controlFlowKernel(model, node, statement.name)) {
            return kernel;
        }
        if (auto kernel = statement.isFx ? higherOrderKernel(model, node) : onnxNodeKernel(model, node, host_)) {
            return kernel;
        }
        const Operation operation = operationOf(statement);
        return underAutocast(std::make_shared<StepKernel>(std::move(statement), operation, host_), model, node);
    }

    RunValue adopt(const Model& model, ValueId value, Datum datum) override {
        // Only an ONNX operator can take a tensor that libtorch has no dtype for.
        if (datum.is(Datum::Kind::Graph) || (datum.isTensor() && !scalarTypeOf(datum.tensor().dtype))) {
            return {std::move(datum)};
        }
        try {
            const WeightNote note = weightNoteOf(model[value]);
            const bool lostItsLayout = !note.layout.empty() && datum.isTensor() && datum.tensor().residue.empty();
            // What the user puts in a weight's place during a run is a tensor of its own.
            if ((note.isLinked || lostItsLayout) && model[value].constant == datum) {
                if (note.isLinked) {
                    return sharedWeights_.adopt(model, value);
                }
                datum = host_.loadWeight(inOriginalLayout(model[value]), {}).datum;
            }
            IValue live = toIValue(datum, model[value].type);
            // The program's views rely on the strides that it was exported with.
            if (live.isTensor() && spellsAsFx(model)) {
                live = inAxisOrder(live.toTensor(), fx::valueNoteOf(model[value]).axisOrder);
            }
            return makeLive(host_.widens() ? widened(std::move(live)) : std::move(live), std::move(datum));
        } catch (const c10::Error& error) {
            throw Error(messageOf(error));
        }
    }

    std::optional<RunValue> implicitInput(const Model& model, ValueId input) override {
        const Type& type = model[input].type;
        const bool isModule = type.kind == Type::Kind::Other && !model[input].constant &&
                              (type.spelling.starts_with("__torch__") || type.spelling.starts_with("ClassType") ||
                               type.spelling.starts_with("!torch.nn.Module"));
        return isModule ? std::optional(makeLive(makePlaceholder(type, ""))) : std::nullopt;
    }

    void startRun() override { sharedWeights_.forget(); }

private:
    Host& host_;
    SharedWeights sharedWeights_;
};

} // namespace

std::unique_ptr<Provider> makeProvider(Host& host) {
    return std::make_unique<TorchProvider>(host);
}

} // namespace graphloupe::libtorch
