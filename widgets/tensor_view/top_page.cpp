#include "widgets/tensor_view/top_page.h"

#include "core/ir/elements.h"
#include "widgets/theme/theme.h"

#include <QComboBox>
#include <QGridLayout>
#include <QSpinBox>
#include <QTreeWidget>

namespace graphloupe {

TopPage::TopPage() : order_(new QComboBox), count_(new QSpinBox), list_(new QTreeWidget) {
    // In the order of TensorQuery::Order.
    order_->addItems({tr("Largest"), tr("Smallest"), tr("Largest magnitude"), tr("NaN and Inf")});
    order_->setAccessibleName(tr("Order"));
    count_->setRange(1, 1000);
    count_->setValue(20);
    count_->setAccessibleName(tr("Number of elements"));
    list_->setHeaderLabels({"#", tr("Index"), tr("Value")});
    list_->setRootIsDecorated(false);
    list_->setAccessibleName(tr("Top elements"));
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(8, 4, 8, 0);
    layout->addWidget(order_, 0, 0);
    layout->addWidget(count_, 0, 1);
    layout->addWidget(list_, 1, 0, 1, 2);
    layout->setColumnStretch(0, 1);
    connect(order_, &QComboBox::currentIndexChanged, this, [this] { refresh(true); });
    connect(count_, &QSpinBox::valueChanged, this, [this] { refresh(true); });
    connect(list_, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { Q_EMIT elementPicked(item->data(0, Qt::UserRole).toLongLong()); });
}

void TopPage::refresh(bool) {
    list_->clear();
    TensorQuery query = subject_.query(TensorQuery::Kind::Top);
    query.order = static_cast<TensorQuery::Order>(order_->currentIndex());
    query.count = count_->value();
    channel_.ask(subject_.source, query, [this](const TensorAnswer& answer) {
        list_->clear();
        for (std::int64_t i = 0; i < std::ssize(answer.numbers); ++i) {
            auto* item =
                new QTreeWidgetItem(list_, {QString::number(i + 1),
                                            QString::fromStdString(coordinatesText(answer.numbers[i], subject_.sizes)),
                                            QString::fromStdString(elementText(answer.data.tensor(), i))});
            item->setData(0, Qt::UserRole, qlonglong{answer.numbers[i]});
            item->setFont(1, theme::monospaceFont());
            item->setFont(2, theme::monospaceFont());
        }
        list_->resizeColumnToContents(0);
        list_->resizeColumnToContents(1);
    });
}

} // namespace graphloupe
