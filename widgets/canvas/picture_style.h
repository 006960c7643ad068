#pragma once

#include "core/ir/operator_traits.h"
#include "core/layout/text_metrics.h"

#include <QColor>
#include <QFont>

class QPalette;

namespace graphloupe {

/// The colours of the picture. Those of operator kinds follow Okabe and Ito's palette, and differ in lightness too.
struct PictureStyle {
    bool isDark = false;
    QColor background;
    /// Behind a node's rows.
    QColor card;
    QColor border;
    QColor text;
    QColor mutedText;
    QColor wire;
    QColor shadow;
    QColor groupBorder;
    QColor terminal;
    QColor accent;
    QColor current;
    QColor error;
    QColor warning;
    std::array<QColor, operatorKindCount> kinds;

    static PictureStyle light();
    static PictureStyle dark();
    static PictureStyle of(const QPalette& palette);

    QColor fill(OperatorKind kind) const { return kinds[static_cast<std::size_t>(kind)]; }
    /// The same as a small patch, where the faintest colour would not show.
    QColor swatch(OperatorKind kind) const { return kind == OperatorKind::Movement ? border : fill(kind); }
    /// Of an open group that lies in `depth - 1` others.
    QColor groupFill(int depth) const;
    /// From 0 to 1, rising evenly in contrast with the background.
    QColor heat(double level) const;
};

QColor blended(const QColor& from, const QColor& to, double share);
/// Near black or white, whichever reads better on `fill`.
QColor inkOn(const QColor& fill);

const QFont& pictureFont(TextStyle style);
const TextMetrics& pictureMetrics();

} // namespace graphloupe
