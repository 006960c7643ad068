#pragma once

#include "widgets/common/job.h"
#include "widgets/common/value_tip.h"
#include "widgets/source/source_map.h"

#include <QAbstractScrollArea>

namespace graphloupe {

class Document;

/// The text that a model was read from or last saved as, linked with the selection both ways.
///
/// Lines wrap at a fixed number of bytes, so finding a row is a search in a table and only the rows in sight are ever
/// decoded: neither the size of the text nor the length of a line matters.
class SourcePane : public QAbstractScrollArea {
    Q_OBJECT

public:
    /// `peek` may be null.
    explicit SourcePane(Document& document, PeekValue peek = {}, QWidget* parent = nullptr);

    /// Highlights a place in the text that the model was read from, unless a save has replaced that text.
    void showSpan(SourceSpan span);
    QString highlightedText() const;
    /// Of the start of a span, in the viewport.
    QPoint positionOf(SourceSpan span) const;

protected:
    bool event(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct VisualRow {
        std::size_t line = 0;
        bool startsLine = false;
        qreal left = 0;
        SourceMap::Range bytes;
        /// After `bytes`, in a long run of digits.
        std::size_t hiddenBytes = 0;
    };

    void showText(Snapshot located);
    void followSave();
    void highlight(SourceSpan span);
    void showTip(const QHelpEvent& help);
    bool hasProblem(std::size_t line) const;
    bool showsOriginal() const;
    std::size_t offsetAt(QPoint position) const;
    void wrap();
    void followSelection();
    void scrollToHighlight();
    void pick(std::size_t offset);
    VisualRow rowAt(std::size_t row) const;
    std::size_t rowOf(SourceSpan span) const;
    void paintRow(QPainter& painter, const VisualRow& row, int top) const;
    qreal characterWidth() const;
    int lineHeight() const;
    int gutterWidth() const;

    Document& document_;
    PeekValue peek_;
    /// The state of the model that the text shows, with its places in it.
    Snapshot located_;
    SourceMap map_;
    Job locating_;
    std::size_t columns_ = 0;
    /// By line, with one more for the end.
    std::vector<std::size_t> firstRows_;
    /// By row, its offset in the text.
    std::vector<std::size_t> rowBegins_;
    SourceSpan highlighted_;
    bool picking_ = false;
};

} // namespace graphloupe
