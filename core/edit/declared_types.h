#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <unordered_set>

namespace graphloupe::edits {

/// Keeps the types that a model declares true to its graph while it is edited.
///
/// Inference is too slow to follow every edit of a script, so the types follow at its end. A later script first puts
/// the old ones back and goes on from the same start, so that edits give the same model singly as all at once.
class DeclaredTypes {
public:
    /// Takes over from the last script that was applied to `model`.
    explicit DeclaredTypes(Model& model);

    /// The value has been given its type on purpose.
    void keep(const Model& model, ValueId value);
    /// For an edit that relies on the types so far.
    void update(Model& model, Progress& progress);
    /// The model has been built anew, with types that are up to date.
    void restart(const Model& model);
    void finish(Model& model, Progress& progress);

private:
    std::shared_ptr<const Retyping> earlier_;
    /// As the script found it, but with the old types.
    Model start_;
    /// When its types were last updated for good.
    Model baseline_;
    std::unordered_set<ValueId> kept_;
};

/// Whether all that inference looks at is the same in two versions of a model, as after renaming.
bool typesAlike(const Model& before, const Model& after);
bool haveSameOperator(const Node& a, const Node& b);
/// Whether two constants are the same to inference, which reads the elements of small tensors alone.
bool tellTheSame(const std::optional<Datum>& a, const std::optional<Datum>& b);

} // namespace graphloupe::edits
