#pragma once

#include "core/ir/model.h"

#include <map>
#include <string>
#include <unordered_set>

/// What the printers of TorchScript IR and MLIR share.
namespace graphloupe {

struct PrintedModel {
    std::string text;
    /// What the text does not hold, a sentence each.
    std::vector<std::string> losses;
};

/// Gathers losses of the same kind into one sentence.
class Losses {
public:
    /// `what` is a sentence without its full stop; `subject` names what it applies to.
    void add(std::string_view what, std::string subject);
    /// The statements that could not be read, and the other dumps of a log.
    void addUnread(const Model& model);
    /// A name or a scope, in a format that has no place for them.
    void addNodeLabels(const Model& model, NodeId node, bool holdsName, bool holdsScope);
    std::vector<std::string> sentences() const;

private:
    std::map<std::string, std::vector<std::string>, std::less<>> subjects_;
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

} // namespace graphloupe
