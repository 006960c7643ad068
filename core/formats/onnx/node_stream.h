#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnx {
class NodeProto;
}

/// The main graph's nodes are parsed one at a time. All at once, their messages would take a third as much memory
/// as the model.
namespace graphloupe::onnx_format {

struct SplitModel {
    /// The model's message without those nodes.
    std::string rest;
    /// They point into the whole message.
    std::vector<std::string_view> nodes;
};

// Each of these throws an Error where the bytes are damaged.
SplitModel splitOffNodes(std::string_view model);
/// Reads no more of the node than these names.
std::vector<std::string_view> outputNames(std::string_view node);
void parseNode(std::string_view node, onnx::NodeProto& proto);

[[noreturn]] void failDamagedModel();

} // namespace graphloupe::onnx_format
