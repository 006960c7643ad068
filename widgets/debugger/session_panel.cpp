#include "widgets/debugger/session_panel.h"

#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/short_name.h"
#include "widgets/theme/theme.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTreeWidget>

namespace graphloupe {
namespace {

class HintedList : public QTreeWidget {
public:
    explicit HintedList(QString hint) : hint_(std::move(hint)) {}

protected:
    void paintEvent(QPaintEvent* event) override {
        QTreeWidget::paintEvent(event);
        if (topLevelItemCount() == 0) {
            QPainter painter(viewport());
            painter.setPen(theme::color(theme::Color::MutedText));
            painter.drawText(viewport()->rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap, hint_);
        }
    }

private:
    QString hint_;
};

class NameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr int padding = 8;
        QStyleOptionViewItem item = option;
        initStyleOption(&item, index);
        const QStyle* style = option.widget->style();
        const int width = style->subElementRect(QStyle::SE_ItemViewItemText, &item, option.widget).width();
        item.text = elideName(item.text, item.fontMetrics, width - padding);
        style->drawControl(QStyle::CE_ItemViewItem, &item, painter, option.widget);
    }
};

class DeleteKey : public QObject {
public:
    DeleteKey(QWidget* list, std::function<void()> remove) : QObject(list), remove_(std::move(remove)) {}

    bool eventFilter(QObject*, QEvent* event) override {
        const bool isKey = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
        if (!isKey || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Delete) {
            return false;
        }
        event->accept();
        if (event->type() == QEvent::KeyPress) {
            remove_();
        }
        return true;
    }

private:
    std::function<void()> remove_;
};

} // namespace

SessionPanel::SessionPanel(DebugSession& session) : session_(session) {
    due_.setSingleShot(true);
    connect(&due_, &QTimer::timeout, this, &SessionPanel::refreshIfShown);
}

void SessionPanel::followRun() {
    connect(&session_, &DebugSession::changed, this, [this] {
        context_.reset();
        dirty_ = true;
        due_.start(session_.isRunning() ? 100 : 0);
    });
}

void SessionPanel::invalidate() {
    context_.reset();
    dirty_ = true;
    due_.start(0);
}

void SessionPanel::showEvent(QShowEvent*) {
    refreshIfShown();
}

void SessionPanel::refreshIfShown() {
    if (isVisible() && std::exchange(dirty_, false)) {
        context_ = std::make_unique<QObject>();
        refresh();
    }
}

QTreeWidget* makeList(const QString& name, const QStringList& columns, const QString& emptyText) {
    auto* list = new HintedList(emptyText);
    list->setAccessibleName(name);
    list->setHeaderLabels(columns);
    list->setRootIsDecorated(false);
    list->setUniformRowHeights(true);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setTextElideMode(Qt::ElideMiddle);
    list->header()->setSectionsMovable(false);
    return list;
}

void shortenNamesIn(QTreeWidget& list, int column) {
    list.setItemDelegateForColumn(column, new NameDelegate(&list));
}

void removeOnDelete(QWidget* list, std::function<void()> remove) {
    list->installEventFilter(new DeleteKey(list, std::move(remove)));
}

QString valueName(const Model& model, ValueId value) {
    return model[value].name.empty() ? QObject::tr("(unnamed)") : displayText(model[value].name);
}

QString nodeName(const Model& model, NodeId node) {
    return displayText(nodeLabel(model, node));
}

} // namespace graphloupe
