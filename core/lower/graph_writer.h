#pragma once

#include "core/ir/unique_names.h"
#include "core/lower/builder.h"

#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace graphloupe::lower {

/// The ONNX model behind a Builder: it keeps names unique, shares constants and knows where new nodes go.
class GraphWriter {
public:
    GraphWriter();

    Model model;
    /// The graph that gets new nodes.
    GraphId current;

    void setSource(const Model& source, NodeId node);
    NodeId addNode(std::string_view op, std::vector<ValueId> inputs, const Settings& settings = {});
    Operand addResult(NodeId node, Type type);
    Operand addInput(const std::string& name, Type type);
    /// A graph in a new attribute of an If or a Loop.
    GraphId addBody(NodeId owner, const std::string& attribute);
    /// The initializer for a tensor. `name` counts the first time.
    ValueId constant(const Datum& tensor, const std::string& name = {});

    /// Only a result that still has the name it was made with takes another.
    void suggestName(ValueId value, const std::string& name);
    /// Makes it the next output of the current graph, which must compute it.
    void addOutput(ValueId value, const Type& type, const std::string& name = {});
    /// Frees the names of the nodes made since the model's `nodeLimit()` was `limit`, which nothing is going to use.
    void abandonSince(std::uint32_t limit);
    void removeUnused();
    /// Tells the user, once, of something in the source that the export has no counterpart for.
    void note(Severity severity, std::string message);

private:
    void rename(ValueId value, const std::string& wanted);

    /// Holds the name, scope and origin for new nodes.
    Node source_;
    UniqueNames nodeNames_;
    UniqueNames valueNames_;
    std::unordered_map<std::string, ValueId> namedResults_;
    std::unordered_set<ValueId> provisionallyNamed_;
    /// Keeps the addresses in `weights_` from being reused.
    std::vector<Datum> kept_;
    std::unordered_map<const Tensor*, ValueId> weights_;
    std::unordered_map<std::string, ValueId> smallConstants_;
    std::unordered_set<std::string> notes_;
};

/// Sends new nodes to a graph for as long as it lives.
class Inside {
public:
    Inside(GraphWriter& writer, GraphId graph) : writer_(writer), outer_(std::exchange(writer.current, graph)) {}
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;
    ~Inside() { writer_.current = outer_; }

private:
    GraphWriter& writer_;
    GraphId outer_;
};

/// What holds for a value that is one or the other.
Type eitherType(Type type, const Type& other);
/// The types of a node's results by ONNX's inference. Throws where inputs of known types do not fit the operator.
std::vector<Type> inferResults(const Model& model, NodeId node, const Operands& inputs);

} // namespace graphloupe::lower
