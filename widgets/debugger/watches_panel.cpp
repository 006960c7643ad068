#include "widgets/debugger/watches_panel.h"

#include "core/base/error.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/value_list.h"

#include <QtWidgets>

namespace graphloupe {

WatchesPanel::WatchesPanel(DebugSession& session)
    : SessionPanel(session), name_(new QLineEdit),
      list_(makeValueList(tr("Watches"), tr("Right-click an edge and choose Watch, or type a name above."))) {
    name_->setPlaceholderText(tr("Name of a value to watch"));
    name_->setAccessibleName(name_->placeholderText());
    auto* remove = new QPushButton(tr("Remove"));
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(8, 6, 8, 0);
    bar->addWidget(name_, 1);
    bar->addWidget(remove);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(bar);
    layout->addWidget(list_);

    const auto removeCurrent = [this] { session_.setWatched(valueOf(list_->currentItem()), false); };
    removeOnDelete(list_, removeCurrent);
    connect(remove, &QPushButton::clicked, this, removeCurrent);
    connect(name_, &QLineEdit::returnPressed, this, &WatchesPanel::addByName);
    connect(list_, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* row) {
        session_.document().navigation().select(Selection::of(valueOf(row)));
    });
    connect(list_, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* row) { session_.document().navigation().goTo(valueOf(row)); });
    connect(&session, &DebugSession::watchesChanged, this, &WatchesPanel::invalidate);
    followRun();
}

void WatchesPanel::addByName() {
    try {
        session_.setWatched(findValue(session_.model(), name_->text().trimmed().toStdString()), true);
        name_->clear();
    } catch (const Error& error) {
        session_.tell(displayText(error.what()), Severity::Error);
    }
}

void WatchesPanel::refresh() {
    std::vector<ListedValue> values;
    for (const ValueId value : session_.watches()) {
        if (session_.model().contains(value)) {
            values.push_back({value, "watch"});
        }
    }
    fillValueList(list_, session_, values, context());
}

} // namespace graphloupe
