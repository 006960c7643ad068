#pragma once

#include "core/formats/torch_export/graph_builder.h"
#include "core/formats/torch_export/text/statements.h"

#include <functional>
#include <unordered_set>

namespace graphloupe::fx {

/// Turns the statements of one printed graph into nodes.
class GraphReader {
public:
    /// Reads the nested module of this name anew, as a graph without an owner. None where it is not printed.
    using ChildReader = std::function<GraphId(const std::string& name)>;

    /// Adds the graph and its inputs.
    GraphReader(Model& model, const LineIndex& lines, const PrintedGraph& printed, ChildReader readChild);

    GraphBuilder& builder() { return builder_; }
    /// Gives the outputs, which it does not add.
    std::vector<Operand> readStatements(Progress& progress);

private:
    /// What the statements do with a name.
    struct Uses {
        int definitions = 0;
        /// Other than as `name[0]`.
        int whole = 0;
        std::vector<std::pair<std::int64_t, const Statement*>> items;
    };

    void countUses();
    void readStatement(const Statement& statement);
    std::optional<std::string> modulePath(const PythonExpression& expression) const;
    Operand attributeOfModule(const std::string& path, std::string_view annotation);
    Operand operandOf(const PythonExpression& expression);
    Operand operandOfName(const PythonExpression& name);
    std::vector<Operand> operandsOf(std::span<const PythonExpression> expressions);
    NodeId addCall(const PythonExpression& expression);
    NodeId addCall(std::string target, std::vector<Argument> arguments);
    void addResults(NodeId node, const Statement& statement);
    void addItemResults(NodeId node, const Uses& uses);

    Model& model_;
    const LineIndex& lines_;
    const PrintedGraph& printed_;
    ChildReader readChild_;
    GraphBuilder builder_;
    /// Of the statement being read.
    Node place_;
    std::unordered_map<std::string, Uses> uses_;
    /// The `name[0]` statements that became results.
    std::unordered_set<const Statement*> folded_;
    /// The names that stand for an attribute of the module, with its path and annotation.
    std::unordered_map<std::string, std::pair<std::string, std::string_view>> attributes_;
    std::unordered_map<std::string, ValueId> weights_;
};

} // namespace graphloupe::fx
