#include "widgets/document/document.h"

#include "core/base/error.h"
#include "core/edit/command_text.h"
#include "core/edit/pass.h"
#include "core/workflows/rewrite/rewrite.h"

#include <QFileInfo>

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

std::vector<NodeId> addedNodes(const Model& before, const Model& after, GraphId graph) {
    std::vector<NodeId> added;
    for (NodeId node{before.nodeLimit()}; node.index < after.nodeLimit(); ++node.index) {
        if (after.contains(node) && after[node].graph == graph) {
            added.push_back(node);
        }
    }
    return added;
}

struct MadeStep {
    History::Step step;
    std::vector<PassReport> reports;

    void requirePromisesKept() const {
        if (!reports.empty() && reports.back().breaksPromise()) {
            fail("{}: {}", reports.back().pass->title, reports.back().verification.value_or(Verification()).text);
        }
    }
};

MadeStep makeStep(std::string description, std::vector<Edit> edits, const Model& model,
                  const std::function<RunSetup(const Model&)>& inputs, Progress& progress) {
    const EditContext context =
        runningContext({}, {inputs && std::ranges::any_of(edits, isPass) ? inputs(model) : RunSetup()});
    EditResult result = applyEditsWithEffects(model, edits, context, progress);
    if (description.empty() && !edits.empty()) {
        description = edits.front().description;
    }
    return {{std::move(description), std::move(edits), std::make_shared<const Model>(std::move(result.model)),
             result.effects},
            reportPasses(result.passes, context, true, progress)};
}

/// Whether every id stands for the same element in both, as after exporting the same network again.
bool numberAlike(const Model& a, const Model& b) {
    if (a.nodeLimit() != b.nodeLimit() || a.valueLimit() != b.valueLimit()) {
        return false;
    }
    for (NodeId id{0}; id.index < a.nodeLimit(); ++id.index) {
        if (a[id].op != b[id].op || a[id].inputs != b[id].inputs || a[id].outputs != b[id].outputs) {
            return false;
        }
    }
    return true;
}

} // namespace

Document::Document(Model model, Origin origin, QObject* parent) : QObject(parent) {
    adopt(std::move(model), std::move(origin));
}

void Document::adopt(Model model, Origin origin, std::optional<History::Step> replayed) {
    history_ = origin.history ? *origin.history : History(std::make_shared<const Model>(std::move(model)));
    if (replayed) {
        history_.push(std::move(*replayed));
    }
    storage_.restart(std::move(origin));
    navigation_.restart();
    analysis_.restart();
}

void Document::reload(Origin origin, std::vector<Edit> replay) {
    using Reloaded = std::pair<Model, std::optional<History::Step>>;
    const QString refused = replay.empty() ? QString() : tr("Nothing was changed: ");
    const auto read = [origin, replay = std::move(replay), old = history_.original()](Progress& progress) {
        Reloaded reloaded{origin.read(progress), {}};
        if (!replay.empty()) {
            MadeStep made = makeStep("The edits from before the reload", replay, reloaded.first, {}, progress);
            made.requirePromisesKept();
            reloaded.second = std::move(made.step);
            if (reloaded.second->effects.usesIds && !numberAlike(*old, reloaded.first)) {
                fail("an edit is to an element without a name of its own, and the file now has another graph");
            }
        }
        return reloaded;
    };
    const auto replace = [this, origin = std::move(origin)](Reloaded reloaded) {
        adopt(std::move(reloaded.first), origin, std::move(reloaded.second));
        Q_EMIT modelReplaced();
        tasks_.dropWaitingChanges();
        tasks_.finishCurrent();
    };
    tasks_.enqueue(tr("Opening"), [=, this] { tasks_.job().start(read, replace, tasks_.failure(refused)); }, true);
}

void Document::edit(MakeEdit make) {
    edit({}, [make = std::move(make)](const Model& model) { return std::vector{make(model)}; });
}

void Document::edit(std::string description, MakeEdits make) {
    const auto finish = [this](MadeStep made) {
        if (reviewer_.review && !made.reports.empty()) {
            submitForReview(made.step, made.reports);
        } else {
            const std::vector<std::string> notes = made.step.effects.notes;
            keepStep(std::move(made.step));
            if (!notes.empty()) {
                Q_EMIT notice(QString::fromStdString(fmt::format("{}.", fmt::join(notes, ". "))), Severity::Note);
            }
        }
        tasks_.finishCurrent();
    };
    const auto start = [this, finish, description = std::move(description), make = std::move(make)] {
        const auto work = [description, make, model = snapshot(), isReviewed = static_cast<bool>(reviewer_.review),
                           inputs = reviewer_.inputs ? reviewer_.inputs() : nullptr](Progress& progress) {
            MadeStep made = makeStep(description, make(*model), *model, inputs, progress);
            if (!isReviewed) {
                made.requirePromisesKept();
            }
            return made;
        };
        tasks_.job().start(work, finish, tasks_.failure(tr("Nothing was changed: ")));
    };
    tasks_.enqueue(tr("Editing"), start, true);
}

void Document::repeat(std::string description, std::vector<Edit> edits) {
    const auto finish = [this](History::Step step) {
        keepStep(std::move(step));
        tasks_.finishCurrent();
    };
    const auto start = [this, finish, description = std::move(description), edits = std::move(edits)] {
        const auto work = [description, edits, model = snapshot()](Progress& progress) {
            EditResult result = applyEditsWithEffects(*model, edits, runningContext({}, {RunSetup()}), progress);
            return History::Step{description, edits, std::make_shared<const Model>(std::move(result.model)),
                                 result.effects};
        };
        tasks_.job().start(work, finish, tasks_.failure(tr("Nothing was changed: ")));
    };
    tasks_.enqueue(tr("Editing"), start, true);
}

void Document::submitForReview(const History::Step& step, const std::vector<PassReport>& reports) {
    const auto keep = [this, step, base = snapshot()] {
        if (snapshot() == base) {
            keepStep(step);
        } else {
            Q_EMIT notice(tr("Nothing was changed: the model has changed since the pass ran."), Severity::Error);
        }
        tasks_.finishCurrent();
    };
    reviewer_.review(step, reports, [this, keep] {
        // From a copy, since finishing a task destroys its function.
        tasks_.enqueue(tr("Editing"), [keep] { std::function<void()>{keep}(); }, true);
    });
}

void Document::keepStep(History::Step step) {
    if (step.effects.extracts) {
        handOverPart(std::move(step));
    } else {
        takeStep(std::move(step));
    }
}

void Document::takeStep(History::Step step) {
    const Snapshot before = snapshot();
    const bool idsHold = !step.effects.renumbers;
    history_.push(std::move(step));
    announceChange(before, idsHold);
    if (!idsHold) {
        tasks_.dropWaitingChanges();
    } else if (std::vector<NodeId> added = addedNodes(*before, model(), navigation_.shownGraph()); !added.empty()) {
        navigation_.select({std::move(added), {}});
    }
}

/// In this document, Save would put the part in place of the whole.
void Document::handOverPart(History::Step step) {
    auto history = std::make_shared<History>(history_);
    history->push(std::move(step));
    const QFileInfo whole(title());
    const QString extension = whole.suffix().isEmpty() ? QString() : '.' + whole.suffix();
    Q_EMIT partExtracted({.name = whole.completeBaseName() + "_part" + extension, .history = std::move(history)});
}

void Document::goToStep(std::size_t position) {
    if (position == history_.position() || position > history_.steps().size()) {
        return;
    }
    if (tasks_.isChanging()) {
        Q_EMIT notice(tr("Wait until the last change has been made, or cancel it."), Severity::Note);
        return;
    }
    const Snapshot before = snapshot();
    const bool idsHold = history_.sharesIds(position, history_.position());
    history_.goTo(position);
    announceChange(before, idsHold);
    Q_EMIT stateChanged();
}

void Document::announceChange(const Snapshot& before, bool idsHold) {
    if (idsHold) {
        analysis_.update();
        navigation_.followEdit([&] { Q_EMIT modelChanged(before); });
    } else {
        navigation_.restart();
        analysis_.restart();
        Q_EMIT modelReplaced();
    }
}

} // namespace graphloupe
