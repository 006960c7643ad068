#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace graphloupe {

struct Pass;
struct RunSetup;

/// One change, held as its entry in an edit script: what the window does can thus always be stored and replayed.
/// edits.h makes them.
struct Edit {
    /// For the history: `Rename a to b`.
    std::string description;
    std::shared_ptr<const std::string> json;
};

struct EditContext {
    /// Where relative file names start.
    std::filesystem::path folder;
    /// Runs a model without inputs and gives its outputs. Only folding constants needs it.
    std::function<std::vector<Datum>(const Snapshot&, Progress&)> evaluate;
    /// What passes run the model on. Null for generated inputs.
    std::shared_ptr<const std::vector<RunSetup>> samples;
};

/// What applying edits did beyond changing the model.
struct EditEffects {
    /// The elements were numbered anew, so ids mean other things.
    bool renumbers = false;
    /// The result is a part of the model, and not a new version of it.
    bool extracts = false;
    /// Some element was named by its id, which holds for the one file alone.
    bool usesIds = false;
    /// A pass went by the user's inputs, which no script holds.
    bool usesSamples = false;
    /// For the user: a sentence each, without its full stop.
    std::vector<std::string> notes;
};

/// One of the edits that was a pass, for verifying it apart from the others.
struct AppliedPass {
    const Pass* pass = nullptr;
    /// Among the edits.
    std::size_t position = 0;
    Snapshot before;
    Snapshot after;
    /// See Rewriter::allowError.
    double allowedError = 0;
};

struct EditResult {
    Model model;
    EditEffects effects;
    std::vector<AppliedPass> passes;
};

/// The model after all the edits, with declared types that fit it. One that is refused throws an Error with the reason,
/// and nothing has changed. Elements keep their ids, and new ones get the ids from the old model's limits on; only
/// converting the opset numbers all anew. Some edits take long (passes, weights from files), so the window calls this
/// in the background.
Model applyEdits(const Model& model, std::span<const Edit> edits, const EditContext& context = {},
                 Progress& progress = Progress::unwatched());

/// The same, with the effects.
EditResult applyEditsWithEffects(const Model& model, std::span<const Edit> edits, const EditContext& context = {},
                                 Progress& progress = Progress::unwatched());

/// `{"version": 1, "edits": [...]}`
std::string editScriptText(std::span<const Edit> edits);
std::vector<Edit> parseEditScript(std::string_view text);

} // namespace graphloupe
