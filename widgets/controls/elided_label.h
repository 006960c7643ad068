#pragma once

#include <QFrame>

namespace graphloupe {

/// One line of plain text that is cut to fit, and then shows in full as its tooltip.
class ElidedLabel : public QFrame {
    Q_OBJECT

public:
    explicit ElidedLabel(Qt::TextElideMode mode = Qt::ElideRight);

    void setText(const QString& text);
    QString text() const { return accessibleName(); }
    void setMuted() { setForegroundRole(QPalette::PlaceholderText); }
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode mode_;
};

} // namespace graphloupe
