#include "widgets/controls/panel_stack.h"

#include "widgets/controls/parts.h"

#include <QHBoxLayout>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace graphloupe {

PanelStack::PanelStack(const QString& accessibleName, QWidget* parent)
    : QFrame(parent), tabs_(new QTabBar), pages_(new QStackedWidget), bar_(new QFrame), fold_(iconButton("fold", {})) {
    theme::setLook(this, theme::Look::Panel);
    setAccessibleName(accessibleName);
    tabs_->setAccessibleName(accessibleName);
    tabs_->setExpanding(false);
    // A panel's own minimum must not push the window past a small screen.
    pages_->setMinimumSize(200, 60);

    theme::setLook(bar_, theme::Look::Bar);
    bar_->setFixedHeight(barHeight);
    auto* row = new QHBoxLayout(bar_);
    row->setContentsMargins(6, 0, 6, 0);
    row->addWidget(tabs_, 1, Qt::AlignBottom);
    row->addWidget(fold_);

    QBoxLayout* column = tightColumn(this);
    column->addWidget(bar_);
    column->addWidget(pages_, 1);
    setFoldable(false);

    connect(fold_, &QToolButton::clicked, this, [this] { setFolded(!isFolded()); });
    connect(tabs_, &QTabBar::tabBarClicked, this, [this] { setFolded(false); });
    connect(tabs_, &QTabBar::currentChanged, this, [this] {
        if (isVisible()) {
            showCurrent();
        }
    });
}

void PanelStack::add(const QString& name, std::function<QWidget*()> build) {
    panels_.push_back({name, std::move(build)});
    tabs_->addTab(name);
}

QStringList PanelStack::names() const {
    QStringList result;
    for (const Panel& panel : panels_) {
        result.append(panel.name);
    }
    return result;
}

QString PanelStack::currentName() const {
    return names().value(tabs_->currentIndex());
}

void PanelStack::setCurrent(const QString& name) {
    tabs_->setCurrentIndex(static_cast<int>(names().indexOf(name)));
}

QWidget* PanelStack::bringUp(const QString& name) {
    if (!names().contains(name)) {
        return nullptr;
    }
    setCurrent(name);
    setFolded(false);
    show();
    return showCurrent();
}

void PanelStack::setCount(const QString& name, std::size_t count) {
    tabs_->setTabText(static_cast<int>(names().indexOf(name)), count == 0 ? name : tr("%1 (%2)").arg(name).arg(count));
}

void PanelStack::hideTabs() {
    bar_->hide();
}

void PanelStack::setFoldable(bool foldable) {
    fold_->setVisible(foldable);
    setFolded(foldable && isFolded());
}

bool PanelStack::isFolded() const {
    return maximumHeight() == barHeight;
}

void PanelStack::setFolded(bool folded) {
    const QString name = folded ? tr("Unfold this panel") : tr("Fold this panel, for more room below");
    fold_->setIcon(theme::icon(folded ? "unfold" : "fold", theme::Color::MutedText));
    fold_->setToolTip(name);
    fold_->setAccessibleName(name);
    if (folded != isFolded()) {
        pages_->setHidden(folded);
        theme::setLook(tabs_, folded ? theme::Look::Muted : theme::Look::Plain);
        setMaximumHeight(folded ? barHeight : QWIDGETSIZE_MAX);
        Q_EMIT foldChanged();
    }
}

QWidget* PanelStack::showCurrent() {
    Panel& panel = panels_.at(static_cast<std::size_t>(tabs_->currentIndex()));
    if (!panel.widget) {
        panel.widget = panel.build();
        pages_->addWidget(panel.widget);
    }
    pages_->setCurrentWidget(panel.widget);
    return panel.widget;
}

void PanelStack::showEvent(QShowEvent*) {
    showCurrent();
    Q_EMIT visibilityChanged();
}

void PanelStack::hideEvent(QHideEvent*) {
    Q_EMIT visibilityChanged();
}

} // namespace graphloupe
