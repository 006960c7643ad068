#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

/// The program's look. Widgets that paint ask for colours at paint time, and repaint on `QEvent::PaletteChange` or
/// `Notifier::changed`.
namespace graphloupe::theme {

enum class Mode : std::uint8_t { System, Light, Dark };

enum class Color : std::uint8_t {
    Window, ///< Toolbars, tab strips, the status bar.
    Panel,  ///< Lists, tables, forms.
    Canvas, ///< Behind the graph.
    Field,  ///< Inputs and buttons.
    Border,
    Text,
    MutedText,
    Hover,
    Selection, ///< A wash under ordinary text.
    Accent,
    OnAccent,
    Error,
    Warning,
    Success,
};

/// Sets the style, palette and fonts of the whole application.
void apply(Mode mode);
Mode mode();
bool isDark();

QColor color(Color role);
/// `resources/icons/NAME.svg`, painted in `tint` of whichever theme is on. Icons are black on a 20×20 grid, with
/// round strokes 1.5 wide.
QIcon icon(const QString& name, Color tint = Color::Text);
/// For names, numbers and source text.
QFont monospaceFont();

/// Looks that the style sheet gives a widget.
enum class Look : std::uint8_t {
    Title,   ///< A label: the name of what a panel shows.
    Heading, ///< A label above a section.
    Muted,   ///< A label: hints and secondary facts. A QTabBar: none of its pages is on show.
    Error,   ///< A label.
    Primary, ///< A push button: the one thing to do next.
    Bar,     ///< A QFrame: a strip of controls with a line below.
    Card,    ///< A QFrame with a rounded border.
    Panel,   ///< A QFrame in the colour of lists.
    Refused, ///< A QLineEdit whose text could not be used.
    Plain,   ///< None of these.
};
void setLook(QWidget* widget, Look look);

class Notifier : public QObject {
    Q_OBJECT

Q_SIGNALS:
    void changed();
};
Notifier* notifier();

} // namespace graphloupe::theme
