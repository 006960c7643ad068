#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

namespace graphloupe {

/// What the user should know before an edited model is written.
struct SaveReview {
    /// Those that the original did not have.
    std::vector<Diagnostic> newProblems;
    /// The original had no error, and the edited model has.
    bool breaksModel = false;
    /// What the format cannot hold, a sentence each.
    std::vector<std::string> losses;
};

/// `sharesIds` is false where an edit has numbered the elements anew.
SaveReview reviewSave(const Model& original, const Model& edited, bool sharesIds, Format format,
                      Progress& progress = Progress::unwatched());

} // namespace graphloupe
