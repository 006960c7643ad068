#pragma once

#include "widgets/document/selection.h"
#include "widgets/inspector/form.h"

#include <QScrollArea>
#include <QTimer>

namespace graphloupe {

class Document;
class Refresher;

/// Shows and edits what is selected, or the model itself when nothing is.
class Inspector : public QScrollArea {
    Q_OBJECT

public:
    /// What the document does not know.
    struct Sources {
        /// Empty where the node has not run.
        std::function<QString(NodeId)> kernelOf;
        /// Empty unless the selection is a whole group.
        std::function<QString()> selectedGroup;
        Form::FillMenu selectionMenu;
    };

    Inspector(Document& document, Sources sources, QWidget* parent = nullptr);

    /// For when `kernelOf` has a new answer.
    void refreshKernel();
    /// Puts off the next page for a moment. Building one takes longer than most steps of a run, which should show
    /// first.
    void waitForLull();

protected:
    void focusInEvent(QFocusEvent* event) override;

private:
    void rebuild();
    void dropTyping();
    Form* buildForm();

    Document& document_;
    Sources sources_;
    Refresher* refresher_;
    QTimer lull_;
    Form* form_ = nullptr;
    Selection shown_;
    QString kernel_;
    std::size_t rowLimit_ = 0;
};

} // namespace graphloupe
