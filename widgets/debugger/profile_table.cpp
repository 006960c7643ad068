#include "widgets/debugger/profile_table.h"

#include "core/base/text.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/session_panel.h"
#include "widgets/tensor_view/number_text.h"

namespace graphloupe {
namespace {

std::vector<ProfileTable::Row> tableRowsOf(const std::vector<ProfileRow>& timed) {
    std::vector<ProfileTable::Row> rows;
    std::ranges::transform(timed, std::back_inserter(rows),
                           [](const ProfileRow& row) { return ProfileTable::Row{&row}; });
    return rows;
}

} // namespace

ProfileTable::ProfileTable(View view, Snapshot model, RunProfile profile, Progress& progress)
    : view_(view), model_(std::move(model)), profile_(std::move(profile)) {
    std::erase_if(profile_.peak.values, [&](const AliveValue& alive) { return !model_->contains(alive.value); });
    if (view != View::Memory) {
        timed_ = view == View::Operators ? rowsByOperator(*model_, profile_)
                 : view == View::Groups  ? rowsByGroup(*model_, profile_, progress)
                                         : rowsByNode(*model_, profile_);
    }
}

QString ProfileTable::summary() const {
    if (profile_.nodes.empty()) {
        return {};
    }
    const QString peak = displayText(byteCountText(profile_.peak.bytes));
    return view_ == View::Memory
               ? tr("%1 at the peak, plus %2 of weights").arg(peak, displayText(byteCountText(profile_.weightBytes)))
               : tr("%1 in kernels · %2 peak memory").arg(durationText(profile_.seconds), peak);
}

QString ProfileTable::explanation() const {
    if (!profile_.peak.node || !model_->contains(profile_.peak.node)) {
        return {};
    }
    QStringList lines{
        tr("The times leave out %1 of warm-up.").arg(durationText(profile_.warmUpSeconds)),
        tr("The values that are still needed take the most memory at %1.").arg(nodeName(*model_, profile_.peak.node))};
    if (profile_.forgottenSteps > 0) {
        lines << tr("The peak does not cover the first %1 steps.")
                     .arg(countText(static_cast<std::int64_t>(profile_.forgottenSteps)));
    }
    return lines.join('\n');
}

std::vector<ProfileTable::Column> ProfileTable::columns() const {
    using enum Column;
    switch (view_) {
    case View::Memory: return {Size, Share, Detail};
    case View::Ranges: return {Range, Size, Detail};
    default: return {Time, Share, Detail, Size, Runs, Range, Kernel};
    }
}

QString ProfileTable::title(Column column) const {
    const std::array names{tr("Node"), tr("Operator"), tr("Group"), tr("Value"), tr("Node")};
    const std::array details{tr("Operator"), tr("Nodes"), tr("Content"), tr("Type"), tr("Operator")};
    const std::array titles{names.at(static_cast<std::size_t>(view_)),
                            details.at(static_cast<std::size_t>(view_)),
                            tr("Time"),
                            view_ == View::Memory ? tr("Size") : tr("Output"),
                            tr("Share"),
                            tr("Runs"),
                            tr("Range"),
                            tr("Kernel")};
    return titles.at(static_cast<std::size_t>(column));
}

Qt::Alignment ProfileTable::alignmentOf(Column column) {
    return Qt::AlignVCenter | (column >= Column::Time && column <= Column::Runs ? Qt::AlignRight : Qt::AlignLeft);
}

QString ProfileTable::widestText(Column column) {
    constexpr std::array texts{"",
                               "float32[1,128,768]",
                               "000.0 ms",
                               "000.0 MiB",
                               "100.0%",
                               "000,000",
                               "-0.0000 to 00.0000",
                               "libtorch aten::add.Tensor"};
    return texts.at(static_cast<std::size_t>(column));
}

std::vector<ProfileTable::Row> ProfileTable::rows() const {
    std::vector<Row> rows = tableRowsOf(timed_);
    if (view_ == View::Memory) {
        for (const AliveValue& alive : profile_.peak.values) {
            rows.push_back({nullptr, &alive});
        }
    }
    return rows;
}

std::vector<ProfileTable::Row> ProfileTable::partsOf(Row row) {
    return row.timed ? tableRowsOf(row.timed->parts) : std::vector<Row>();
}

bool ProfileTable::hasNonFinite(Row row) {
    return row.timed && row.timed->sum.statistics.nanCount + row.timed->sum.statistics.infCount > 0;
}

double ProfileTable::number(Row row, Column column) const {
    if (row.alive) {
        const auto bytes = static_cast<double>(row.alive->bytes);
        return column == Column::Share ? bytes / static_cast<double>(profile_.peak.bytes) : bytes;
    }
    const NodeProfile& sum = row.timed->sum;
    switch (column) {
    case Column::Size: return static_cast<double>(sum.bytes);
    case Column::Share: return profile_.seconds > 0 ? sum.seconds / profile_.seconds : 0;
    case Column::Runs: return static_cast<double>(sum.count);
    case Column::Range: return hasNonFinite(row) ? qInf() : sum.statistics.largestMagnitude();
    default: return sum.seconds;
    }
}

QString ProfileTable::detail(Row row) const {
    if (row.alive) {
        return displayText(typeText(row.alive->type));
    }
    if (row.timed->sum.node) {
        return displayText((*model_)[row.timed->sum.node].op);
    }
    return row.timed->nodes == 1 ? tr("1 node")
                                 : tr("%1 nodes").arg(countText(static_cast<std::int64_t>(row.timed->nodes)));
}

QString ProfileTable::text(Row row, Column column) const {
    switch (column) {
    case Column::Name: return row.alive ? valueName(*model_, row.alive->value) : displayText(row.timed->name);
    case Column::Detail: return detail(row);
    case Column::Size: return displayText(byteCountText(row.alive ? row.alive->bytes : row.timed->sum.bytes));
    case Column::Share: return QString::number(number(row, column) * 100, 'f', 1) + '%';
    case Column::Time: return row.timed ? durationText(row.timed->sum.seconds) : QString();
    case Column::Runs: return row.timed ? countText(static_cast<std::int64_t>(row.timed->sum.count)) : QString();
    case Column::Range: return row.timed ? rangeText(row.timed->sum.statistics) : QString();
    case Column::Kernel: return row.timed ? displayText(row.timed->sum.kernel) : QString();
    }
    return {};
}

QString ProfileTable::description(Row row) const {
    QStringList lines{text(row, Column::Name)};
    for (const Column column : columns()) {
        lines << title(column) + ": " + text(row, column);
    }
    return lines.join('\n');
}

bool ProfileTable::isLess(Row a, Row b, Column column) const {
    if (column == Column::Detail && view_ == View::Operators) {
        return a.timed->nodes < b.timed->nodes;
    }
    const bool isNumber = column >= Column::Time && column <= Column::Range;
    return isNumber ? number(a, column) < number(b, column) : text(a, column) < text(b, column);
}

} // namespace graphloupe
