#include "widgets/tensor_view/summary_header.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/elided_label.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QGridLayout>
#include <QLabel>

namespace graphloupe {

SummaryHeader::SummaryHeader(QWidget* besideType)
    : name_(new ElidedLabel(Qt::ElideMiddle)), type_(new ElidedLabel), badges_(plainLabel()), tools_(new QHBoxLayout),
      figures_(new QWidget) {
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

    auto* grid = new QGridLayout(figures_);
    grid->setContentsMargins(0, 3, 0, 0);
    grid->setVerticalSpacing(1);
    const std::array titles{"min", "max", "mean", "NaN", "Inf", "zeros"};
    for (int i = 0; i < std::ssize(titles); ++i) {
        QLabel* title = plainLabel(titles[i]);
        theme::setLook(title, theme::Look::Muted);
        values_[i] = new QLabel;
        values_[i]->setObjectName(titles[i]);
        values_[i]->setFont(theme::monospaceFont());
        values_[i]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        values_[i]->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
        connect(values_[i], &QLabel::linkActivated, this,
                [this](const QString& link) { Q_EMIT elementPicked(link.toLongLong()); });
        grid->addWidget(title, i / 3, i % 3 * 2);
        grid->addWidget(values_[i], i / 3, i % 3 * 2 + 1);
        grid->setColumnStretch(i % 3 * 2 + 1, 1);
    }

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 1, 6, 0);
    layout->setSpacing(0);
    layout->addLayout(tools_);
    auto* typeRow = new QHBoxLayout;
    typeRow->addWidget(type_, 3);
    typeRow->addWidget(besideType, 2);
    layout->addLayout(typeRow);
    layout->addWidget(figures_);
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
    const std::array numbers{statistics.min, statistics.max, statistics.mean};
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        values_[i]->setText(statistics.finiteCount > 0 ? numberText(numbers[i], 4) : "–");
        values_[i]->setToolTip(tr("%1, over the finite elements").arg(numberText(numbers[i], 9)));
    }
    const auto badCount = [](std::int64_t count, std::int64_t first) {
        return count == 0 ? QStringLiteral("0")
                          : QStringLiteral("<a href='%1' style='color: %2'>%3</a>")
                                .arg(first)
                                .arg(theme::color(theme::Color::Error).name(), countText(count));
    };
    values_[3]->setText(badCount(statistics.nanCount, statistics.firstNan));
    values_[4]->setText(badCount(statistics.infCount, statistics.firstInf));
    values_[5]->setText(countText(statistics.zeroCount));
}

void SummaryHeader::addTool(QWidget* tool) {
    tools_->addWidget(tool);
}

} // namespace graphloupe
