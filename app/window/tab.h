#pragma once

#include "widgets/common/job.h"
#include "widgets/document/origin.h"

#include <QFrame>

class QBoxLayout;

namespace graphloupe {

class DocumentView;

/// What one tab holds: the progress of opening a model, then its view or the reason why there is none.
class Tab : public QFrame {
    Q_OBJECT

public:
    explicit Tab(Origin origin, QWidget* parent = nullptr);

    /// Null until it is open.
    DocumentView* view() const { return view_; }
    const Origin& origin() const;
    /// Empty unless it could not be opened.
    const QString& error() const { return error_; }

Q_SIGNALS:
    void opened(graphloupe::DocumentView* view);
    void failed();
    void closeRequested();

private:
    void load();
    void showProgress();
    void showFailure();
    QBoxLayout* showCard(const QString& heading);

    Origin origin_;
    Job job_;
    DocumentView* view_ = nullptr;
    QString error_;
};

} // namespace graphloupe
