#pragma once

#include "core/edit/history.h"
#include "widgets/document/origin.h"
#include "widgets/document/selection.h"

#include <QObject>

namespace graphloupe {

struct InferredShapes;

/// One open model, and what all of its views share. It lives on the GUI thread.
class Document : public QObject {
    Q_OBJECT

public:
    /// Runs in the background, on the model as it is when its turn comes.
    using MakeEdit = std::function<Edit(const Model&)>;
    using MakeEdits = std::function<std::vector<Edit>(const Model&)>;

    /// Long work on the document as a whole. `name` is empty when there is none.
    struct Activity {
        QString name;
        /// Negative where unknown.
        double fraction = -1;
    };

    struct Outcome {
        QString message;
        Severity severity = Severity::Note;
    };

    explicit Document(Model model, Origin origin = {}, QObject* parent = nullptr);
    ~Document() override;

    /// Good until the next change. Background work holds a snapshot instead.
    const Model& model() const;
    Snapshot snapshot() const;
    /// After a save, the file that was saved.
    const Origin& origin() const;
    QString title() const;
    /// Where Save writes. Empty for a paste or the example.
    const std::filesystem::path& path() const;
    /// Reads `origin` in the background, and then drops this model and its history for that one.
    /// `replay` becomes its first step; should that be refused, this model stays.
    void reload(Origin origin, std::vector<Edit> replay = {});

    /// As inferred, or as declared until the analysis has got that far.
    const Type& typeOf(ValueId value) const;
    /// Null until first inferred. Just after an edit they are those of the model before it.
    std::shared_ptr<const InferredShapes> shapes() const;
    /// The reader's diagnostics and, once the analysis has finished, its findings.
    const std::vector<Diagnostic>& problems() const;
    bool isAnalysed() const;

    /// Queues one undoable step, and selects the nodes that it adds. A refusal comes as a notice.
    void edit(MakeEdit make);
    void edit(std::string description, MakeEdits make);
    const History& history() const;
    /// Undo and redo.
    void goToStep(std::size_t position);

    /// The state that origin() holds. Null for a model that was recovered whole.
    const Snapshot& saved() const;
    bool isModified() const;
    /// Nothing where no edits lead from the file to the model: undoing has gone back past the save, or an edit names
    /// an element by an id that the file does not keep.
    std::optional<std::vector<Edit>> editsSinceSave() const;
    /// Whether an edit or a reload is under way.
    bool isChanging() const;
    Format saveFormat() const;
    /// Gets what the format cannot hold, and says whether to save all the same.
    using MayLose = std::function<bool(const std::vector<std::string>& losses)>;
    /// In the background, after the edits that are queued.
    void save(std::filesystem::path path, Format format, MayLose mayLose);
    /// Whether path() now holds something that was neither read nor written here.
    bool hasChangedOnDisk() const;

    /// Queues background work that only reads the model, such as an export.
    void runTask(QString name, std::function<Outcome(const Snapshot&, Progress&)> work);
    Activity activity() const;
    void cancelActivity();

    GraphId shownGraph() const;
    void showGraph(GraphId graph);

    /// Names only elements that exist.
    const Selection& selection() const;
    void select(Selection selection);

    /// Shows the element's graph and asks the views to bring it into sight. The selection stays as it is.
    void reveal(NodeId node);
    void reveal(ValueId value);
    /// Selects and reveals, as a step that Back returns from.
    void goTo(NodeId node);
    void goTo(ValueId value);
    /// Shows the graph, likewise.
    void goTo(GraphId graph);
    bool canGoBack() const;
    bool canGoForward() const;
    void goBack();
    void goForward();

Q_SIGNALS:
    /// An edit, undo or redo. Ids mean the same in `before` and in the new model.
    void modelChanged(const graphloupe::Snapshot& before);
    /// Another model has taken its place (a reload, another dump or entry), and all ids are void.
    void modelReplaced();
    /// `typeOf` is up to date.
    void shapesChanged();
    /// So is `problems`.
    void analysisFinished();
    /// The title, the path, `isModified` or the activity.
    void stateChanged();
    /// `error` is empty on success.
    void saveFinished(const QString& error);
    void taskFinished(const QString& message, graphloupe::Severity severity);
    void shownGraphChanged(graphloupe::GraphId graph);
    void selectionChanged();
    void nodeRevealed(graphloupe::NodeId node);
    void valueRevealed(graphloupe::ValueId value);
    /// For the user, in passing: a refused edit, a finished save. Anyone may emit it.
    void notice(const QString& message, graphloupe::Severity severity);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace graphloupe
