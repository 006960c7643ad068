#pragma once

#include "widgets/common/job.h"
#include "widgets/document/origin.h"

#include <QFrame>

class QBoxLayout;

namespace graphloupe {

class DocumentView;
class WeightBrowser;
struct WeightFile;

/// What one tab holds: the progress of opening a file, then its view or the reason why there is none.
class Tab : public QFrame {
    Q_OBJECT

public:
    explicit Tab(Origin origin, QWidget* parent = nullptr);

    /// Null until a model is open.
    DocumentView* view() const { return view_; }
    /// Null unless a file of weights alone is open.
    WeightBrowser* weights() const { return weights_; }
    /// Reads the file afresh. Not for a tab with a view, which reloads by itself.
    void load();
    const Origin& origin() const;
    /// Empty unless it could not be opened.
    const QString& error() const { return error_; }

    /// For the status bar, once the tab is on show.
    QString waitingMessage;

Q_SIGNALS:
    void opened(graphloupe::DocumentView* view);
    void weightsOpened();
    void failed();
    void closeRequested();

private:
    void showModel(Model model);
    void showWeights(WeightFile file);
    void showProgress();
    void showFailure();
    QBoxLayout* showCard(const QString& heading);

    Origin origin_;
    Job job_;
    DocumentView* view_ = nullptr;
    WeightBrowser* weights_ = nullptr;
    QString error_;
};

} // namespace graphloupe
