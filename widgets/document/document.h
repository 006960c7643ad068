#pragma once

#include "core/edit/history.h"
#include "core/formats/save.h"
#include "widgets/document/analysis.h"
#include "widgets/document/navigation.h"
#include "widgets/document/storage.h"
#include "widgets/document/task_queue.h"

#include <QObject>

namespace graphloupe {

struct PassReport;

/// One open model with its history, and the parts that all of its views share. Views hear of every part through the
/// signals here. It lives on the GUI thread.
class Document : public QObject {
    Q_OBJECT

public:
    /// Runs in the background, on the model as it is when its turn comes.
    using MakeEdit = std::function<Edit(const Model&)>;
    using MakeEdits = std::function<std::vector<Edit>(const Model&)>;

    /// Has a say in every step that holds a pass.
    struct PassReviewer {
        /// What it gives runs in the background, and tells the inputs to verify with.
        std::function<std::function<RunSetup(const Model&)>()> inputs;
        /// The step is taken if and when `keep` is called.
        std::function<void(const History::Step&, const std::vector<PassReport>&, std::function<void()> keep)> review;
    };

    explicit Document(Model model, Origin origin = {}, QObject* parent = nullptr);

    /// Good until the next change. Background work holds a snapshot instead.
    const Model& model() const { return *history_.current(); }
    Snapshot snapshot() const { return history_.current(); }
    QString title() const { return storage_.origin().title(); }

    const Analysis& analysis() const { return analysis_; }
    Navigation& navigation() { return navigation_; }
    const Navigation& navigation() const { return navigation_; }
    Storage& storage() { return storage_; }
    const Storage& storage() const { return storage_; }
    TaskQueue& tasks() { return tasks_; }
    const TaskQueue& tasks() const { return tasks_; }

    /// Queues one undoable step, and selects the nodes that it adds. A refusal comes as a notice.
    void edit(MakeEdit make);
    void edit(std::string description, MakeEdits make);
    /// Queues edits that the user has kept once, so that their passes are not judged again.
    void repeat(std::string description, std::vector<Edit> edits);
    /// Without one, a pass is kept unless it breaks its promise.
    void setPassReviewer(PassReviewer reviewer) { reviewer_ = std::move(reviewer); }
    const History& history() const { return history_; }
    /// Undo and redo.
    void goToStep(std::size_t position);
    /// Reads `origin` in the background, and then drops this model and its history for that one.
    /// `replay` becomes its first step; should that be refused, this model stays.
    void reload(Origin origin, std::vector<Edit> replay = {});

Q_SIGNALS:
    /// An edit, undo or redo. Ids mean the same in `before` and in the new model.
    void modelChanged(const graphloupe::Snapshot& before);
    /// Another model has taken its place (a reload, another dump or entry), and all ids are void.
    void modelReplaced();
    /// An edit has cut out a part, which is to become a document of its own. This one is as it was.
    void partExtracted(const graphloupe::Origin& part);
    /// `typeOf` is up to date.
    void shapesChanged();
    /// So is `problems`.
    void analysisFinished();
    /// The title, the path, `isModified` or the activity.
    void stateChanged();
    /// `error` is empty on success.
    void saveFinished(const QString& error, const std::vector<graphloupe::UnusedDataFile>& unused);
    void taskFinished(const QString& message, graphloupe::Severity severity);
    void shownGraphChanged(graphloupe::GraphId graph);
    void selectionChanged();
    void nodeRevealed(graphloupe::NodeId node);
    void valueRevealed(graphloupe::ValueId value);
    /// For the user, in passing: a refused edit, a finished save. Anyone may emit it.
    void notice(const QString& message, graphloupe::Severity severity);

private:
    void adopt(Model model, Origin origin, std::optional<History::Step> replayed = {});
    void keepStep(History::Step step);
    void submitForReview(const History::Step& step, const std::vector<PassReport>& reports);
    void takeStep(History::Step step);
    void handOverPart(History::Step step);
    void announceChange(const Snapshot& before, bool idsHold);

    PassReviewer reviewer_;
    History history_{nullptr};
    Analysis analysis_{*this};
    Navigation navigation_{*this};
    Storage storage_{*this};
    TaskQueue tasks_{*this};
};

} // namespace graphloupe
