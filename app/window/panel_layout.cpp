#include "app/window/panel_layout.h"

#include "app/window/settings.h"
#include "widgets/controls/panel_stack.h"
#include "widgets/controls/parts.h"

namespace graphloupe {
namespace {

using Side = PanelLayout::Side;

constexpr std::array sides{Side::Left, Side::Right, Side::Bottom, Side::Tensor};
constexpr std::array sideNames{"left", "right", "bottom", "tensor"};

QString shownKey(Side side) {
    return QStringLiteral("panels/%1-shown").arg(sideNames[static_cast<std::size_t>(side)]);
}

QSplitter* thin(QSplitter* splitter) {
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    return splitter;
}

} // namespace

PanelLayout::PanelLayout(QWidget* center, bool hasSource, QWidget* parent)
    : QSplitter(parent), stacks_{new PanelStack(tr("Left panels")), new PanelStack(tr("Right panels")),
                                 new PanelStack(tr("Bottom panels")), new PanelStack(tr("Tensor panel"))},
      middle_(thin(new QSplitter(Qt::Vertical))), right_(thin(new QSplitter(Qt::Vertical))), hasSource_(hasSource) {
    middle_->addWidget(center);
    middle_->addWidget(&stack(Side::Bottom));
    middle_->setStretchFactor(0, 1);
    right_->addWidget(&stack(Side::Right));
    right_->addWidget(&stack(Side::Tensor));
    thin(this)->addWidget(&stack(Side::Left));
    addWidget(middle_);
    addWidget(right_);
    setStretchFactor(1, 1);

    stack(Side::Tensor).hideTabs();
    right_->setObjectName("inspectorAndTensor");
    right_->setHandleWidth(7);
    connect(&stack(Side::Tensor), &PanelStack::visibilityChanged, this, [this] {
        stack(Side::Right).setFoldable(!stack(Side::Tensor).isHidden());
        hasMadeRoom_ = hasMadeRoom_ && !stack(Side::Tensor).isHidden();
    });
    connect(&stack(Side::Right), &PanelStack::foldChanged, this, &PanelLayout::restoreSizes);

    for (const Side side : sides) {
        const bool usual = side == Side::Left || side == Side::Right;
        if (!settings::value(shownKey(side), usual).toBool()) {
            paneOf(side)->hide();
        }
        connect(&stack(side), &PanelStack::visibilityChanged, this, &PanelLayout::changed);
    }
    for (QSplitter* splitter : {static_cast<QSplitter*>(this), middle_, right_}) {
        connect(splitter, &QSplitter::splitterMoved, this, &PanelLayout::rememberSizes);
    }
}

QWidget* PanelLayout::paneOf(Side side) const {
    return side == Side::Right ? static_cast<QWidget*>(right_) : &stack(side);
}

bool PanelLayout::isShown(Side side) const {
    return !paneOf(side)->isHidden();
}

void PanelLayout::setShown(Side side, bool shown) {
    paneOf(side)->setVisible(shown);
    settings::setValue(shownKey(side), shown);
    restoreSizes();
}

QWidget* PanelLayout::bringUp(const QString& panel) {
    for (const Side side : sides) {
        if (stack(side).names().contains(panel)) {
            const bool wasVisible = stack(side).isVisible();
            if (side == Side::Right || side == Side::Tensor) {
                right_->show();
            }
            QWidget* widget = stack(side).bringUp(panel);
            if (!wasVisible) {
                restoreSizes();
            }
            return widget;
        }
    }
    return nullptr;
}

void PanelLayout::makeRoomForTensor() {
    constexpr int shortestForBoth = 780;
    if (height() < shortestForBoth && !std::exchange(hasMadeRoom_, true)) {
        stack(Side::Right).setFolded(true);
    }
}

void PanelLayout::reset() {
    for (const Side side : sides) {
        settings::setValue(sizeKey(side), 0);
        setShown(side, side == Side::Left || side == Side::Right);
    }
}

QString PanelLayout::sizeKey(Side side) const {
    const char* name = side == Side::Left && hasSource_ ? "source" : sideNames[static_cast<std::size_t>(side)];
    return QStringLiteral("panels/%1-size").arg(name);
}

void PanelLayout::showEvent(QShowEvent* event) {
    QSplitter::showEvent(event);
    restoreSizes();
}

void PanelLayout::restoreSizes() {
    const auto sizeOf = [&](Side side, int usual) {
        const int stored = settings::value(sizeKey(side)).toInt();
        return !isShown(side) ? 0 : stored > 0 ? stored : usual;
    };
    const int left = sizeOf(Side::Left, hasSource_ ? std::max(340, width() * 28 / 100) : 264);
    const int right = sizeOf(Side::Right, std::clamp(width() * 28 / 100, 384, 460));
    setSizes({left, std::max(1, width() - left - right - 2), right});
    const int bottom = sizeOf(Side::Bottom, std::max(180, height() / 4));
    middle_->setSizes({std::max(1, height() - bottom - 1), bottom});
    const int tensor = stack(Side::Right).isFolded() ? height() - barHeight - right_->handleWidth()
                                                     : sizeOf(Side::Tensor, height() * 11 / 20);
    right_->setSizes({std::max(1, height() - tensor - right_->handleWidth()), tensor});
}

void PanelLayout::rememberSizes() {
    for (const Side side : sides) {
        if (const QWidget* pane = paneOf(side);
            pane->isVisible() && !(side == Side::Tensor && stack(Side::Right).isFolded())) {
            settings::setValue(sizeKey(side),
                               side == Side::Left || side == Side::Right ? pane->width() : pane->height());
        }
    }
}

} // namespace graphloupe
