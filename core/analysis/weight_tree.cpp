#include "core/analysis/weight_tree.h"

#include "core/base/text.h"

#include <QLocale>
#include <QStringList>

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace graphloupe {
namespace {

/// The tree before its groups are joined and sorted.
struct NamePart {
    /// Up to the end of this part.
    std::string_view path;
    std::size_t start = 0;
    std::optional<std::size_t> entry;
    std::vector<std::size_t> children;
};

std::vector<NamePart> splitNames(std::span<const NamedDatum> entries, const QStringList& words) {
    constexpr int mostLevels = 32;
    std::vector<NamePart> parts(1);
    std::map<std::string_view, std::size_t> groups;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const std::string_view name = entries[index].name;
        const QString searched =
            words.empty() ? QString()
                          : QString::fromStdString(entries[index].name + ' ' + entryText(entries[index].value));
        if (!std::ranges::all_of(words,
                                 [&](const QString& word) { return searched.contains(word, Qt::CaseInsensitive); })) {
            continue;
        }
        std::size_t parent = 0;
        std::size_t start = 0;
        for (int level = 0; level < mostLevels; ++level) {
            const std::size_t end = name.find_first_of("./", start + 1);
            if (end == name.npos || end + 1 == name.size()) {
                break;
            }
            const auto [group, isNew] = groups.try_emplace(name.substr(0, end), parts.size());
            if (isNew) {
                parts[parent].children.push_back(parts.size());
                parts.push_back({name.substr(0, end), start});
            }
            parent = group->second;
            start = end + 1;
        }
        parts[parent].children.push_back(parts.size());
        parts.push_back({name, start, index});
    }
    return parts;
}

/// Safetensors lists layer 10 before layer 2.
void sortNumbered(std::vector<std::size_t>& children, const std::vector<NamePart>& parts) {
    const auto numberOf = [&](std::size_t child) { return parseInt(parts[child].path.substr(parts[child].start)); };
    if (std::ranges::all_of(children, [&](std::size_t child) { return numberOf(child).has_value(); })) {
        std::ranges::stable_sort(children, {}, numberOf);
    }
}

void addBranches(std::vector<WeightTree::Branch>& branches, std::size_t parent, std::vector<std::size_t> children,
                 const std::vector<NamePart>& parts) {
    sortNumbered(children, parts);
    for (const std::size_t child : children) {
        const NamePart* last = &parts[child];
        while (last->children.size() == 1) {
            last = &parts[last->children[0]];
        }
        const std::size_t index = branches.size();
        branches.push_back({.label = std::string(last->path.substr(parts[child].start)),
                            .parent = parent,
                            .row = branches[parent].children.size(),
                            .entry = last->entry,
                            .path = std::string(last->path)});
        branches[parent].children.push_back(index);
        addBranches(branches, index, last->children, parts);
    }
}

std::string groupedDigits(std::uint64_t number) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(number)).toStdString();
}

} // namespace

WeightTree::WeightTree(std::span<const NamedDatum> entries, std::string_view filter) : branches(1) {
    const std::vector<NamePart> parts = splitNames(entries, QString::fromUtf8(filter).split(' ', Qt::SkipEmptyParts));
    addBranches(branches, 0, parts[0].children, parts);
    for (std::size_t index = branches.size() - 1; index > 0; --index) {
        Branch& branch = branches[index];
        if (branch.entry && entries[*branch.entry].value.isTensor()) {
            const Tensor& tensor = entries[*branch.entry].value.tensor();
            branch.tensors = 1;
            branch.elements = tensor.elementCount();
            branch.bytes = tensor.byteCount();
        }
        Branch& parent = branches[branch.parent];
        parent.tensors += branch.tensors;
        parent.elements += branch.elements;
        parent.bytes += branch.bytes;
    }
}

std::string totalsText(const WeightTree::Branch& branch) {
    return fmt::format("{} tensor{}, {} element{}, {}", groupedDigits(branch.tensors), branch.tensors == 1 ? "" : "s",
                       groupedDigits(branch.elements), branch.elements == 1 ? "" : "s", byteCountText(branch.bytes));
}

std::string entryText(const Datum& value) {
    if (!value.isTensor()) {
        return datumText(value, 80);
    }
    const bool isNumber = value.tensor().sizes.empty() && value.tensor().isSmallAndWhole(1);
    return typeText(value.type()) + (isNumber ? " = " + datumText(value, 80) : "");
}

} // namespace graphloupe
