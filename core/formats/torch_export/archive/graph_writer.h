#pragma once

#include "core/formats/torch_export/archive/schema.h"
#include "core/formats/torch_export/writing.h"

#include <set>

namespace graphloupe::fx {

/// What the source's archive says of types, to be repeated where they are unchanged: strides, devices, and SymPy's
/// assumptions.
class StoredTypes {
public:
    /// `program` is null for a model that came from no archive.
    StoredTypes(const Model& model, const Json& program);

    Json tensorMeta(const Value& value);
    Json symbolic(const std::string& formula, Type::Kind kind);
    const std::set<std::string>& symbolsWritten() const { return symbolsWritten_; }

private:
    const Model& model_;
    std::vector<const Json*> graphs_;
    TypeReader reader_;
    SymbolSizes hints_;
    std::set<std::string> symbolsWritten_;
};

/// The meta data of a dense tensor on the CPU.
Json plainTensorMeta(DType dtype, const Sizes& sizes, const Sizes& strides);

/// The JSON of a graph whose inputs and outputs are left empty, and of the arguments within it.
class GraphWriter {
public:
    GraphWriter(const Model& model, GraphId graph, StoredTypes& types, const Signature* signature = nullptr);

    const PythonNames& names() const { return names_; }
    Json argument(const Operand& operand, const PortSchema* port = nullptr);
    /// With these inputs and outputs, and without the nodes in `skipped`.
    Json write(Json inputs, Json outputs, const std::vector<NodeId>& skipped = {});

private:
    Json nestedGraph(GraphId graph);
    Json listArgument(const Node& list);
    Json resultArgument(ValueId result);
    Json nodeOutputs(NodeId node);
    Json writeNode(NodeId node);
    void declare(Json& graph, ValueId value);

    const Model& model_;
    GraphId graph_;
    StoredTypes& types_;
    PythonNames names_;
    const Signature* signature_;
};

} // namespace graphloupe::fx
