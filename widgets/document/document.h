#pragma once

#include "core/ir/model.h"
#include "widgets/document/selection.h"

#include <QObject>

namespace graphloupe {

/// One open model, and what all of its views share. It lives on the GUI thread.
class Document : public QObject {
    Q_OBJECT

public:
    /// `title` names a model that has no path.
    explicit Document(Model model, QString title = {}, QObject* parent = nullptr);
    ~Document() override;

    /// Good until the next change. Background work holds a snapshot instead.
    const Model& model() const;
    Snapshot snapshot() const;
    QString title() const;
    /// Where Save writes. Empty for a paste or the example.
    const std::filesystem::path& path() const;
    bool isModified() const;

    /// As inferred, or as declared until the analysis has finished.
    const Type& typeOf(ValueId value) const;
    /// The reader's diagnostics and, once the analysis has finished, its findings.
    const std::vector<Diagnostic>& problems() const;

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

Q_SIGNALS:
    /// An edit, undo or redo. Ids mean the same in `before` and in the new model.
    void modelChanged(const graphloupe::Snapshot& before);
    /// Another model has taken its place (a reload, another dump or entry), and all ids are void.
    void modelReplaced();
    /// `typeOf` and `problems` are up to date.
    void analysisFinished();
    /// The title, the path or `isModified`.
    void stateChanged();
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
