#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/ir/operator_traits.h"

#include <map>
#include <unordered_set>

namespace graphloupe {

class Host;
class NumberRules;
class Provider;
struct InferredShapes;
struct OperatorSchema;
namespace lower {
struct Frontend;
struct Target;
} // namespace lower

/// How a dialect's graphs are put together, where dialects differ.
struct Conventions {
    /// For people, and stored in the `paste` entries of edit scripts.
    std::string_view name;
    /// What the inspector calls an operator. Empty where its domain says that.
    std::string_view operatorNoun;
    /// The other name of the domain "".
    std::string_view defaultDomain;
    /// Who computes its kernels.
    std::string_view runtime;
    /// Where callers ask for outputs by name: the operator that hands a value on under another. Otherwise empty.
    std::string_view renamingOperator;
    /// Types follow from the graph, and need not be declared.
    bool infersTypes = false;
    /// A run refuses inputs that do not fit their declared types. Otherwise those only record how it was once called.
    bool enforcesInputTypes = false;
    /// Every node may have a name, and names of values and nodes are paths through the functions around them.
    bool hasNamedNodes = false;
    /// Operators belong to versioned domains, and functions are found by domain and name and serve only to be called.
    bool hasOpsets = false;
    /// Settings are attributes, all listed in the schema, and functions take them too. Otherwise they are operands.
    bool takesAttributes = false;
    /// Optional operands and results may be left out.
    bool omitsOptionals = false;
    /// Constants and operands are tensors, never plain numbers or lists.
    bool holdsOnlyTensors = false;
    /// A call has a result for each output of its function.
    bool callsBindAllResults = false;
    /// Nodes write to their operands, so their order is part of the meaning.
    bool writesInPlace = false;
};

/// What operators mean. Everything outside core/dialects asks this, and never looks at an operator's name.
/// Any thread may call it. The defaults suit a dialect that knows nothing of its operators.
class Dialect {
public:
    explicit Dialect(Conventions dialectConventions) : conventions(dialectConventions) {}
    Dialect(const Dialect&) = delete;
    Dialect& operator=(const Dialect&) = delete;
    virtual ~Dialect() = default;

    const Conventions conventions;

    // Operators.

    /// Without namespace and overload, to name things after it.
    virtual std::string_view bareName(std::string_view op) const { return op; }
    /// Good for as long as the calling thread lives.
    virtual const OperatorTraits& traitsOf(const Node& node) const = 0;
    virtual NodeEffects effectsOf(const Model& model, NodeId node) const = 0;
    /// Null for an operator that it does not know.
    virtual const OperatorSchema* schemaOf(const Model&, NodeId) const { return nullptr; }
    /// Those that can be added to the graph, by name.
    virtual std::vector<const OperatorSchema*> availableOperators(const Model&, GraphId) const { return {}; }
    /// What a constant node holds. Null for any other.
    virtual const Datum* constantIn(const Node&) const { return nullptr; }
    /// Whether it makes a list or tuple that stands where other dialects have a constant.
    virtual bool buildsArgumentList(const Node&) const { return false; }
    /// Whether the operand is a literal that tells a reader nothing, such as its default.
    virtual bool isRoutineArgument(const Model&, NodeId, std::size_t /*slot*/) const { return false; }
    /// Whether the constant only orders side effects, and holds no data.
    virtual bool isToken(const Datum&) const { return false; }

    // Whole models.

    /// The graph that is not a function, whichever is the entry. None where all graphs are alike.
    virtual GraphId mainGraph(const Model&) const { return {}; }
    /// What the user's program and checkpoints call an input or a weight, where the file decorates that name.
    virtual std::string sourceName(const Model& model, ValueId value) const { return model[value].name; }
    /// Fills `shapes`. Only asked where it `infersTypes`.
    virtual void inferShapes(const Model&, InferredShapes& /*shapes*/, Progress&) const {}
    /// Whether the weight may change, or its place in memory matters, for a reason that no node shows.
    virtual bool mustStay(const Value& /*weight*/) const { return false; }
    /// Whether it may lie in one storage with another such weight, and something writes to that.
    virtual bool sharesWrittenMemory(const Value& /*weight*/) const { return false; }
    /// Adds what its own rules object to.
    virtual void check(const Model&, std::vector<Diagnostic>& /*problems*/, Progress&) const {}

    // Edits. Each of these may refuse with an Error.

    /// A node has been given its operator, and its callee where it `hasOpsets`: checks that, and imports what it needs.
    virtual void resolveOperator(Model&, NodeId) const {}
    /// How many of the node's operands, from the first, its operator takes.
    virtual std::size_t operandsTaken(const Model& model, NodeId node) const { return model[node].inputs.size(); }
    /// The slot of the operand with this name, where the node's own schema lacks it but the operator has it.
    virtual std::optional<std::size_t> argumentSlot(const Model&, NodeId, std::string_view /*name*/) const {
        return {};
    }
    /// The datum as a save would hold it.
    virtual Datum asAttribute(const Datum& datum) const { return datum; }
    virtual Datum asConstant(const Datum& datum) const { return datum; }
    /// The node that gives this constant in the graph. Nothing where the graph can hold it as a weight.
    virtual std::optional<std::string> constantOperator(const Model&, GraphId, const Datum&) const { return {}; }
    /// An input's default has become a plain weight.
    virtual void allowPlainWeights(Model&) const {}
    /// The keys of Model::properties that the user may fill in. Empty where they only describe the file.
    virtual std::vector<std::string> editableProperties() const { return {}; }
    virtual void checkProperty(const std::string& /*key*/, const std::string& /*value*/) const {}
    /// Brings the declared types, but for `exempt` ones, up to date with the edits since `before`.
    virtual void followEdits(const Model& /*before*/, Model& /*after*/, const std::unordered_set<ValueId>& /*exempt*/,
                             Progress&) const {}

    /// Before a save to a format that declares every type: finds those that edits left open. It may run the model.
    virtual void completeTypes(Model&, Progress&) const {}

    // Running and exporting.

    /// In the worker. Null where its kernels are linked into the worker alone, and listed there.
    virtual std::unique_ptr<Provider> makeProvider(Host& host) const = 0;
    /// Before an export: makes constants of what the entry graph reads from elsewhere. `given` is the user's weights.
    virtual void exposeWeights(Model&, const std::map<std::string, Datum>& /*given*/) const {}
    /// Its rules to the export format's operators. Null where it has none, or needs none.
    virtual const lower::Frontend* frontend() const { return nullptr; }
    /// Null unless it is the export format's dialect.
    virtual const lower::Target* target() const { return nullptr; }

    // Comparing.

    /// Which values are integer codes or lie in another layout, and how exact a node is. Null where all are plain.
    virtual const NumberRules* numberRules() const { return nullptr; }
};

inline const OperatorTraits& traitsOf(const Model& model, const Node& node) {
    return model.dialect().traitsOf(node);
}

inline const Conventions& conventionsOf(const Model& model) {
    return model.dialect().conventions;
}

inline bool haveSameDialect(const Model& a, const Model& b) {
    return &a.dialect() == &b.dialect();
}

inline OperatorKind operatorKind(const Model& model, const Node& node) {
    return node.callee ? OperatorKind::Control : traitsOf(model, node).kind;
}

} // namespace graphloupe
