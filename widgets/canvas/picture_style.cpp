#include "widgets/canvas/picture_style.h"

#include <QFontMetricsF>
#include <QPalette>

#include <algorithm>

namespace graphloupe {
namespace {

QFont makeFont(TextStyle style) {
    QFont font(QStringList{"Ubuntu", "Noto Sans", "DejaVu Sans"});
    font.setPixelSize(static_cast<int>(textSize(style)));
    font.setWeight(style == TextStyle::Title ? QFont::Medium : QFont::Normal);
    // A text is then as wide as its characters together, at every zoom.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setKerning(false);
    font.setStyleStrategy(QFont::StyleStrategy(QFont::PreferNoShaping | QFont::NoSubpixelAntialias));
    return font;
}

TextMetrics::Advances measure(TextStyle style) {
    const QFontMetricsF metrics(pictureFont(style));
    TextMetrics::Advances advances = TextMetrics::uniform(1);
    for (std::size_t code = 0; code < advances.size(); ++code) {
        if (const QChar c(static_cast<char16_t>(code)); c.isPrint()) {
            advances[code] = static_cast<float>(metrics.horizontalAdvance(c)) / textSize(style);
        }
    }
    return advances;
}

} // namespace

PictureStyle PictureStyle::light() {
    return {
        .background = 0xf9fafb,
        .card = 0xffffff,
        .border = 0xc9ced8,
        .text = 0x1d222b,
        .mutedText = 0x626b7a,
        .wire = 0x8a93a3,
        .shadow = QColor(20, 30, 55, 20),
        .groupBorder = 0xd0d6e1,
        .terminal = 0x2b3240,
        .accent = 0x2f5fd0,
        .current = 0xf0a202,
        .error = 0xc4321f,
        .warning = 0xb87700,
        .kinds = {0x2a66b8, 0xc8532a, 0x11836c, 0x8fd0f2, 0xa5487f, 0xf0b646, 0x596579, 0xe3e7ee, 0xf6efc8, 0xc5bfd9}};
}

PictureStyle PictureStyle::dark() {
    return {
        .isDark = true,
        .background = 0x131519,
        .card = 0x23272f,
        .border = 0x414755,
        .text = 0xe3e6ec,
        .mutedText = 0x99a1b0,
        .wire = 0x717b8d,
        .shadow = QColor(0, 0, 0, 70),
        .groupBorder = 0x333945,
        .terminal = 0xd3d8e2,
        .accent = 0x7fa8ff,
        .current = 0xffc53d,
        .error = 0xff8272,
        .warning = 0xe9b44c,
        .kinds = {0x2f68b8, 0xb9512c, 0x147d68, 0x74b6da, 0x9c4879, 0xd6a243, 0x535e72, 0x323843, 0x4a452b, 0x5b5378}};
}

PictureStyle PictureStyle::of(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128 ? dark() : light();
}

QColor PictureStyle::groupFill(int depth) const {
    const QColor tint = isDark ? QColor(0x8fa3c8) : QColor(0x5673a8);
    return depth <= 0 ? background : blended(background, tint, depth % 2 == 1 ? 0.06 : 0.015);
}

QColor PictureStyle::heat(double level) const {
    static const std::array<QColor, 5> onLight{0xfdf3d0, 0xfdc37a, 0xf07f55, 0xbb3a6c, 0x5a1a7a};
    static const std::array<QColor, 5> onDark{0x33284f, 0x7a2f7d, 0xc8456b, 0xf68b54, 0xfde3a0};
    const auto& stops = isDark ? onDark : onLight;
    const double at = std::clamp(level, 0.0, 1.0) * (stops.size() - 1);
    const auto below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
    return blended(stops[below], stops[below + 1], at - static_cast<double>(below));
}

QColor blended(const QColor& from, const QColor& to, double share) {
    const auto mix = [&](int a, int b) { return qRound(a + (b - a) * share); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
}

QColor inkOn(const QColor& fill) {
    return qGray(fill.rgb()) > 140 ? QColor(0x171b22) : QColor(0xffffff);
}

const QFont& pictureFont(TextStyle style) {
    static const std::array fonts{makeFont(TextStyle::Title), makeFont(TextStyle::Caption), makeFont(TextStyle::Row),
                                  makeFont(TextStyle::Label)};
    return fonts[static_cast<std::size_t>(style)];
}

const TextMetrics& pictureMetrics() {
    static const TextMetrics metrics{measure(TextStyle::Row), measure(TextStyle::Title)};
    return metrics;
}

} // namespace graphloupe
