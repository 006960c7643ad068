#pragma once

#include "core/run/engine.h"

namespace graphloupe {

/// How one graph runs.
struct Plan {
    GraphId graph;
    /// Nodes on a cycle come last, and fail for want of an input.
    std::vector<NodeId> order;
    /// The graph's inputs and results, by their slot in a frame.
    std::vector<ValueId> values;
    /// For each step, the slots that nothing reads after it; and then those that are read until the frame ends.
    std::vector<std::vector<std::uint32_t>> lastRead;
};

/// The kernels of one graph under one set of bindings, by step.
struct KernelTable {
    Bindings bindings;
    std::vector<std::shared_ptr<Kernel>> kernels;
};

/// One version of a model, made ready to run: plans, kernels, weights and inputs, each prepared when first needed.
class Program {
public:
    /// Where a value is found.
    struct Place {
        enum class Kind : std::uint8_t { Nowhere, Slot, Weight, Closure };
        Kind kind = Kind::Nowhere;
        GraphId graph;
        std::uint32_t slot = 0;
    };

    Program(Snapshot model, Engine& engine, ValueStore& store);

    const Model& model() const { return *model_; }
    const Snapshot& snapshot() const { return model_; }
    Engine& engine() const { return engine_; }
    ValueStore& store() const { return store_; }
    Provider& provider() const { return provider_; }

    const Place& place(ValueId value) const { return places_[value.index]; }
    const Plan& plan(GraphId graph);
    /// The first place in the graph's text that could not be read, or null.
    const Diagnostic* gapIn(GraphId graph) const { return gaps_[graph.index]; }
    /// In the plan of its graph.
    std::uint32_t stepOf(NodeId node);
    KernelTable& kernels(GraphId graph, const Bindings& bindings);
    std::shared_ptr<Kernel> prepare(NodeId node, const Bindings& bindings);

    /// Of a constant, or an input's default. It need not be resident: `load` gives the value either way.
    const RecordPtr& weight(ValueId value);
    RunValue load(Record& weight);
    /// A value from outside the model, as the provider wants it.
    RunValue adopt(ValueId value, const Datum& datum);
    /// Given, implicit or generated; nothing where its default applies.
    std::optional<RunValue> entryInput(ValueId input);
    std::vector<ValueId> generatedInputs() const;

    /// Drops the state of the last run: random kernels, and weights that were written to.
    void startRun();
    /// Takes over the weights that an edit has left alone, so that they count as the same values. Those that it has
    /// filled in or removed no longer count as made up.
    void inheritWeights(const Program& earlier);

private:
    std::optional<std::size_t> lastReader(const Plan& plan, ValueId value) const;

    Snapshot model_;
    Engine& engine_;
    ValueStore& store_;
    Provider& provider_;
    std::vector<Place> places_;
    std::vector<Plan> plans_;
    std::vector<const Diagnostic*> gaps_;
    std::vector<std::uint32_t> steps_;
    std::map<std::pair<GraphId, const void*>, KernelTable> tables_;
    std::vector<RecordPtr> weights_;
    std::uint64_t heldWeightBytes_ = 0;
    std::map<ValueId, Datum> generated_;
    std::optional<RunSetup> settledSetup_;
};

} // namespace graphloupe
