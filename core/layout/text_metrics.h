#pragma once

#include <QString>

#include <array>
#include <cstdint>

namespace graphloupe {

enum class TextStyle : std::uint8_t { Title, Caption, Row, Label };

constexpr float textSize(TextStyle style) {
    return style == TextStyle::Title ? 13.F : style == TextStyle::Label ? 10.F : 11.F;
}

/// The widths of characters, so that layout can size boxes on any thread, and without a font.
struct TextMetrics {
    /// Of Latin-1, in ems. All other characters count as one em.
    using Advances = std::array<float, 256>;
    Advances regular = uniform(0.6F);
    Advances title = uniform(0.65F);

    float width(QStringView text, TextStyle style) const {
        const Advances& advances = style == TextStyle::Title ? title : regular;
        float ems = 0;
        for (const QChar c : text) {
            ems += c.unicode() < advances.size() ? advances[c.unicode()] : 1;
        }
        return ems * textSize(style);
    }

    static Advances uniform(float advance) {
        Advances advances;
        advances.fill(advance);
        return advances;
    }
};

} // namespace graphloupe
