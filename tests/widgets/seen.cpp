#include "tests/widgets/seen.h"

#include "widgets/controls/elided_label.h"

#include <QSvgGenerator>
#include <QtWidgets>

namespace graphloupe::test {
namespace {

QString nameOf(const QWidget& widget) {
    const QString text = widget.property("text").toString();
    return QStringLiteral("%1 '%2'").arg(widget.metaObject()->className(),
                                         text.isEmpty() ? widget.accessibleName() : text);
}

bool fitsItsText(const QWidget& widget) {
    const QFontMetrics metrics = widget.fontMetrics();
    if (const auto* label = qobject_cast<const QLabel*>(&widget); label && !label->text().isEmpty()) {
        return label->wordWrap() ? label->heightForWidth(label->width()) <= label->height()
                                 : label->sizeHint().width() <= label->width() && metrics.height() <= label->height();
    }
    if (const auto* button = qobject_cast<const QAbstractButton*>(&widget); button && !button->text().isEmpty()) {
        const auto* tool = qobject_cast<const QToolButton*>(button);
        const bool showsOnlyIcon = tool && tool->toolButtonStyle() == Qt::ToolButtonIconOnly && !tool->icon().isNull();
        return showsOnlyIcon || (button->sizeHint().width() <= button->width() && metrics.height() <= button->height());
    }
    if (const auto* box = qobject_cast<const QComboBox*>(&widget)) {
        constexpr int arrowAndPadding = 30;
        return metrics.horizontalAdvance(box->currentText()) + arrowAndPadding <= box->width();
    }
    if (const auto* field = qobject_cast<const QLineEdit*>(&widget)) {
        // What the user types may scroll, but a hint and the number of a spin box must not.
        const bool isInSpinBox = qobject_cast<const QAbstractSpinBox*>(field->parent()) != nullptr;
        return metrics.horizontalAdvance(isInSpinBox ? field->text() : field->placeholderText()) +
                       (isInSpinBox ? 4 : 16) <=
                   field->width() &&
               metrics.height() <= field->height();
    }
    if (const auto* tabs = qobject_cast<const QTabBar*>(&widget); tabs && tabs->count() > 0) {
        return tabs->tabRect(0).left() >= 0 && tabs->tabRect(tabs->count() - 1).right() <= tabs->width();
    }
    if (const auto* list = qobject_cast<const QTreeView*>(&widget);
        list && list->minimumHeight() == list->maximumHeight()) {
        return list->model()->rowCount() == 0 || list->viewport()->height() % list->sizeHintForRow(0) == 0;
    }
    const auto* elided = qobject_cast<const ElidedLabel*>(&widget);
    return !elided || elided->objectName() != "tensorType" ||
           metrics.horizontalAdvance(elided->text()) <= elided->width();
}

bool fitsItsParent(const QWidget& widget) {
    const QWidget& parent = *widget.parentWidget();
    const auto* scroller = qobject_cast<const QScrollArea*>(parent.parentWidget());
    if (scroller && scroller->widget() == &widget) {
        return widget.width() <= parent.width();
    }
    return qobject_cast<const QSplitterHandle*>(&widget) || widget.size().isEmpty() ||
           parent.rect().contains(widget.geometry());
}

void check(const QWidget& parent, QStringList& found) {
    QList<QWidget*> children = parent.findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
    children.removeIf([](const QWidget* child) {
        return !child->isVisible() || child->isWindow() || qobject_cast<const QSplitterHandle*>(child);
    });
    for (qsizetype index = 0; index < children.size(); ++index) {
        const QWidget& child = *children[index];
        if (!fitsItsText(child) || !fitsItsParent(child)) {
            found << QStringLiteral("%1 is cut off at %2×%3").arg(nameOf(child)).arg(child.width()).arg(child.height());
        }
        for (const QWidget* sibling : children.first(index)) {
            if (sibling->geometry().intersects(child.geometry())) {
                found << nameOf(child) + " overlaps " + nameOf(*sibling);
            }
        }
        // The parts of these are Qt's to arrange.
        if (!qobject_cast<const QAbstractItemView*>(&child) && !qobject_cast<const QTabBar*>(&child) &&
            !qobject_cast<const QLineEdit*>(&child)) {
            check(child, found);
        }
    }
}

} // namespace

QString toolTip() {
    return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText();
}

QString toolTipAt(QWidget& widget, QPointF point) {
    QHelpEvent help(QEvent::ToolTip, point.toPoint(), widget.mapToGlobal(point.toPoint()));
    QCoreApplication::sendEvent(&widget, &help);
    return toolTip();
}

QStringList paintedTexts(QWidget& widget) {
    QBuffer picture;
    QSvgGenerator generator;
    generator.setOutputDevice(&picture);
    generator.setSize(widget.size());
    widget.render(&generator);
    QStringList texts;
    for (QXmlStreamReader svg(picture.data()); !svg.atEnd();) {
        if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text") {
            texts << svg.readElementText();
        }
    }
    return texts;
}

std::string clippedOrOverlapping(const QWidget& top) {
    // Each layout that changes asks the one around it to follow.
    for (int depth = 0; depth < 12; ++depth) {
        QCoreApplication::processEvents();
    }
    QStringList found;
    check(top, found);
    return found.join('\n').toStdString();
}

} // namespace graphloupe::test
