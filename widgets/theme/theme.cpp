#include "widgets/theme/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QProxyStyle>
#include <QStyle>
#include <QStyleHints>
#include <QSvgRenderer>
#include <QWidget>

#include <array>

// The macro only works outside namespaces.
static void loadResources() {
    Q_INIT_RESOURCE(resources);
}

namespace graphloupe::theme {
namespace {

struct Swatch {
    const char* name;
    QRgb light;
    QRgb dark;
};

// In the order of Color. Text on any of the surfaces has a contrast of at least 4.5.
constexpr std::array<Swatch, 14> swatches{{
    {"Window", 0xf2f3f6, 0x17191e},
    {"Panel", 0xffffff, 0x1e2127},
    {"Canvas", 0xf9fafb, 0x131519},
    {"Field", 0xffffff, 0x262a32},
    {"Border", 0xdcdfe5, 0x343944},
    {"Text", 0x1d222b, 0xe3e6ec},
    {"MutedText", 0x626b7a, 0x99a1b0},
    {"Hover", 0xe9ecf1, 0x2d323c},
    {"Selection", 0xdde7fc, 0x283a5e},
    {"Accent", 0x2f5fd0, 0x6f9bf7},
    {"OnAccent", 0xffffff, 0x0e1422},
    {"Error", 0xc4321f, 0xff8272},
    {"Warning", 0x9a6200, 0xe9b44c},
    {"Success", 0x0b7a5c, 0x4cc9a0},
}};

Mode currentMode = Mode::System;
bool dark = false;

QColor disabledColor() {
    return dark ? QColor(0x5f6675) : QColor(0xa6adb9);
}

class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString name, Color tint) : name_(std::move(name)), tint_(tint) {}

    QIconEngine* clone() const override { return new TintedIcon(name_, tint_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, scaledPixmap(rect.size(), mode, state, painter->device()->devicePixelRatio()));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        return scaledPixmap(size, mode, state, 1);
    }

    QPixmap scaledPixmap(const QSize& size, QIcon::Mode mode, QIcon::State, qreal scale) override {
        const QColor ink = mode == QIcon::Disabled ? disabledColor() : color(tint_);
        const QString key = QStringLiteral("icon %1 %2 %3 %4").arg(name_, ink.name()).arg(size.width()).arg(scale);
        QPixmap picture;
        if (size.isEmpty() || QPixmapCache::find(key, &picture)) {
            return picture;
        }
        picture = QPixmap(size * scale);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        QSvgRenderer(QStringLiteral(":/icons/%1.svg").arg(name_)).render(&painter);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(picture.rect(), ink);
        painter.end();
        picture.setDevicePixelRatio(scale);
        QPixmapCache::insert(key, picture);
        return picture;
    }

private:
    QString name_;
    Color tint_;
};

/// Qt's own arrows for its file dialog are black in either theme.
class ThemedStyle : public QProxyStyle {
public:
    ThemedStyle() : QProxyStyle(QStringLiteral("Fusion")) {}

    QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override {
        switch (which) {
        case SP_ArrowBack: return icon("back");
        case SP_ArrowForward: return icon("forward");
        case SP_FileDialogToParent: return icon("up");
        default: return QProxyStyle::standardIcon(which, option, widget);
        }
    }
};

QPalette palette() {
    QPalette result(color(Color::Field), color(Color::Window));
    for (const auto& [role, ours] :
         std::initializer_list<std::pair<QPalette::ColorRole, Color>>{{QPalette::WindowText, Color::Text},
                                                                      {QPalette::Text, Color::Text},
                                                                      {QPalette::ButtonText, Color::Text},
                                                                      {QPalette::Base, Color::Panel},
                                                                      {QPalette::AlternateBase, Color::Canvas},
                                                                      {QPalette::PlaceholderText, Color::MutedText},
                                                                      {QPalette::Highlight, Color::Accent},
                                                                      {QPalette::HighlightedText, Color::OnAccent},
                                                                      {QPalette::Accent, Color::Accent},
                                                                      {QPalette::Link, Color::Accent},
                                                                      {QPalette::LinkVisited, Color::Accent},
                                                                      {QPalette::Mid, Color::Border},
                                                                      {QPalette::ToolTipBase, Color::Field},
                                                                      {QPalette::ToolTipText, Color::Text}}) {
        result.setColor(role, color(ours));
    }
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        result.setColor(QPalette::Disabled, role, disabledColor());
    }
    return result;
}

QString styleSheet() {
    QFile file(":/theme/style.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    sheet.replace("@Disabled", disabledColor().name());
    sheet.replace("@AccentHover", color(Color::Accent).lighter(112).name());
    for (const Swatch& swatch : swatches) {
        sheet.replace('@' + QLatin1StringView(swatch.name), QColor(dark ? swatch.dark : swatch.light).name());
    }
    return sheet;
}

void restyle() {
    const bool systemIsDark = QGuiApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    const bool wantsDark = currentMode == Mode::Dark || (currentMode == Mode::System && systemIsDark);
    if (wantsDark == dark && !qApp->styleSheet().isEmpty()) {
        return;
    }
    dark = wantsDark;
    QApplication::setPalette(palette());
    qApp->setStyleSheet(styleSheet());
    Q_EMIT notifier()->changed();
}

void setUp() {
    // Qt hands even the fill of a small box to other threads, which takes twice as long as doing it.
    qputenv("QT_NO_GUI_THREADPOOL", "1");
    loadResources();
    QApplication::setStyle(new ThemedStyle);
    // DejaVu is what fontconfig gives where no desktop has chosen a font, and it is too wide for narrow panels.
    if (QApplication::font().family().startsWith("DejaVu") || QApplication::font().family() == "Sans Serif") {
        QFont font(QStringList{"Ubuntu", "Noto Sans", "DejaVu Sans"}, 10);
        font.setHintingPreference(QFont::PreferVerticalHinting);
        QApplication::setFont(font);
    }
    QObject::connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, notifier(), restyle);
}

} // namespace

void apply(Mode mode) {
    if (qApp->styleSheet().isEmpty()) {
        setUp();
    }
    currentMode = mode;
    restyle();
}

Mode mode() {
    return currentMode;
}

bool isDark() {
    return dark;
}

QColor color(Color role) {
    const Swatch& swatch = swatches[static_cast<std::size_t>(role)];
    return {dark ? swatch.dark : swatch.light};
}

QIcon icon(const QString& name, Color tint) {
    loadResources();
    return QIcon(new TintedIcon(name, tint));
}

QFont monospaceFont() {
    QFont font(QStringList{"Source Code Pro", QFontDatabase::systemFont(QFontDatabase::FixedFont).family()});
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QGuiApplication::font().pointSizeF() - 1);
    return font;
}

void setLook(QWidget* widget, Look look) {
    constexpr std::array names{"title", "heading", "muted", "error", "primary", "bar", "card", "panel", "refused", ""};
    widget->setProperty("look", names[static_cast<std::size_t>(look)]);
    if (widget->testAttribute(Qt::WA_WState_Polished)) {
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
    }
}

Notifier* notifier() {
    static Notifier instance;
    return &instance;
}

} // namespace graphloupe::theme
