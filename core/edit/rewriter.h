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
    /// Brings the declared types up to date, for a pass that relies on them.
    void updateTypes();
    /// For a pass that has built a model anew, in which ids mean other things.
    void replaceModel(Model replacement);

private:
    edits::Entry& entry_;
    std::optional<edits::FreshNames> names_;
};

/// With the entry's keys as its arguments.
void applyPass(const Pass& pass, edits::Entry& entry);

} // namespace graphloupe
