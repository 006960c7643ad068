#include "core/compare/module_edges.h"

#include "core/compare/data_flow.h"
#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe {
namespace {

constexpr std::string_view inputMark = " (module input";
constexpr std::string_view outputMark = " (module output";

/// Without the number that ends it. Empty for any other name.
std::string_view markedPart(std::string_view name) {
    const std::string_view part = name.substr(0, name.rfind(' '));
    return name.ends_with(')') && (part.ends_with(inputMark) || part.ends_with(outputMark)) ? part : "";
}

bool liesWithin(std::string_view path, std::string_view module) {
    return path.starts_with(module) && (path.size() == module.size() || path[module.size()] == '.');
}

/// PyTorch's older exporter calls the second call of `relu` `relu_1`.
std::string_view withoutCallNumber(std::string_view module) {
    const std::size_t last = module.find_last_not_of("0123456789");
    return last != std::string_view::npos && module[last] == '_' ? module.substr(0, last) : module;
}

} // namespace

bool isModuleTensorName(std::string_view name) {
    return !markedPart(name).empty();
}

ModuleEdges::ModuleEdges(const Model& model) {
    const std::vector<NodeId> nodes = executionOrder(model, model.entry).sorted;
    std::vector<std::string> paths(model.nodeLimit());
    for (const NodeId node : nodes) {
        paths[node.index] = modulePath(model[node]);
    }
    const auto addEdges = [&](const Node& node, std::string_view module) {
        const auto isOutside = [&](NodeId other) { return !other || !liesWithin(paths[other.index], module); };
        const auto add = [&](std::string_view mark, ValueId value) {
            values_[std::string(module).append(mark)].push_back(value);
            if (const std::string_view first = withoutCallNumber(module); first != module) {
                values_[std::string(first).append(mark)].push_back(value);
            }
        };
        for (const ValueId input : node.inputs) {
            if (input && isOutside(model[input].producer)) {
                add(inputMark, input);
            }
        }
        for (const ValueId output : node.outputs) {
            if (output && std::ranges::any_of(model[output].uses, isOutside, &Use::node)) {
                add(outputMark, output);
            }
        }
    };
    for (const NodeId node : nodes) {
        const std::string_view path = paths[node.index];
        for (std::size_t end = 1; end <= path.size(); ++end) {
            if (end == path.size() || path[end] == '.') {
                addEdges(model[node], path.substr(0, end));
            }
        }
    }
}

std::vector<ValueId> ModuleEdges::candidatesFor(std::string_view name) const {
    const auto found = values_.find(std::string(markedPart(name)));
    return found == values_.end() ? std::vector<ValueId>() : found->second;
}

} // namespace graphloupe
