#pragma once

#include "core/formats/mindspore/text_statement.h"
#include "core/ir/model.h"

#include <unordered_map>

namespace graphloupe::mindspore {

/// The names of a text dump. A graph, and the values of one, may be used before they are printed, so whatever cannot be
/// found at once is looked up at the end.
class TextNames {
public:
    TextNames(Model& model, const LineIndex& lines) : model_(model), lines_(lines) {}

    void defineGraph(GraphId graph, std::string parentName);
    void defineValue(ValueId value);
    /// The first of that name, or none.
    GraphId firstGraph(std::string_view name) const;

    /// The value for `use`, or none until `finish`.
    ValueId operand(OperandText text, Use use);
    void call(NodeId node, std::string graphName, std::size_t offset);
    /// What a detail line says of a slot's type: the only place that gives a parameter's.
    void noteOperandType(Use use, std::string_view type);

    void finish();

private:
    using ValuesByName = std::unordered_map<std::string, ValueId>;
    struct Pending {
        OperandText text;
        Use use;
        std::string_view type;
    };
    struct PendingCall {
        NodeId node;
        std::string graphName;
        std::size_t offset;
    };

    GraphId graphNamed(const std::string& name, NodeId user, std::size_t offset);
    Datum withGraphs(const Datum& literal, const Pending& pending);
    ValueId addLiteral(OperandText text, GraphId graph);
    ValueId findIn(GraphId graph, const std::string& name) const;
    ValueId findParameter(const Pending& pending) const;
    ValueId findOuterValue(const Pending& pending);
    void resolve(Pending& pending);
    void learnType(ValueId value, std::string_view type);
    void warn(std::string message, NodeId node, std::size_t offset);

    Model& model_;
    const LineIndex& lines_;
    /// Both by graph id.
    std::vector<ValuesByName> values_;
    std::vector<std::string> parentNames_;
    /// The last of each name; none for a name that was reported missing.
    std::unordered_map<std::string, GraphId> graphs_;
    /// By `paraN`, for the dumps in which N counts through the whole file; none where it repeats.
    ValuesByName numberedParameters_;
    /// Results by the debug names of their nodes, for the graphs that were asked.
    std::unordered_map<GraphId, std::unordered_map<std::string, std::vector<ValueId>>> debugNames_;
    std::vector<Pending> pending_;
    std::vector<PendingCall> calls_;
};

} // namespace graphloupe::mindspore
