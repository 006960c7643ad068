#pragma once

#include <QFrame>

#include <cstdint>

namespace graphloupe {

/// One line of plain text that is cut to fit, and then shows in full as its tooltip.
class ElidedLabel : public QFrame {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t { Sentence, Name };

    explicit ElidedLabel(Kind kind = Kind::Sentence);

    void setText(const QString& text);
    QString text() const { return accessibleName(); }
    void setMuted() { setForegroundRole(QPalette::PlaceholderText); }
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Kind kind_;
};

} // namespace graphloupe
