#include "app/cli/weight_report.h"

#include "core/analysis/weight_tree.h"
#include "core/base/text.h"
#include "core/formats/literal.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

nlohmann::json weightsJson(const WeightFile& file, const WeightTree::Branch& root) {
    nlohmann::json tensors = nlohmann::json::array();
    nlohmann::json others = nlohmann::json::array();
    for (const auto& [name, value] : file.entries) {
        if (value.isTensor()) {
            tensors.push_back(
                {{"name", name}, {"dtype", dtypeName(value.tensor().dtype)}, {"shape", value.tensor().sizes}});
        } else {
            others.push_back({{"name", name}, {"text", datumText(value)}});
        }
    }
    return {{"format", file.formatName},
            {"tensors", tensors},
            {"values", others},
            {"elements", root.elements},
            {"bytes", root.bytes}};
}

void printBranches(const WeightFile& file, const WeightTree& tree, const WeightTree::Branch& parent, int indent) {
    for (const std::size_t index : parent.children) {
        const WeightTree::Branch& branch = tree.branches[index];
        const std::string label =
            std::string(indent, ' ') + printable(branch.label.empty() ? "(no name)" : branch.label);
        if (branch.entry) {
            fmt::print("{:<43} {}\n", label, printable(entryText(file.entries[*branch.entry].value)));
        } else {
            fmt::print("{}\n", label);
            printBranches(file, tree, branch, indent + 2);
        }
    }
}

} // namespace

void printWeightFile(const WeightFile& file, bool asJson) {
    const WeightTree tree(file.entries);
    const WeightTree::Branch& root = tree.branches[0];
    if (asJson) {
        fmt::print("{}\n", jsonText(weightsJson(file, root)));
    } else {
        fmt::print("{}: {}\n\n", file.formatTitle, totalsText(root));
        printBranches(file, tree, root, 0);
    }
}

} // namespace graphloupe
