#pragma once

#include "core/ir/diagnostic.h"
#include "widgets/controls/row.h"
#include "widgets/theme/theme.h"

#include <QAbstractButton>

#include <functional>
#include <optional>

class QBoxLayout;
class QLabel;
class QLineEdit;
class QProgressBar;
class QToolButton;

/// Small pieces that the panels share.
namespace graphloupe {

/// Of the strips above panels and above the canvas, so that their lines meet.
constexpr int barHeight = 34;

/// A plain label that wraps, and never makes its panel wider.
QLabel* paragraph(const QString& text, std::optional<theme::Look> look = std::nullopt);
QLineEdit* searchField(const QString& placeholder);
QToolButton* iconButton(const QString& icon, const QString& name);
/// Without margins or spacing.
QBoxLayout* tightColumn(QWidget* owner);
/// A column of that width in the middle of `owner`.
QBoxLayout* centeredColumn(QWidget* owner, int width);
/// While in sight, it shows what `fraction` says: from 0 to 1, or negative where unknown.
QProgressBar* progressBar(std::function<double()> fraction);
/// Deletes all that the layout holds, once control has left it.
void clearLayout(QLayout* layout);
/// Applies the text in the field that has the keyboard, as leaving it would. Shortcuts and toolbars take no focus.
void finishTyping();
/// For a combo box or spin box on a page that scrolls: the wheel then moves the page, and leaves the value alone.
void ignoreWheel(QWidget* control);

QIcon severityIcon(Severity severity);
/// `1 node`, `7,607 nodes`.
QString counted(std::size_t count, const QString& singular);

/// A row that leads somewhere.
class LinkButton : public QAbstractButton {
public:
    explicit LinkButton(Row row, QWidget* parent = nullptr);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    Row row_;
};

} // namespace graphloupe
