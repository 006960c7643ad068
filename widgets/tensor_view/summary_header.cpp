#include "widgets/tensor_view/summary_header.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/elided_label.h"
#include "widgets/controls/flow_layout.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QHBoxLayout>
#include <QLabel>

#include <cmath>

namespace graphloupe {
namespace {

void showFigure(QLabel& label, double number) {
    label.setText(std::isnan(number) ? "–" : numberText(number, 4));
    label.setToolTip(SummaryHeader::tr("%1, over the finite elements").arg(numberText(number, 9)));
}

} // namespace

SummaryHeader::SummaryHeader(QWidget* besideType)
    : name_(new ElidedLabel(ElidedLabel::Kind::Name)), type_(new ElidedLabel), badges_(plainLabel()),
      tools_(new QHBoxLayout), figures_(new QWidget) {
    QFont bold = font();
    bold.setWeight(QFont::DemiBold);
    name_->setFont(bold);
    name_->setObjectName("tensorName");
    type_->setMuted();
    type_->setObjectName("tensorType");
    badges_->setObjectName("tensorBadges");
    tools_->setSpacing(0);
    tools_->addWidget(name_, 1);
    tools_->addWidget(badges_);
    tools_->addSpacing(4);

    (new FlowLayout(figures_, {10, 1}))->setContentsMargins(0, 3, 0, 0);
    min_ = addFigure("min");
    max_ = addFigure("max");
    mean_ = addFigure("mean");
    deviation_ = addFigure("std");
    nans_ = addFigure("NaN");
    infs_ = addFigure("Inf");
    zeros_ = addFigure("zeros");

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 1, 6, 0);
    layout->setSpacing(0);
    layout->addLayout(tools_);
    auto* typeRow = new QHBoxLayout;
    typeRow->addWidget(type_, 7);
    typeRow->addWidget(besideType, 3);
    layout->addLayout(typeRow);
    layout->addWidget(figures_);
}

QLabel* SummaryHeader::addFigure(const char* title) {
    QLabel* name = plainLabel(title);
    theme::setLook(name, theme::Look::Muted);
    auto* value = new QLabel;
    value->setObjectName(title);
    value->setFont(theme::monospaceFont());
    value->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
    connect(value, &QLabel::linkActivated, this,
            [this](const QString& link) { Q_EMIT elementPicked(link.toLongLong()); });
    auto* pair = new QWidget;
    auto* row = new QHBoxLayout(pair);
    row->setContentsMargins({});
    row->setSpacing(4);
    row->addWidget(name);
    row->addWidget(value);
    figures_->layout()->addWidget(pair);
    return value;
}

void SummaryHeader::setName(const QString& name, const QList<TensorView::Badge>& badges) {
    name_->setText(name);
    QStringList words;
    QStringList explanations;
    for (const TensorView::Badge& badge : badges) {
        words << badge.text;
        explanations << badge.explanation;
    }
    badges_->setVisible(!badges.isEmpty());
    badges_->setText(words.join(", "));
    badges_->setToolTip(plainToolTip(explanations.join('\n')));
    if (!badges.isEmpty()) {
        badges_->setStyleSheet(
            QStringLiteral(
                "QLabel { color: %1; border: 1px solid %1; border-radius: 8px; padding: 0 4px; margin: 3px 0 }")
                .arg(theme::color(theme::Color::Warning).name()));
    }
}

void SummaryHeader::setType(const QString& text) {
    type_->setText(text);
}

void SummaryHeader::setStatistics(const Statistics& statistics) {
    figures_->setVisible(statistics.finiteCount + statistics.nanCount + statistics.infCount > 0);
    showFigure(*min_, statistics.min);
    showFigure(*max_, statistics.max);
    showFigure(*mean_, statistics.mean);
    // As wide as a usual number, so that the lines keep still when it arrives.
    deviation_->setText(QStringLiteral("–").leftJustified(6));
    const auto badCount = [](std::int64_t count, std::int64_t first) {
        return count == 0 ? QStringLiteral("0")
                          : QStringLiteral("<a href='%1' style='color: %2'>%3</a>")
                                .arg(first)
                                .arg(theme::color(theme::Color::Error).name(), countText(count));
    };
    nans_->setText(badCount(statistics.nanCount, statistics.firstNan));
    infs_->setText(badCount(statistics.infCount, statistics.firstInf));
    zeros_->setText(countText(statistics.zeroCount));
}

void SummaryHeader::setDeviation(double deviation) {
    showFigure(*deviation_, deviation);
}

void SummaryHeader::addTool(QWidget* tool) {
    tools_->addWidget(tool);
}

} // namespace graphloupe
