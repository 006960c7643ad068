#pragma once

#include "core/ir/model.h"

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

/// What the interpreter asks of a format. It knows order, scopes and history; a provider knows the operators.
/// Anything here may throw: the run then fails at that node, with the exception's message.
namespace graphloupe {

/// A provider's own form of a value, where a Datum cannot tell all: shared storage, a module, a bound function.
class LiveObject {
public:
    virtual ~LiveObject() = default;
    /// Whether it has been written to, also through an alias, since its value was made. A rerun then makes it anew.
    virtual bool changed() const { return false; }
    /// What it holds now that it has changed, which is what a graph that returns it gives.
    virtual std::optional<Datum> current() const { return std::nullopt; }
};

struct RunValue {
    /// What the value was when it was made, with every tensor loaded. Its bytes must never change afterwards, so a
    /// kernel that writes in place works on other memory. Those of a weight may be mapped read-only.
    Datum datum;
    std::shared_ptr<LiveObject> live;
    /// It derives from a weight that the file left out. The interpreter passes this on from inputs to outputs.
    bool madeUp = false;
};
using RunValues = std::vector<RunValue>;

/// One run of one graph.
struct Frame;
using Scope = std::shared_ptr<Frame>;

/// The interpreter gives this to every operand that is a constant graph: the frame in which the graph was named.
struct Closure : LiveObject {
    Scope scope;
};

/// The values of a function's attributes, for the `Attribute::reference`s in its body.
using Bindings = std::shared_ptr<const std::vector<Attribute>>;

struct GraphCall {
    GraphId graph;
    /// Trailing inputs that are left out get their defaults, or None.
    RunValues arguments;
    /// Where the search for the graph's outer values starts: a Closure's scope. Null for the calling node's frame.
    Scope scope;
    /// From 0, where the graph is a loop's body.
    std::int64_t iteration = -1;
    /// Null for those of the enclosing graph. Kernels are prepared once for each distinct pointer.
    Bindings bindings;
};

/// A node that runs graphs: a branch, a loop, a call.
class Activation {
public:
    using Next = std::variant<GraphCall, RunValues>;
    virtual ~Activation() = default;
    /// Gives the next graph to run, or the node's outputs. `results` are the last graph's, and empty at first.
    virtual Next resume(RunValues results) = 0;
};

/// Runs one graph, whose results are the node's outputs.
class SingleCall : public Activation {
public:
    explicit SingleCall(GraphCall call) : call_(std::move(call)) {}
    Next resume(RunValues results) override {
        return std::exchange(started_, true) ? Next(std::move(results)) : Next(std::move(call_));
    }

private:
    GraphCall call_;
    bool started_ = false;
};

struct KernelCall {
    /// One for each input slot, None where it is omitted, and then the kernel's `captures`.
    std::span<const RunValue> inputs;
    /// For random operators. It differs from step to step, and is the same whenever this step is run again.
    std::uint64_t seed = 0;
};

/// Computes one node, any number of times. It may outlive the model that it was prepared from.
class Kernel {
public:
    /// One value for each output slot, omitted ones included, or the activation that will give them.
    using Outcome = std::variant<RunValues, std::unique_ptr<Activation>>;
    virtual ~Kernel() = default;
    virtual Outcome run(const KernelCall& call) = 0;

    // The interpreter reads the first three after each run, so a kernel may set them once it has seen its inputs.
    /// Who computes, for the inspector: `ONNX Runtime`, `libtorch aten::add.Tensor`.
    std::string name;
    /// A random kernel is prepared anew for each run, and may keep state within one.
    bool isRandom = false;
    /// It writes to the live object of an input.
    bool mutates = false;
    /// Outer values that it needs beyond its inputs, where it runs its subgraphs by itself.
    std::vector<ValueId> captures;
};

/// A kernel that is just a function.
std::shared_ptr<Kernel> makeKernel(std::string name, std::function<Kernel::Outcome(const KernelCall&)> run);

/// What providers may ask of the run. It outlives them and their kernels.
class Host {
public:
    virtual ~Host() = default;
    /// The kernel for `node`, which has an operator, domain and attributes of the export format. Its `outputs` tell
    /// which are omitted; they and the graphs in its attributes belong to `model`.
    virtual std::shared_ptr<Kernel> loweredKernel(const Model& model, const Node& node, std::int64_t opset) = 0;
    /// Runs a whole model of that format as one step, from its entry's inputs to its outputs. The outcome is always
    /// values.
    virtual std::shared_ptr<Kernel> fragmentKernel(Model fragment) = 0;
    /// `stored` with every tensor loaded. One whose data is missing comes from the user's weights by `name` (the fields
    /// of an object by `name.field`), or else is generated and marked as made up.
    virtual RunValue loadWeight(const Datum& stored, std::string_view name) = 0;
    /// The user's, by name.
    virtual const std::map<std::string, Datum>& givenWeights() const = 0;
    /// How many threads a kernel may use.
    virtual int threads() const = 0;
    /// Whether float16 stays float32 between nodes.
    virtual bool widens() const = 0;
};

/// The kernels of one dialect. Its calls come from one thread. The model is an argument since edits replace it.
class Provider {
public:
    virtual ~Provider() = default;
    /// `node` is the model's, with references to a function's attributes resolved. Called when the run first gets
    /// there.
    virtual std::shared_ptr<Kernel> prepare(const Model& model, const Node& node) = 0;
    /// For Host::loweredKernel, which only asks the provider of the export format's dialect.
    virtual std::shared_ptr<Kernel> prepareInOpset(const Model& model, const Node& node, std::int64_t /*opset*/) {
        return prepare(model, node);
    }
    /// That of the run's values, of which it may take a share for caches.
    virtual void setMemoryBudget(std::uint64_t /*bytes*/) {}
    /// Takes in what no kernel made: an input, a constant or the user's replacement for `value`. Tensors are loaded.
    virtual RunValue adopt(const Model& /*model*/, ValueId /*value*/, Datum datum) { return {std::move(datum)}; }
    /// An input of the entry graph that the format fills by itself when the user does not: a method's `self`, a monad.
    virtual std::optional<RunValue> implicitInput(const Model& /*model*/, ValueId /*input*/) { return std::nullopt; }
    /// A run begins: forget whatever the last one wrote.
    virtual void startRun() {}
    /// Whether all kernels that read this weight take its elements at any address, so that it can be mapped from its
    /// file even where it lies misaligned, as three in four do within an ONNX file.
    virtual bool readsMisaligned(const Model& /*model*/, ValueId /*weight*/) const { return false; }
};

using ProviderFactory = std::function<std::unique_ptr<Provider>(const Dialect&, Host&)>;

} // namespace graphloupe
