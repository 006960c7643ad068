#pragma once

#include "core/ir/diagnostic.h"

#include <QFrame>

#include <functional>

class QHBoxLayout;

namespace graphloupe {

/// A message across the top of a view that stays until it is dismissed. Hidden until it has one.
class Banner : public QFrame {
    Q_OBJECT

public:
    explicit Banner(QWidget* parent = nullptr);

    void showMessage(const QString& text, Severity severity);
    /// For the message being shown. A click dismisses that too.
    void addButton(const QString& text, std::function<void()> run);
    QString text() const { return isHidden() ? QString() : text_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QHBoxLayout* row_;
    QString text_;
    Severity severity_ = Severity::Note;
};

} // namespace graphloupe
