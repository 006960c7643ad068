#include "widgets/tensor_view/table_page.h"

#include "core/ir/elements.h"
#include "widgets/tensor_view/color_scale.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

namespace graphloupe {
namespace {

constexpr int padding = 6;
constexpr std::int64_t copyLimit = 1'000'000;

TensorSlice asTable(TensorSlice slice) {
    std::erase_if(slice.axes, [](const TensorSlice::Axis& axis) { return axis.size == 1; });
    slice.axes.resize(std::max<std::size_t>(slice.axes.size(), 2));
    return slice;
}

int charactersPerCell(const TensorSubject& subject) {
    if (subject.dtype == DType::String || isComplex(subject.dtype)) {
        return 24;
    }
    if (isFloat(subject.dtype)) {
        return 10;
    }
    return std::max(5, static_cast<int>(QString::number(subject.statistics.largestMagnitude(), 'f', 0).size()) + 1);
}

void setRange(QScrollBar* bar, std::int64_t total, std::int64_t inSight) {
    const std::int64_t whole = std::max<std::int64_t>(inSight - 1, 1);
    bar->setRange(0, static_cast<int>(std::clamp<std::int64_t>(total - whole, 0, INT_MAX)));
    bar->setPageStep(static_cast<int>(whole));
    bar->setVisible(bar->maximum() > 0);
}

void scrollTo(QScrollBar* bar, std::int64_t index) {
    bar->setValue(static_cast<int>(std::clamp<std::int64_t>(bar->value(), index - bar->pageStep() + 1, index)));
}

} // namespace

TablePage::TablePage()
    : vertical_(new QScrollBar(Qt::Vertical, this)), horizontal_(new QScrollBar(Qt::Horizontal, this)) {
    setAccessibleName(tr("Table of elements"));
    setFont(theme::monospaceFont());
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    for (QScrollBar* bar : {vertical_, horizontal_}) {
        connect(bar, &QScrollBar::valueChanged, this, &TablePage::fetch);
    }
}

void TablePage::refresh(bool sameLayout) {
    table_ = asTable(subject_.slice);
    cells_ = {};
    copying_.cancel();
    if (!sameLayout) {
        cursor_.reset();
        for (QScrollBar* bar : {vertical_, horizontal_}) {
            const QSignalBlocker quiet(bar);
            bar->setValue(0);
        }
    }
    measure();
}

void TablePage::measure() {
    if (!subject_.source) {
        return;
    }
    const QFontMetrics metrics(theme::monospaceFont());
    const auto widthOf = [&](qsizetype characters) {
        return metrics.horizontalAdvance(QString(characters, '0')) + 2 * padding;
    };
    headerWidth_ = widthOf(std::max(rowLabel(0).size(), rowLabel(table_.rows() - 1).size()));
    cellSize_ = {widthOf(std::max<qsizetype>(charactersPerCell(subject_), QString::number(table_.columns()).size())),
                 metrics.height() + 5};
    // A number that is cut off at the edge would read as another number.
    if (const int whole = body().width() / cellSize_.width(); whole > 0 && whole < table_.columns()) {
        cellSize_.setWidth(body().width() / whole);
    }
    if (table_.columns() == 1 && subject_.dtype == DType::String) {
        cellSize_.setWidth(std::max(cellSize_.width(), body().width()));
    }
    vertical_->setGeometry(body().right() + 1, body().top(), width() - body().right() - 1, body().height());
    horizontal_->setGeometry(0, body().bottom() + 1, body().right(), height() - body().bottom() - 1);
    setRange(vertical_, table_.rows(), countInSight().row);
    setRange(horizontal_, table_.columns(), countInSight().column);
    fetch();
}

void TablePage::fetch() {
    // A page more on every side, so that scrolling seldom shows empty cells.
    const Cell first = firstInSight();
    const Cell count = countInSight();
    const Cell origin{std::max<std::int64_t>(first.row - count.row, 0),
                      std::max<std::int64_t>(first.column - count.column, 0)};
    channel_.ask(
        subject_.source,
        {TensorQuery::Kind::Cells, subject_.item, table_, origin.row, origin.column, 3 * count.row, 3 * count.column},
        [this, origin](const TensorAnswer& answer) {
            cells_ = answer.data.tensor();
            cellsOrigin_ = origin;
            if (cursor_) {
                announce(*cursor_);
            }
            update();
        });
    update();
}

void TablePage::reveal(std::int64_t position) {
    const Sizes coordinates = coordinatesOf(position, subject_.sizes);
    std::int64_t index = 0;
    for (const TensorSlice::Axis& axis : table_.axes) {
        index = index * axis.size + (axis.source < 0 ? 0 : (coordinates[axis.source] - axis.start) / axis.step);
    }
    const Cell cell{index / table_.columns(), index % table_.columns()};
    // With some of the rows after it, and so also of those before.
    scrollTo(vertical_, std::min(cell.row + vertical_->pageStep() / 2, table_.rows() - 1));
    moveCursor(cell, false);
}

void TablePage::copy(bool allByDefault) {
    TensorQuery query{TensorQuery::Kind::Cells, subject_.item, table_, 0, 0, table_.rows(), table_.columns()};
    if (cursor_ && (*cursor_ != anchor_ || !allByDefault)) {
        query.firstRow = std::min(cursor_->row, anchor_.row);
        query.firstColumn = std::min(cursor_->column, anchor_.column);
        query.rows = std::abs(cursor_->row - anchor_.row) + 1;
        query.columns = std::abs(cursor_->column - anchor_.column) + 1;
    }
    if (query.rows * query.columns > copyLimit) {
        Q_EMIT failed(
            tr("At most %1 elements can be copied. Slice the tensor, or export it.").arg(countText(copyLimit)));
        return;
    }
    copying_.ask(subject_.source, query, [this](const TensorAnswer& answer) {
        const Tensor& cells = answer.data.tensor();
        std::string text = elementText(cells, 0);
        for (std::int64_t i = 1; i < cells.elementCount(); ++i) {
            text += (i % cells.sizes[1] == 0 ? '\n' : '\t') + elementText(cells, i);
        }
        QApplication::clipboard()->setText(QString::fromStdString(text));
        Q_EMIT readoutChanged(tr("Copied %1 × %2 elements").arg(cells.sizes[0]).arg(cells.sizes[1]));
    });
}

QString TablePage::textAt(std::int64_t row, std::int64_t column) const {
    const auto index = indexOf({row, column});
    return index ? cellText(cells_, *index) : QString();
}

std::optional<std::int64_t> TablePage::indexOf(Cell cell) const {
    const std::int64_t row = cell.row - cellsOrigin_.row;
    const std::int64_t column = cell.column - cellsOrigin_.column;
    if (cells_.isMissing() || row < 0 || row >= cells_.sizes[0] || column < 0 || column >= cells_.sizes[1]) {
        return std::nullopt;
    }
    return row * cells_.sizes[1] + column;
}

QRect TablePage::body() const {
    const int bar = vertical_->sizeHint().width();
    return rect().adjusted(headerWidth_, cellSize_.height(), -bar, -bar);
}

TablePage::Cell TablePage::firstInSight() const {
    return {vertical_->value(), horizontal_->value()};
}

TablePage::Cell TablePage::countInSight() const {
    return {std::max(body().height(), 0) / cellSize_.height() + 1, std::max(body().width(), 0) / cellSize_.width() + 1};
}

TablePage::Cell TablePage::cellAt(QPoint point) const {
    const QPointF offset = point - body().topLeft();
    return {firstInSight().row + qFloor(offset.y() / cellSize_.height()),
            firstInSight().column + qFloor(offset.x() / cellSize_.width())};
}

QRect TablePage::rectOf(Cell cell) const {
    return {body().topLeft() + QPoint(static_cast<int>(cell.column - firstInSight().column) * cellSize_.width(),
                                      static_cast<int>(cell.row - firstInSight().row) * cellSize_.height()),
            cellSize_};
}

QString TablePage::rowLabel(std::int64_t row) const {
    const Sizes coordinates = coordinatesOf(table_.position(row * table_.columns()), subject_.sizes);
    QStringList indices;
    for (const TensorSlice::Axis& axis : std::span(table_.axes).first(table_.axes.size() - 1)) {
        if (axis.source >= 0) {
            indices << QString::number(coordinates[axis.source]);
        }
    }
    return indices.join(',');
}

void TablePage::moveCursor(Cell cell, bool extend) {
    cell = {std::clamp<std::int64_t>(cell.row, 0, table_.rows() - 1),
            std::clamp<std::int64_t>(cell.column, 0, table_.columns() - 1)};
    anchor_ = extend && cursor_ ? anchor_ : cell;
    cursor_ = cell;
    scrollTo(vertical_, cell.row);
    scrollTo(horizontal_, cell.column);
    announce(cell);
    update();
}

void TablePage::announce(Cell cell) {
    const auto index = indexOf(cell);
    Q_EMIT readoutChanged(
        index ? subject_.readout(table_.position(cell.row * table_.columns() + cell.column), cells_, *index)
              : QString());
}

void TablePage::paintCell(QPainter& painter, Cell cell) const {
    const QRect area = rectOf(cell);
    const auto between = [](std::int64_t index, std::int64_t a, std::int64_t b) {
        return index >= std::min(a, b) && index <= std::max(a, b);
    };
    if (cursor_ && between(cell.row, cursor_->row, anchor_.row) &&
        between(cell.column, cursor_->column, anchor_.column)) {
        painter.fillRect(area, theme::color(theme::Color::Selection));
    } else if (cell.row % 2 == 1) {
        painter.fillRect(area, theme::color(theme::Color::Canvas));
    }
    const QString text = textAt(cell.row, cell.column);
    const bool isText = subject_.dtype == DType::String;
    if (!isText && (text == "NaN" || text.endsWith("Inf"))) {
        QColor wash(text == "NaN" ? ColorScale::nanColor : ColorScale::infColor);
        wash.setAlpha(70);
        painter.fillRect(area, wash);
    }
    const bool faint = !isEnabled() || (!isText && (text == "0" || text == "false"));
    painter.setPen(theme::color(faint ? theme::Color::MutedText : theme::Color::Text));
    painter.drawText(area.adjusted(0, 0, -padding, 0).adjusted(isText ? padding : 0, 0, 0, 0),
                     Qt::AlignVCenter | (isText ? Qt::AlignLeft : Qt::AlignRight),
                     painter.fontMetrics().elidedText(text, Qt::ElideRight, area.width() - padding));
    if (cursor_ == cell) {
        painter.setPen(theme::color(theme::Color::Accent));
        painter.drawRect(area.adjusted(0, 0, -1, -1));
    }
}

void TablePage::paintHeaders(QPainter& painter) const {
    const Cell first = firstInSight();
    painter.setPen(theme::color(theme::Color::MutedText));
    painter.setClipRect(0, body().top(), headerWidth_, body().height());
    for (std::int64_t row = first.row; row < std::min(first.row + countInSight().row, table_.rows()); ++row) {
        painter.drawText(QRect(0, rectOf({row, first.column}).top(), headerWidth_ - padding, cellSize_.height()),
                         Qt::AlignRight | Qt::AlignVCenter, rowLabel(row));
    }
    painter.setClipRect(body().left(), 0, body().width(), cellSize_.height());
    const TensorSlice::Axis& axis = table_.axes.back();
    const std::int64_t end = axis.source < 0 ? 0 : std::min(first.column + countInSight().column, axis.size);
    for (std::int64_t column = first.column; column < end; ++column) {
        painter.drawText(QRect(rectOf({first.row, column}).left(), 0, cellSize_.width() - padding, cellSize_.height()),
                         Qt::AlignRight | Qt::AlignVCenter, QString::number(axis.at(column)));
    }
    painter.setClipping(false);
    painter.setPen(theme::color(theme::Color::Border));
    painter.drawLine(0, body().top() - 1, width(), body().top() - 1);
}

void TablePage::paintEvent(QPaintEvent*) {
    if (!subject_.source) {
        return;
    }
    QPainter painter(this);
    painter.setFont(theme::monospaceFont());
    paintHeaders(painter);
    painter.setClipRect(body());
    const Cell first = firstInSight();
    const Cell end{std::min(first.row + countInSight().row, table_.rows()),
                   std::min(first.column + countInSight().column, table_.columns())};
    for (std::int64_t row = first.row; row < end.row; ++row) {
        for (std::int64_t column = first.column; column < end.column; ++column) {
            paintCell(painter, {row, column});
        }
    }
}

bool TablePage::event(QEvent* event) {
    // The window has its own meaning for these, for nodes.
    if (const auto* key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        key && (key->matches(QKeySequence::Copy) || key->matches(QKeySequence::SelectAll))) {
        event->accept();
        return true;
    }
    return TensorPage::event(event);
}

void TablePage::resizeEvent(QResizeEvent*) {
    measure();
}

void TablePage::wheelEvent(QWheelEvent* event) {
    const QPoint delta = event->angleDelta();
    const bool sideways = std::abs(delta.x()) > std::abs(delta.y()) || event->modifiers().testFlag(Qt::ShiftModifier);
    QApplication::sendEvent(sideways ? horizontal_ : vertical_, event);
}

void TablePage::mousePressEvent(QMouseEvent* event) {
    if (subject_.source && body().contains(event->pos())) {
        moveCursor(cellAt(event->pos()), event->modifiers().testFlag(Qt::ShiftModifier));
    }
}

void TablePage::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton) && cursor_) {
        moveCursor(cellAt(event->pos()), true);
    } else if (body().contains(event->pos())) {
        announce(cellAt(event->pos()));
    }
}

void TablePage::keyPressEvent(QKeyEvent* event) {
    const Cell last{table_.rows() - 1, table_.columns() - 1};
    if (event->matches(QKeySequence::Copy)) {
        copy(false);
        return;
    }
    if (event->matches(QKeySequence::SelectAll)) {
        cursor_ = Cell{};
        anchor_ = last;
        update();
        return;
    }
    Cell cell = cursor_.value_or(firstInSight());
    const bool far = event->modifiers().testFlag(Qt::ControlModifier);
    switch (event->key()) {
    case Qt::Key_Up: --cell.row; break;
    case Qt::Key_Down: ++cell.row; break;
    case Qt::Key_Left: --cell.column; break;
    case Qt::Key_Right: ++cell.column; break;
    case Qt::Key_PageUp: cell.row -= vertical_->pageStep(); break;
    case Qt::Key_PageDown: cell.row += vertical_->pageStep(); break;
    case Qt::Key_Home: cell = {far ? 0 : cell.row, 0}; break;
    case Qt::Key_End: cell = {far ? last.row : cell.row, last.column}; break;
    default: TensorPage::keyPressEvent(event); return;
    }
    moveCursor(cell, event->modifiers().testFlag(Qt::ShiftModifier));
}

} // namespace graphloupe
