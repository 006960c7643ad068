#include "widgets/document/document.h"

#include "core/analysis/check.h"
#include "core/formats/save.h"
#include "core/platform/source_file.h"
#include "core/run/blocking_run.h"
#include "widgets/common/job.h"
#include "widgets/common/plain_text.h"

#include <deque>

namespace graphloupe {
namespace {

struct Place {
    GraphId graph;
    Selection selection;

    bool operator==(const Place&) const = default;
};

Selection existing(const Model& model, Selection selection) {
    std::erase_if(selection.nodes, [&](NodeId node) { return !model.contains(node); });
    std::erase_if(selection.values, [&](ValueId value) { return !model.contains(value); });
    return selection;
}

std::vector<NodeId> addedNodes(const Model& before, const Model& after, GraphId graph) {
    std::vector<NodeId> added;
    for (NodeId node{before.nodeLimit()}; node.index < after.nodeLimit(); ++node.index) {
        if (after.contains(node) && after[node].graph == graph) {
            added.push_back(node);
        }
    }
    return added;
}

bool mentions(const std::vector<Edit>& edits, std::string_view json) {
    return std::ranges::any_of(edits, [&](const Edit& edit) { return edit.json->find(json) != std::string::npos; });
}

/// ONNX's version converter gives back a new model, in which ids mean other things.
bool renumbers(const History::Step& step) {
    return mentions(step.edits, R"("convert-opset")");
}

std::vector<Datum> evaluate(const Snapshot& model, Progress& progress) {
    return runModel(model, {}, progress);
}

} // namespace

struct Document::State {
    /// Edits, saves and reloads take turns, so that each sees what the one before it left.
    struct Task {
        QString name;
        std::function<void()> start;
        bool changesModel = false;
    };

    State(Document& owner, Model model, Origin source) : self(owner), history(nullptr) {
        adopt(std::move(model), std::move(source));
    }

    const Model& model() const { return *history.current(); }

    void adopt(Model fresh, Origin source, std::optional<History::Step> replayed = {}) {
        origin = std::move(source);
        if (!origin.bytes && origin.path.empty()) {
            origin.path = fresh.path;
        }
        history = History(std::make_shared<const Model>(std::move(fresh)));
        const bool recovered = !std::exchange(origin.copy, {}).empty();
        saved = recovered ? nullptr : history.current();
        format = model().format;
        fileOnDisk = recovered ? nullptr : model().file;
        if (replayed) {
            history.push(std::move(*replayed));
        }
        startAfresh();
    }

    void startAfresh() {
        shapes.reset();
        problems = model().diagnostics;
        place = {model().entry, {}};
        back.clear();
        forward.clear();
        analyse();
    }

    void analyse() {
        analysed = false;
        analysis.start([snapshot = history.current()](Progress& progress) { return inferShapes(*snapshot, progress); },
                       [this](InferredShapes inferred) {
                           shapes = std::make_shared<const InferredShapes>(std::move(inferred));
                           check();
                           Q_EMIT self.shapesChanged();
                       },
                       [this](const QString& message) {
                           // The types of the model before the edit must not stay.
                           shapes = std::make_shared<const InferredShapes>();
                           Q_EMIT self.shapesChanged();
                           analysisFailed(message);
                       });
    }

    void check() {
        analysis.start([snapshot = history.current(),
                        inferred = shapes](Progress& progress) { return checkModel(*snapshot, *inferred, progress); },
                       [this](std::vector<Diagnostic> found) { finishAnalysis(std::move(found)); },
                       [this](const QString& message) { analysisFailed(message); });
    }

    void analysisFailed(const QString& message) {
        std::vector<Diagnostic> found = model().diagnostics;
        found.push_back({Severity::Warning, "the model could not be checked: " + message.toStdString()});
        finishAnalysis(std::move(found));
    }

    void finishAnalysis(std::vector<Diagnostic> found) {
        problems = std::move(found);
        analysed = true;
        Q_EMIT self.analysisFinished();
    }

    void enqueue(QString name, std::function<void()> start, bool changesModel = false) {
        tasks.push_back({std::move(name), std::move(start), changesModel});
        if (tasks.size() == 1) {
            tasks.front().start();
        }
        Q_EMIT self.stateChanged();
    }

    void finishTask() {
        tasks.pop_front();
        if (!tasks.empty()) {
            tasks.front().start();
        }
        Q_EMIT self.stateChanged();
    }

    /// What waits behind a task that replaces the model was meant for the old one's ids.
    void dropWaitingChanges() {
        const auto dropped = std::ranges::remove_if(tasks.begin() + 1, tasks.end(), &Task::changesModel);
        if (!dropped.empty()) {
            tasks.erase(dropped.begin(), dropped.end());
            Q_EMIT self.notice(tr("The model was replaced meanwhile, so your last change was not made."),
                               Severity::Warning);
        }
    }

    Job::Failed refusal(const QString& prefix) {
        return [this, prefix](const QString& message) {
            finishTask();
            Q_EMIT self.notice(prefix + message, Severity::Error);
        };
    }

    void startEdit(const std::string& description, const MakeEdits& make) {
        task.start(
            [description, make, snapshot = history.current()](Progress& progress) {
                History::Step step{description, make(*snapshot)};
                if (step.description.empty() && !step.edits.empty()) {
                    step.description = step.edits.front().description;
                }
                step.result =
                    std::make_shared<const Model>(applyEdits(*snapshot, step.edits, {{}, evaluate}, progress));
                return step;
            },
            [this](History::Step step) {
                const Snapshot before = history.current();
                const bool idsHold = !renumbers(step);
                history.push(std::move(step));
                changed(before, idsHold);
                if (std::vector<NodeId> added = addedNodes(*before, model(), place.graph); idsHold && !added.empty()) {
                    self.select({std::move(added), {}});
                }
                if (!idsHold) {
                    dropWaitingChanges();
                }
                finishTask();
            },
            refusal(tr("Nothing was changed: ")));
    }

    Job::Failed saveFailure() {
        return [this](const QString& message) {
            finishTask();
            Q_EMIT self.saveFinished(message);
        };
    }

    void startSave(const std::filesystem::path& path, Format target, const MayLose& mayLose) {
        task.start([target, snapshot = history.current()](Progress&) { return lossesOnSave(*snapshot, target); },
                   [this, path, target, mayLose](const std::vector<std::string>& losses) {
                       losses.empty() || mayLose(losses) ? write(path, target) : finishTask();
                   },
                   saveFailure());
    }

    void write(const std::filesystem::path& path, Format target) {
        task.start(
            [path, target, snapshot = history.current()](Progress& progress) {
                saveModel(*snapshot, path, target, progress);
                return SourceFile::open(path);
            },
            [this, target, path, snapshot = history.current()](std::shared_ptr<const SourceFile> file) {
                origin = {.path = path, .options = {.entry = origin.options.entry}};
                saved = snapshot;
                format = target;
                fileOnDisk = std::move(file);
                finishTask();
                Q_EMIT self.notice(tr("Saved %1").arg(toQString(path)), Severity::Note);
                Q_EMIT self.saveFinished({});
            },
            saveFailure());
    }

    void changed(const Snapshot& before, bool idsHold) {
        if (!idsHold) {
            startAfresh();
            Q_EMIT self.modelReplaced();
            return;
        }
        const Place old = place;
        place = {model().contains(old.graph) ? old.graph : model().entry, existing(model(), old.selection)};
        analyse();
        Q_EMIT self.modelChanged(before);
        if (place.graph != old.graph) {
            Q_EMIT self.shownGraphChanged(place.graph);
        }
        if (place.selection != old.selection) {
            Q_EMIT self.selectionChanged();
        }
    }

    void remember() {
        if (back.empty() || back.back() != place) {
            back.push_back(place);
        }
        forward.clear();
        Q_EMIT self.stateChanged();
    }

    void travel(std::vector<Place>& from, std::vector<Place>& to) {
        if (from.empty()) {
            return;
        }
        const Place target = std::move(from.back());
        from.pop_back();
        to.push_back(place);
        self.showGraph(target.graph);
        self.select(target.selection);
        if (!place.selection.nodes.empty()) {
            self.reveal(place.selection.nodes.front());
        } else if (!place.selection.values.empty() && model()[place.selection.values.front()].graph == place.graph) {
            self.reveal(place.selection.values.front());
        }
        Q_EMIT self.stateChanged();
    }

    Document& self;
    History history;
    Origin origin;
    Snapshot saved;
    Format format = Format::Onnx;
    std::shared_ptr<const SourceFile> fileOnDisk;

    std::shared_ptr<const InferredShapes> shapes;
    std::vector<Diagnostic> problems;
    bool analysed = false;
    Job analysis;

    std::deque<Task> tasks;
    Job task;

    Place place;
    std::vector<Place> back;
    std::vector<Place> forward;
};

Document::Document(Model model, Origin origin, QObject* parent)
    : QObject(parent), state_(std::make_unique<State>(*this, std::move(model), std::move(origin))) {}

Document::~Document() = default;

const Model& Document::model() const {
    return state_->model();
}

Snapshot Document::snapshot() const {
    return state_->history.current();
}

const Origin& Document::origin() const {
    return state_->origin;
}

QString Document::title() const {
    return state_->origin.title();
}

const std::filesystem::path& Document::path() const {
    return state_->origin.path;
}

void Document::reload(Origin origin, std::vector<Edit> replay) {
    using Reloaded = std::pair<Model, std::optional<History::Step>>;
    const QString refused = replay.empty() ? QString() : tr("Nothing was changed: ");
    const auto read = [origin, replay = std::move(replay)](Progress& progress) {
        Reloaded reloaded{origin.read(progress), {}};
        if (!replay.empty()) {
            reloaded.second = History::Step{
                "The edits from before the reload", replay,
                std::make_shared<const Model>(applyEdits(reloaded.first, replay, {{}, evaluate}, progress))};
        }
        return reloaded;
    };
    const auto adopt = [this, origin = std::move(origin)](Reloaded reloaded) {
        state_->adopt(std::move(reloaded.first), origin, std::move(reloaded.second));
        Q_EMIT modelReplaced();
        state_->dropWaitingChanges();
        state_->finishTask();
    };
    state_->enqueue(tr("Opening"), [=, this] { state_->task.start(read, adopt, state_->refusal(refused)); }, true);
}

const Type& Document::typeOf(ValueId value) const {
    static const Type unknown;
    if (!model().contains(value)) {
        return unknown;
    }
    const bool inferred = state_->shapes && state_->shapes->typeOf(value).isKnown();
    return inferred ? state_->shapes->typeOf(value) : model()[value].type;
}

std::shared_ptr<const InferredShapes> Document::shapes() const {
    return state_->shapes;
}

const std::vector<Diagnostic>& Document::problems() const {
    return state_->problems;
}

bool Document::isAnalysed() const {
    return state_->analysed;
}

void Document::edit(MakeEdit make) {
    edit({}, [make = std::move(make)](const Model& model) { return std::vector{make(model)}; });
}

void Document::edit(std::string description, MakeEdits make) {
    state_->enqueue(
        tr("Editing"),
        [this, description = std::move(description), make = std::move(make)] { state_->startEdit(description, make); },
        true);
}

const History& Document::history() const {
    return state_->history;
}

void Document::goToStep(std::size_t position) {
    if (position == history().position() || position > history().steps().size()) {
        return;
    }
    if (isChanging()) {
        Q_EMIT notice(tr("Wait until the last change has been made, or cancel it."), Severity::Note);
        return;
    }
    const Snapshot before = snapshot();
    const auto [first, last] = std::minmax({position, history().position()});
    state_->history.goTo(position);
    state_->changed(before, std::ranges::none_of(std::span(history().steps()).subspan(first, last - first), renumbers));
    Q_EMIT stateChanged();
}

const Snapshot& Document::saved() const {
    return state_->saved;
}

bool Document::isModified() const {
    return state_->saved != state_->history.current();
}

std::optional<std::vector<Edit>> Document::editsSinceSave() const {
    const History& history = state_->history;
    std::optional<std::vector<Edit>> edits;
    if (saved() == history.original()) {
        edits.emplace();
    }
    for (const History::Step& step : std::span(history.steps()).first(history.position())) {
        if (edits) {
            edits->insert(edits->end(), step.edits.begin(), step.edits.end());
        } else if (step.result == saved()) {
            edits.emplace();
        }
    }
    // Reading a saved file numbers its elements afresh.
    const bool idsAreVoid = edits && saved() != history.original() && mentions(*edits, R"({"id":)");
    return idsAreVoid ? std::nullopt : edits;
}

bool Document::isChanging() const {
    return std::ranges::any_of(state_->tasks, &State::Task::changesModel);
}

Format Document::saveFormat() const {
    return state_->format;
}

void Document::save(std::filesystem::path path, Format format, MayLose mayLose) {
    state_->enqueue(tr("Saving"), [this, path = std::move(path), format, mayLose = std::move(mayLose)] {
        state_->startSave(path, format, mayLose);
    });
}

bool Document::hasChangedOnDisk() const {
    return state_->fileOnDisk && !state_->fileOnDisk->isCurrent();
}

void Document::runTask(QString name, std::function<Outcome(const Snapshot&, Progress&)> work) {
    state_->enqueue(std::move(name), [this, work = std::move(work)] {
        state_->task.start([work, model = snapshot()](Progress& progress) { return work(model, progress); },
                           [this](const Outcome& outcome) {
                               state_->finishTask();
                               Q_EMIT taskFinished(outcome.message, outcome.severity);
                           },
                           state_->refusal({}));
    });
}

Document::Activity Document::activity() const {
    return state_->tasks.empty() ? Activity{} : Activity{state_->tasks.front().name, state_->task.fraction()};
}

void Document::cancelActivity() {
    state_->task.cancel();
    state_->tasks.clear();
    Q_EMIT stateChanged();
}

GraphId Document::shownGraph() const {
    return state_->place.graph;
}

void Document::showGraph(GraphId graph) {
    if (graph != shownGraph() && model().contains(graph)) {
        state_->place.graph = graph;
        Q_EMIT shownGraphChanged(graph);
    }
}

const Selection& Document::selection() const {
    return state_->place.selection;
}

void Document::select(Selection selection) {
    selection = existing(model(), std::move(selection));
    if (selection != state_->place.selection) {
        state_->place.selection = std::move(selection);
        Q_EMIT selectionChanged();
    }
}

void Document::reveal(NodeId node) {
    if (model().contains(node)) {
        showGraph(model()[node].graph);
        Q_EMIT nodeRevealed(node);
    }
}

void Document::reveal(ValueId value) {
    if (model().contains(value)) {
        showGraph(model()[value].graph);
        Q_EMIT valueRevealed(value);
    }
}

void Document::goTo(NodeId node) {
    if (selection().node() != node) {
        state_->remember();
    }
    reveal(node);
    select(Selection::of(node));
}

void Document::goTo(ValueId value) {
    if (selection().value() != value) {
        state_->remember();
    }
    reveal(value);
    select(Selection::of(value));
}

void Document::goTo(GraphId graph) {
    if (graph != shownGraph()) {
        state_->remember();
        select({});
        showGraph(graph);
    }
}

bool Document::canGoBack() const {
    return !state_->back.empty();
}

bool Document::canGoForward() const {
    return !state_->forward.empty();
}

void Document::goBack() {
    state_->travel(state_->back, state_->forward);
}

void Document::goForward() {
    state_->travel(state_->forward, state_->back);
}

} // namespace graphloupe
