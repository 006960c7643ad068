#pragma once

#include "core/formats/onnx/proto.h"

#include <unordered_map>

namespace onnx {
class GraphProto;
class ValueInfoProto;
} // namespace onnx

namespace graphloupe::onnx_format {

/// Brings the parts of restored messages that speak of values up to date with the model: new names, new types,
/// entries for new values and none for deleted ones. The entries of unchanged values stay as the file had them.
class ValueInfoWriter {
public:
    ValueInfoWriter(const Model& model, std::function<std::string(ValueId)> nameOf)
        : model_(model), nameOf_(std::move(nameOf)) {}

    /// Empty for an omitted input or output.
    std::string nameOf(ValueId value) const;

    void update(GraphId graph, onnx::GraphProto& proto);
    void update(GraphId function, onnx::FunctionProto& proto);
    void update(const Node& node, onnx::NodeProto& proto);
    /// From the name that a value had in the file, as seen from `graph`, to its present one.
    void rename(GraphId graph, std::string& name);

private:
    template <typename Infos>
    void updatePorts(const std::vector<ValueId>& values, Infos& infos) const;
    template <typename Infos>
    void updateInner(GraphId graph, Infos& infos, bool portsAreTyped);
    void updateEntry(ValueId value, onnx::ValueInfoProto& info) const;
    std::vector<ValueId> inputsOf(GraphId graph) const;
    /// The value that had this name in the file, as seen from `graph`.
    ValueId formerly(GraphId graph, std::string_view name);

    const Model& model_;
    std::function<std::string(ValueId)> nameOf_;
    /// By graph index.
    std::vector<std::unordered_map<std::string_view, ValueId>> byOriginalName_;
};

} // namespace graphloupe::onnx_format
