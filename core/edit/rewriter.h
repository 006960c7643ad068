#pragma once

#include "core/edit/entry.h"
#include "core/edit/fresh_names.h"
#include "core/edit/pass.h"

namespace graphloupe {

/// What a pass works with: the model, and the changes that keep it whole in every dialect.
class Rewriter {
public:
    explicit Rewriter(edits::Entry& entry) : entry_(entry) {}

    Model& model() const { return entry_.model; }
    /// The one that the script names, or else the entry.
    GraphId graph() const { return entry_.graph(); }
    Progress& progress() const { return entry_.progress; }
    edits::FreshNames& names();

    /// What an option of the form Value names.
    ValueId value(const char* key) const { return entry_.value(key); }
    /// What an option of the form Nodes selects, in any graph. None where it is left out.
    std::vector<NodeId> nodes(const char* key) const;
    /// What to run the model on: at least one. Null where nobody has said, so that inputs are to be generated.
    const std::vector<RunSetup>* samples() const;

    /// Tells the user a sentence, given without its full stop.
    void report(std::string sentence) { entry_.script.effects.notes.push_back(std::move(sentence)); }
    /// For a pass that rounds: each floating-point output may be off by this share of its largest magnitude.
    void allowError(double share) { allowedError_ = share; }
    double allowedError() const { return allowedError_; }

    /// Every use of `from` reads `to`.
    void replaceUses(ValueId from, ValueId to);
    /// The result becomes a constant of the same name. Its node stays, for `removeNodes`.
    void replaceWithConstant(ValueId result, const Datum& data);
    /// With the constants that only they read.
    void removeNodes(std::span<const NodeId> nodes);
    void removeIfUnused(ValueId value);
    /// The top-level graphs that neither `roots` nor the annex lead to.
    void removeGraphsNotReachedFrom(std::vector<GraphId> roots);

    /// Runs the part of the model that computes these from constants alone.
    std::vector<Datum> evaluate(const std::vector<ValueId>& values) const;
    /// Runs a model without inputs that the pass has built.
    std::vector<Datum> run(Model computation) const;
    /// Brings the declared types up to date, for a pass that relies on them.
    void updateTypes();
    /// After `updateTypes` and changes that left every value its meaning: the declared types still hold.
    void keepTypes() { entry_.script.types.restart(model()); }
    /// For a pass that has built a model anew, in which ids mean other things.
    void replaceModel(Model replacement);

private:
    edits::Entry& entry_;
    std::optional<edits::FreshNames> names_;
    double allowedError_ = 0;
};

/// With the entry's keys as its arguments.
void applyPass(const Pass& pass, edits::Entry& entry);

} // namespace graphloupe
