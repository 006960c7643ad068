#include "widgets/source/source_pane.h"

#include "widgets/document/document.h"
#include "widgets/document/rows.h"
#include "widgets/source/saved_source.h"
#include "widgets/theme/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHelpEvent>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextLayout>
#include <QToolTip>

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

/// The columns by which the later rows of a line are set in: a little more than its first.
std::size_t hangingIndent(std::string_view line, std::size_t columns) {
    return std::min(line.substr(0, columns).find_first_not_of(" \t"), columns / 4) + 2;
}

/// How many bytes of `rest` make a row: up to a blank or a separator if one is near, and never half a character.
/// The digits of a hex literal, which would fill pages, make one row.
std::size_t rowLength(std::string_view rest, std::size_t columns) {
    if (rest.size() <= columns) {
        return rest.size();
    }
    const auto digits = std::ranges::find_if_not(rest, [](unsigned char byte) { return std::isxdigit(byte) != 0; });
    if (const auto count = static_cast<std::size_t>(digits - rest.begin()); count > 3 * columns) {
        return count;
    }
    const std::string_view tail = rest.substr(columns / 2, columns - columns / 2);
    for (const std::string_view separators : {" ", ",(/<"}) {
        if (const std::size_t found = tail.find_last_of(separators); found != std::string_view::npos) {
            return columns / 2 + found + 1;
        }
    }
    std::size_t length = columns;
    while (length + 3 > columns && (rest[length] & 0xc0) == 0x80) {
        --length;
    }
    return length;
}

} // namespace

SourcePane::SourcePane(Document& document, PeekValue peek, QWidget* parent)
    : QAbstractScrollArea(parent), document_(document), peek_(std::move(peek)), located_(document.snapshot()),
      map_(*located_) {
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
        locating_.cancel();
        showText(document_.snapshot());
    });
    connect(&document, &Document::saveFinished, this, &SourcePane::followSave);
    followSelection();
    followSave();
}

void SourcePane::showText(Snapshot located) {
    located_ = std::move(located);
    map_ = SourceMap(*located_);
    firstRows_.clear();
    wrap();
    followSelection();
}

void SourcePane::followSave() {
    const Storage& storage = document_.storage();
    if (!storage.hasWritten()) {
        return;
    }
    locating_.start([path = storage.path(),
                     saved = storage.saved()](Progress& progress) { return locatedIn(path, *saved, progress); },
                    [this](Snapshot located) {
                        if (located) {
                            showText(std::move(located));
                        }
                    },
                    [this](const QString& error) {
                        Q_EMIT document_.notice(tr("Source shows the text from before the save: %1").arg(error),
                                                Severity::Note);
                    });
}

bool SourcePane::showsOriginal() const {
    return located_->sourceText == document_.model().sourceText;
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
        static_cast<std::size_t>(std::max(16.0, (viewport()->width() - gutterWidth() - 4) / characterWidth()));
    const std::size_t topLine = firstRows_.empty() ? 0 : rowAt(verticalScrollBar()->value()).line;
    const bool changed = columns != columns_ || firstRows_.empty();
    if (changed) {
        columns_ = columns;
        firstRows_.assign(1, 0);
        rowBegins_.clear();
        for (std::size_t index = 0; index < map_.lineCount(); ++index) {
            const SourceMap::Range line = map_.line(index);
            const std::size_t laterColumns = columns - hangingIndent(map_.text(line), columns);
            std::size_t begin = line.begin;
            do {
                rowBegins_.push_back(begin);
                begin += rowLength(map_.text({begin, line.end}), begin == line.begin ? columns : laterColumns);
            } while (begin < line.end);
            firstRows_.push_back(rowBegins_.size());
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
    const bool startsLine = row == firstRows_[index];
    const std::size_t indent = startsLine ? 0 : hangingIndent(map_.text(line), columns_);
    const std::size_t begin = rowBegins_[row];
    const std::size_t end = row + 1 < firstRows_[index + 1] ? rowBegins_[row + 1] : line.end;
    const std::size_t shownEnd = end - begin > columns_ ? begin + columns_ / 4 : end;
    return {index,
            startsLine,
            gutterWidth() + characterWidth() * static_cast<qreal>(indent),
            {begin, shownEnd},
            end - shownEnd};
}

std::size_t SourcePane::rowOf(SourceSpan span) const {
    const auto next = std::ranges::upper_bound(rowBegins_, map_.rangeOf(span).begin);
    return std::max<std::size_t>(next - rowBegins_.begin(), 1) - 1;
}

QPoint SourcePane::positionOf(SourceSpan span) const {
    const std::size_t index = rowOf(span);
    const VisualRow row = rowAt(index);
    const auto column = static_cast<qreal>(map_.rangeOf(span).begin - row.bytes.begin);
    return {qRound(row.left + (column + 0.5) * characterWidth()),
            (static_cast<int>(index) - verticalScrollBar()->value()) * lineHeight() + lineHeight() / 2};
}

void SourcePane::followSelection() {
    const Model& model = *located_;
    const auto spanOf = [&](auto element) { return model.contains(element) ? model[element].span : SourceSpan(); };
    const Selection& selection = document_.navigation().selection();
    SourceSpan span;
    if (!selection.nodes.empty()) {
        span = spanOf(selection.nodes.front());
    } else if (!selection.values.empty()) {
        const NodeId producer = document_.model()[selection.values.front()].producer;
        span = producer ? spanOf(producer) : spanOf(selection.values.front());
    } else if (const SourceSpan graph = spanOf(document_.navigation().shownGraph()); graph.line > 0) {
        span = {graph.line, graph.column, graph.line};
    }
    highlight(span);
}

void SourcePane::showSpan(SourceSpan span) {
    if (showsOriginal()) {
        highlight(span);
    }
}

void SourcePane::highlight(SourceSpan span) {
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

bool SourcePane::hasProblem(std::size_t line) const {
    return std::ranges::any_of(document_.analysis().problems(), [&](const Diagnostic& problem) {
        const SourceSpan saved = located_->contains(problem.node) ? (*located_)[problem.node].span : SourceSpan();
        return (showsOriginal() ? problem.span : saved).line == line && problem.severity != Severity::Note;
    });
}

void SourcePane::paintRow(QPainter& painter, const VisualRow& row, int top) const {
    const auto xOf = [&](std::size_t offset) {
        const SourceMap::Range before{row.bytes.begin, std::clamp(offset, row.bytes.begin, row.bytes.end)};
        return row.left + characterWidth() * static_cast<qreal>(QString::fromUtf8(map_.text(before)).size());
    };
    const SourceMap::Range marked = map_.rangeOf(highlighted_);
    painter.fillRect(QRectF(xOf(marked.begin), top, xOf(marked.end) - xOf(marked.begin), lineHeight()),
                     theme::color(Color::Selection));
    if (row.startsLine) {
        const bool faulty = hasProblem(row.line + 1);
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
    layout.draw(&painter, QPointF(row.left, top + 1));
    if (row.hiddenBytes > 0) {
        painter.setPen(theme::color(Color::MutedText));
        painter.drawText(QRectF(xOf(row.bytes.end), top, viewport()->width(), lineHeight()), Qt::AlignVCenter,
                         tr("… %L1 more digits").arg(row.hiddenBytes));
    }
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
            document_.navigation().goTo(statement->node);
        } else {
            document_.navigation().goTo(statement->value);
        }
    }
}

std::size_t SourcePane::offsetAt(QPoint position) const {
    const VisualRow row = rowAt(verticalScrollBar()->value() + std::max(0, position.y()) / lineHeight());
    const auto column = static_cast<std::size_t>(std::max(0.0, (position.x() - row.left) / characterWidth()));
    return std::min(row.bytes.begin + column, row.bytes.end);
}

void SourcePane::mousePressEvent(QMouseEvent* event) {
    // What is under the pointer stays there.
    const QScopedValueRollback picking(picking_, true);
    pick(offsetAt(event->pos()));
}

void SourcePane::showTip(const QHelpEvent& help) {
    const std::size_t row = verticalScrollBar()->value() + std::max(0, help.y()) / lineHeight();
    const std::size_t offset = offsetAt(help.pos());
    const bool isOnText = row < firstRows_.back() && help.x() >= rowAt(row).left && offset < rowAt(row).bytes.end;
    const ValueId value = isOnText ? map_.valueAt(*located_, offset) : ValueId();
    if (!document_.model().contains(value)) {
        QToolTip::hideText();
        return;
    }
    showValueTip(
        *viewport(), help, value, peek_,
        [name = valueLabel(*located_, value), inferred = document_.analysis().typeOf(value)](const Type& real) {
            return (name + '\n' + typeLabel(real.isKnown() ? real : inferred)).trimmed();
        });
}

bool SourcePane::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QAbstractScrollArea::viewportEvent(event);
    }
    showTip(*static_cast<QHelpEvent*>(event));
    return true;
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
