#include "widgets/tensor_view/scalar_page.h"

#include "core/ir/elements.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

#include <QLabel>
#include <QVBoxLayout>

namespace graphloupe {

ScalarPage::ScalarPage() : value_(paragraph({})) {
    QFont font = theme::monospaceFont();
    font.setPointSize(18);
    value_->setFont(font);
    value_->setObjectName("scalarValue");
    value_->setAlignment(Qt::AlignHCenter | Qt::AlignTop);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 24, 8, 8);
    layout->addWidget(value_);
}

void ScalarPage::refresh(bool) {
    constexpr qsizetype longest = 400;
    TensorQuery query = subject_.query(TensorQuery::Kind::Cells);
    query.slice = {0, {TensorSlice::Axis{}}};
    query.rows = query.columns = 1;
    channel_.ask(subject_.source, query, [this](const TensorAnswer& answer) {
        const bool isNan = subject_.statistics.nanCount > 0 && isFloat(subject_.dtype);
        value_->setText(isNan ? "NaN" : displayText(elementText(answer.data.tensor(), 0)).left(longest));
    });
}

} // namespace graphloupe
