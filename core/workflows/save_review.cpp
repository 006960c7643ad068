#include "core/workflows/save_review.h"

#include "core/analysis/check.h"
#include "core/formats/save.h"

#include <set>

namespace graphloupe {
namespace {

std::vector<Diagnostic> problemsOf(const Model& model, Progress& progress) {
    return checkModel(model, inferShapes(model, progress), progress);
}

bool hasError(const std::vector<Diagnostic>& problems) {
    return std::ranges::count(problems, Severity::Error, &Diagnostic::severity) > 0;
}

} // namespace

SaveReview reviewSave(const Model& original, const Model& edited, bool sharesIds, Format format, Progress& progress) {
    SaveReview review{.losses = lossesOnSave(edited, format)};
    if (&original == &edited) {
        return review;
    }
    if (sharesIds) {
        std::ranges::move(editsLostOnSave(original, edited, format), std::back_inserter(review.losses));
    }
    review.newProblems = problemsOf(edited, progress);
    if (review.newProblems.empty()) {
        return review;
    }
    const std::vector<Diagnostic> oldProblems = problemsOf(original, progress);
    review.breaksModel = hasError(review.newProblems) && !hasError(oldProblems);
    std::set<std::string_view> known;
    for (const Diagnostic& problem : oldProblems) {
        known.insert(problem.message);
    }
    std::erase_if(review.newProblems, [&](const Diagnostic& problem) { return known.contains(problem.message); });
    return review;
}

} // namespace graphloupe
