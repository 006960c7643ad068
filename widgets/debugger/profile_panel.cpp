#include "widgets/debugger/profile_panel.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

enum Column : std::uint8_t { Name, Operator, Time, Share, Runs, Size, Range, Kernel };

/// Makes its texts only when they are shown, since a model may have 100,000 nodes.
class ProfileRow : public QTreeWidgetItem {
public:
    ProfileRow(NodeProfile profile, QString name, QString op, double total)
        : profile_(std::move(profile)), name_(std::move(name)), op_(std::move(op)),
          share_(total > 0 ? profile_.seconds / total : 0) {}

    NodeId node() const { return profile_.node; }

    QVariant data(int column, int role) const override {
        switch (role) {
        case Qt::DisplayRole: return textOf(column);
        case Qt::ToolTipRole: return plainToolTip(textOf(column));
        case Qt::TextAlignmentRole:
            return QVariant::fromValue(Qt::AlignVCenter |
                                       (isNumeric(column) && column != Range ? Qt::AlignRight : Qt::AlignLeft));
        case Qt::ForegroundRole: return column == Range && isBad() ? theme::color(theme::Color::Error) : QVariant();
        default: return {};
        }
    }

    bool operator<(const QTreeWidgetItem& item) const override {
        const auto& other = static_cast<const ProfileRow&>(item);
        const int column = treeWidget()->sortColumn();
        return isNumeric(column) ? numberOf(column) < other.numberOf(column) : textOf(column) < other.textOf(column);
    }

private:
    static bool isNumeric(int column) { return column >= Time && column <= Range; }
    bool isBad() const { return profile_.statistics.nanCount + profile_.statistics.infCount > 0; }

    double numberOf(int column) const {
        switch (column) {
        case Runs: return static_cast<double>(profile_.count);
        case Size: return static_cast<double>(profile_.bytes);
        case Range: return isBad() ? qInf() : profile_.statistics.largestMagnitude();
        default: return profile_.seconds;
        }
    }

    QString textOf(int column) const {
        switch (column) {
        case Name: return name_;
        case Operator: return op_;
        case Time: return durationText(profile_.seconds);
        case Share: return QString::number(share_ * 100, 'f', 1) + '%';
        case Runs: return countText(static_cast<std::int64_t>(profile_.count));
        case Size: return displayText(byteCountText(profile_.bytes));
        case Range: return rangeText(profile_.statistics);
        default: return displayText(profile_.kernel);
        }
    }

    NodeProfile profile_;
    QString name_;
    QString op_;
    double share_;
};

QList<QTreeWidgetItem*> rowsByOperator(const Model& model, const std::vector<NodeProfile>& profile, double total) {
    std::map<std::string, std::pair<NodeProfile, int>> sums;
    for (const NodeProfile& entry : profile) {
        auto& [sum, nodes] = sums[model[entry.node].op];
        sum.kernel = nodes++ == 0 || sum.kernel == entry.kernel ? entry.kernel : "several";
        sum.count += entry.count;
        sum.seconds += entry.seconds;
        sum.bytes += entry.bytes;
        sum.statistics.append(entry.statistics);
    }
    QList<QTreeWidgetItem*> rows;
    for (const auto& [op, sum] : sums) {
        rows << new ProfileRow(
            sum.first, sum.second == 1 ? ProfilePanel::tr("1 node") : ProfilePanel::tr("%1 nodes").arg(sum.second),
            displayText(op), total);
    }
    return rows;
}

} // namespace

ProfilePanel::ProfilePanel(DebugSession& session, const QList<QAction*>& overlays)
    : SessionPanel(session), total_(plainLabel()), byOperator_(new QCheckBox(tr("By operator"))),
      list_(makeList(
          tr("Profile"),
          {tr("Node"), tr("Operator"), tr("Time"), tr("Share"), tr("Runs"), tr("Output"), tr("Range"), tr("Kernel")},
          tr("Run the model to see where its time and memory go."))) {
    theme::setLook(total_, theme::Look::Muted);
    total_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(8, 4, 8, 0);
    bar->addWidget(byOperator_);
    bar->addSpacing(12);
    bar->addWidget(total_, 1);
    for (QAction* overlay : overlays) {
        auto* button = new QToolButton;
        button->setDefaultAction(overlay);
        bar->addWidget(button);
    }
    const std::array widths{26, 14, 10, 8, 6, 11, 22};
    for (int column = 0; column < std::ssize(widths); ++column) {
        list_->setColumnWidth(column, widths[column] * fontMetrics().horizontalAdvance('0'));
        if (column >= Time && column <= Size) {
            list_->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        }
    }
    list_->setSortingEnabled(true);
    list_->sortByColumn(Time, Qt::DescendingOrder);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(list_);
    followRun();
    connect(byOperator_, &QCheckBox::toggled, this, &ProfilePanel::invalidate);
    connect(list_, &QTreeWidget::itemSelectionChanged, this, [this] {
        const auto* row = static_cast<ProfileRow*>(list_->selectedItems().value(0));
        if (row && session_.model().contains(row->node())) {
            session_.document().navigation().goTo(row->node());
        }
    });
}

void ProfilePanel::refresh() {
    if (session_.isAtRest()) {
        session_.client().profile(
            true, context(), [this](Reply<std::vector<NodeProfile>> reply) { showProfile(std::move(reply.value)); });
    } else {
        showProfile({});
    }
}

void ProfilePanel::showProfile(std::vector<NodeProfile> profile) {
    const Model& model = session_.model();
    std::erase_if(profile, [&](const NodeProfile& entry) { return !model.contains(entry.node); });
    double total = 0;
    for (const NodeProfile& entry : profile) {
        total += entry.seconds;
    }
    QList<QTreeWidgetItem*> rows;
    if (byOperator_->isChecked()) {
        rows = rowsByOperator(model, profile, total);
    } else {
        for (const NodeProfile& entry : profile) {
            rows << new ProfileRow(entry, nodeName(model, entry.node), displayText(model[entry.node].op), total);
        }
    }
    const QSignalBlocker quiet(list_);
    list_->setSortingEnabled(false);
    list_->clear();
    list_->addTopLevelItems(rows);
    list_->setSortingEnabled(true);
    const QString summary = tr("%1 in kernels · %2 of values kept")
                                .arg(durationText(total), displayText(byteCountText(session_.state().keptBytes)));
    total_->setText(profile.empty() ? QString()
                    : session_.state().madeUpWeights.empty()
                        ? summary
                        : tr("%1 · ranges come from made-up weights").arg(summary));
}

} // namespace graphloupe
