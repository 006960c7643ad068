#pragma once

#include "core/formats/file_format.h"
#include "core/formats/losses.h"

#include <string>
#include <unordered_set>

/// What the writers of TorchScript IR, MLIR and MindSpore graphs share.
namespace graphloupe {

struct PrintedModel {
    std::string text;
    /// What the text does not hold, a sentence each.
    std::vector<std::string> losses;
};

/// The names under which values are printed: their own, unless the format cannot spell it or it would hide another.
class PrintedNames {
public:
    /// `spellable` gives the nearest name that the format can spell.
    PrintedNames(const Model& model, Losses& losses, std::string (*spellable)(std::string_view));

    void enter() { marks_.push_back(inScope_.size()); }
    void leave();
    /// Chooses the name on the first call, which is at the value's definition if it has one.
    const std::string& operator[](ValueId value);
    /// A name that no value of the model has.
    std::string fresh(std::string_view stem);
    /// Takes the name for the current scope, if it is free.
    bool claim(const std::string& name);
    void assign(ValueId value, std::string name) { names_[value.index] = std::move(name); }

private:
    const Model& model_;
    Losses& losses_;
    std::string (*spellable_)(std::string_view);
    std::vector<std::string> names_;
    std::unordered_set<std::string_view> inModel_;
    std::unordered_set<std::string> claimed_;
    std::vector<std::string> inScope_;
    std::vector<std::size_t> marks_;
    std::size_t counter_ = 0;
};

/// Each node after what it depends on, where a cycle does not prevent it, and otherwise as in the file.
std::vector<NodeId> printingOrder(const Model& model, GraphId graph);
/// The shortest text that reads back as the same number, with a `.` in it unless it is `inf` or `nan`.
std::string floatLiteral(double number);

/// A format whose `print` gives the whole file at once.
template <PrintedModel (*print)(const Model&)>
FileFormat printedFormat(FormatInfo info, TextFormat text) {
    info.needsConstantNodes = true;
    return {.info = std::move(info),
            .text = text,
            .save =
                [](const Model& model, const SaveTarget& target, Format, Progress&) {
                    writeFileAtomically(target.path, print(model).text);
                    return std::vector<std::filesystem::path>();
                },
            .losses = [](const Model& model, Format) { return print(model).losses; },
            .drops = {.properties = true}};
}

} // namespace graphloupe
