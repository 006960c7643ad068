#include "widgets/source/source_pane.h"

#include "widgets/document/document.h"
#include "widgets/theme/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextLayout>

namespace graphloupe {
namespace {

using theme::Color;

QList<QTextLayout::FormatRange> syntaxColours(const QString& before, const QString& text) {
    static const QRegularExpression token(
        R"re(((?://|#\s).*)|([%@][\w.$#-]+)|("[^"]*")|((?<![\w.])-?\d[\d.]*(?:e[-+]?\d+)?\b))re");
    constexpr std::array colours{Color::MutedText, Color::Accent, Color::Success, Color::Warning};
    QList<QTextLayout::FormatRange> ranges;
    for (const QRegularExpressionMatch& match : token.globalMatch(before + text)) {
        const qsizetype start = std::max(match.capturedStart(), before.size());
        if (match.capturedEnd() <= start) {
            continue;
        }
        QTextCharFormat format;
        format.setForeground(theme::color(colours.at(static_cast<std::size_t>(match.lastCapturedIndex() - 1))));
        ranges.append({static_cast<int>(start - before.size()), static_cast<int>(match.capturedEnd() - start), format});
    }
    return ranges;
}

} // namespace

SourcePane::SourcePane(Document& document, QWidget* parent)
    : QAbstractScrollArea(parent), document_(document), map_(document.model()) {
    setAccessibleName(tr("Source text"));
    setFrameShape(QFrame::NoFrame);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setFont(theme::monospaceFont());
    setMinimumWidth(180);
    wrap();
    connect(&document, &Document::selectionChanged, this, &SourcePane::followSelection);
    connect(&document, &Document::shownGraphChanged, this, &SourcePane::followSelection);
    connect(&document, &Document::analysisFinished, viewport(), qOverload<>(&QWidget::update));
    connect(&document, &Document::modelReplaced, this, [this] {
        map_ = SourceMap(document_.model());
        firstRows_.clear();
        wrap();
        followSelection();
    });
    followSelection();
}

qreal SourcePane::characterWidth() const {
    return QFontMetricsF(font()).horizontalAdvance('0');
}

int SourcePane::lineHeight() const {
    return fontMetrics().height() + 3;
}

int SourcePane::gutterWidth() const {
    return qRound(characterWidth() * static_cast<qreal>(std::to_string(map_.lineCount()).size())) + 22;
}

void SourcePane::wrap() {
    const auto columns =
        static_cast<std::size_t>(std::max(8.0, (viewport()->width() - gutterWidth() - 4) / characterWidth()));
    const std::size_t topLine = firstRows_.empty() ? 0 : rowAt(verticalScrollBar()->value()).line;
    const bool changed = columns != columns_ || firstRows_.empty();
    if (changed) {
        columns_ = columns;
        firstRows_.assign(1, 0);
        for (std::size_t index = 0; index < map_.lineCount(); ++index) {
            const SourceMap::Range line = map_.line(index);
            firstRows_.push_back(firstRows_.back() +
                                 std::max<std::size_t>(1, (line.end - line.begin + columns - 1) / columns));
        }
    }
    const int page = std::max(1, viewport()->height() / lineHeight());
    verticalScrollBar()->setPageStep(page);
    verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(firstRows_.back()) - page));
    if (changed) {
        verticalScrollBar()->setValue(static_cast<int>(firstRows_[topLine]));
    }
}

SourcePane::VisualRow SourcePane::rowAt(std::size_t row) const {
    row = std::min(row, firstRows_.back() - 1);
    const auto index = static_cast<std::size_t>(std::ranges::upper_bound(firstRows_, row) - firstRows_.begin()) - 1;
    const SourceMap::Range line = map_.line(index);
    const auto characterStart = [&](std::size_t offset) {
        offset = std::min(offset, line.end);
        for (int step = 0; step < 3 && offset > line.begin && offset < line.end &&
                           (map_.text({offset, offset + 1})[0] & 0xc0) == 0x80;
             ++step) {
            --offset;
        }
        return offset;
    };
    const std::size_t begin = line.begin + (row - firstRows_[index]) * columns_;
    return {index, row == firstRows_[index], {characterStart(begin), characterStart(begin + columns_)}};
}

std::size_t SourcePane::rowOf(SourceSpan span) const {
    const std::size_t index = std::clamp<std::size_t>(span.line, 1, map_.lineCount()) - 1;
    return firstRows_[index] + (map_.rangeOf(span).begin - map_.line(index).begin) / columns_;
}

QPoint SourcePane::positionOf(SourceSpan span) const {
    const std::size_t row = rowOf(span);
    const auto column = static_cast<qreal>(map_.rangeOf(span).begin - rowAt(row).bytes.begin);
    return {gutterWidth() + qRound((column + 0.5) * characterWidth()),
            (static_cast<int>(row) - verticalScrollBar()->value()) * lineHeight() + lineHeight() / 2};
}

void SourcePane::followSelection() {
    const Model& model = document_.model();
    const Selection& selection = document_.selection();
    SourceSpan span;
    if (!selection.nodes.empty()) {
        span = model[selection.nodes.front()].span;
    } else if (!selection.values.empty()) {
        const Value& value = model[selection.values.front()];
        span = value.producer ? model[value.producer].span : value.span;
    } else if (const SourceSpan graph = model[document_.shownGraph()].span; graph.line > 0) {
        span = {graph.line, graph.column, graph.line};
    }
    showSpan(span);
}

void SourcePane::showSpan(SourceSpan span) {
    highlighted_ = span;
    scrollToHighlight();
    viewport()->update();
}

void SourcePane::scrollToHighlight() {
    if (highlighted_.line == 0 || picking_) {
        return;
    }
    QScrollBar* bar = verticalScrollBar();
    const auto row = static_cast<int>(rowOf(highlighted_));
    if (row < bar->value() || row >= bar->value() + bar->pageStep() - 2) {
        bar->setValue(row - bar->pageStep() / 3);
    }
}

QString SourcePane::highlightedText() const {
    return QString::fromUtf8(map_.text(map_.rangeOf(highlighted_)));
}

void SourcePane::paintRow(QPainter& painter, const VisualRow& row, int top) const {
    const auto xOf = [&](std::size_t offset) {
        const SourceMap::Range before{row.bytes.begin, std::clamp(offset, row.bytes.begin, row.bytes.end)};
        return gutterWidth() + characterWidth() * static_cast<qreal>(QString::fromUtf8(map_.text(before)).size());
    };
    const SourceMap::Range marked = map_.rangeOf(highlighted_);
    painter.fillRect(QRectF(xOf(marked.begin), top, xOf(marked.end) - xOf(marked.begin), lineHeight()),
                     theme::color(Color::Selection));
    if (row.startsLine) {
        const bool faulty = std::ranges::any_of(document_.problems(), [&](const Diagnostic& problem) {
            return problem.span.line == row.line + 1 && problem.severity != Severity::Note;
        });
        painter.fillRect(0, top, faulty ? 3 : 0, lineHeight(), theme::color(Color::Error));
        painter.setPen(theme::color(faulty ? Color::Error : Color::MutedText));
        painter.drawText(QRect(0, top, gutterWidth() - 12, lineHeight()), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(row.line + 1));
    }
    QString text = QString::fromUtf8(map_.text(row.bytes));
    std::ranges::replace_if(text, [](QChar character) { return character.unicode() < ' '; }, QChar(' '));
    QTextLayout layout(text, font());
    // A comment or a string keeps its colour where it wraps, unless the line is too long to look back on.
    const std::size_t lineStart = map_.line(row.line).begin;
    layout.setFormats(syntaxColours(
        row.bytes.begin - lineStart < 500 ? QString::fromUtf8(map_.text({lineStart, row.bytes.begin})) : QString(),
        text));
    layout.beginLayout();
    layout.createLine();
    layout.endLayout();
    painter.setPen(theme::color(Color::Text));
    layout.draw(&painter, QPointF(gutterWidth(), top + 1));
}

void SourcePane::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    painter.setFont(font());
    painter.fillRect(viewport()->rect(), theme::color(Color::Panel));
    auto row = static_cast<std::size_t>(verticalScrollBar()->value());
    for (int top = 0; top < viewport()->height() && row < firstRows_.back(); top += lineHeight(), ++row) {
        paintRow(painter, rowAt(row), top);
    }
}

void SourcePane::resizeEvent(QResizeEvent*) {
    wrap();
    scrollToHighlight();
}

void SourcePane::pick(std::size_t offset) {
    if (const SourceMap::Statement* statement = map_.statementAt(offset)) {
        if (statement->node) {
            document_.goTo(statement->node);
        } else {
            document_.goTo(statement->value);
        }
    }
}

void SourcePane::mousePressEvent(QMouseEvent* event) {
    const VisualRow row = rowAt(verticalScrollBar()->value() + std::max(0, event->pos().y()) / lineHeight());
    const auto column =
        static_cast<std::size_t>(std::max(0.0, (event->position().x() - gutterWidth()) / characterWidth()));
    // What is under the pointer stays there.
    const QScopedValueRollback picking(picking_, true);
    pick(std::min(row.bytes.begin + column, row.bytes.end));
}

bool SourcePane::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) {
        event->accept();
        return true;
    }
    return QAbstractScrollArea::event(event);
}

void SourcePane::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy)) {
        QGuiApplication::clipboard()->setText(highlightedText());
    } else if (event->key() == Qt::Key_Return) {
        pick(rowAt(verticalScrollBar()->value()).bytes.begin);
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace graphloupe
