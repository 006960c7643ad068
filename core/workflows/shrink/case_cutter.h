#pragma once

#include "core/analysis/shapes.h"
#include "core/run/blocking_run.h"
#include "core/workflows/test_case.h"

#include <set>

namespace graphloupe {

/// A case that was cut from a larger one.
struct CasePart {
    TestCase test;
    /// The inputs that were generated, since the run of the larger one never got to them.
    std::set<std::string> generatedInputs;
};

/// Makes cases of some of a model's nodes, whose inputs are the values that a run of the whole gave them.
class CaseCutter {
public:
    /// Runs the model, and keeps that run for as long as it lives.
    CaseCutter(CasePart whole, Progress& progress);

    /// Those of the entry graph, in an order that runs. Constant nodes are left out, as they go with their users.
    const std::vector<NodeId>& nodes() const { return nodes_; }
    /// With the nodes that give what cannot be an input.
    std::set<NodeId> withNeeded(std::vector<NodeId> chosen) const;
    /// `kept` is a result of `withNeeded`. Their ids stay.
    CasePart cut(const std::set<NodeId>& kept);

private:
    enum class Supply : std::uint8_t { ByItsNode, RealInput, GeneratedInput, Literal };

    Supply supplyOf(ValueId value) const;
    Type typeOf(ValueId value) const;
    std::vector<ValueId> outputsOf(const std::set<NodeId>& kept) const;
    void supply(Model& part, ValueId value, RunSetup& setup);
    void supplyWeight(Model& part, ValueId value, RunSetup& setup);

    CasePart whole_;
    const Model& model_;
    BlockingRun run_;
    InferredShapes inferred_;
    bool hasOpenSizes_;
    std::vector<NodeId> nodes_;
    /// Of the values that the run has got to.
    std::map<ValueId, Type> realTypes_;
};

/// A branch, body or function as a case of its own, with the values that it had where a run of `whole` ended or met one
/// of `stops`. Where it had not run by then they are generated, and if their types are unknown there is nothing.
std::optional<CasePart> innerCase(const CasePart& whole, GraphId graph, std::vector<Breakpoint> stops,
                                  Progress& progress);

} // namespace graphloupe
