#include "widgets/debugger/value_list.h"

#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/layout/scene.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/session_panel.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/theme/theme.h"

#include <QHeaderView>
#include <QTreeWidget>

namespace graphloupe {
namespace {

constexpr std::size_t operandLimit = 200;

QString contentText(const DebugSession& session, ValueId value, const ValueSummary& summary) {
    if (!summary.exists) {
        const Datum* constant = constantOf(session.model(), value);
        const bool isSmall = constant && (!constant->isTensor() || constant->tensor().isSmallAndWhole(4));
        return isSmall                           ? displayText(datumText(*constant))
               : constant || !session.isActive() ? QString()
               : session.isRunning()             ? QObject::tr("running…")
                                                 : QObject::tr("not computed yet");
    }
    const Statistics& statistics = summary.statistics;
    const bool hasRange = statistics.finiteCount + statistics.nanCount + statistics.infCount > 0;
    const bool isScalar = statistics.count == 1 && isFloat(summary.type.dtype) && statistics.finiteCount == 1;
    QString text = hasRange && (statistics.count > 4 || isScalar || summary.text == typeText(summary.type))
                       ? rangeText(statistics)
                       : displayText(summary.text);
    if (summary.replaced) {
        return QObject::tr("replaced: %1").arg(text);
    }
    return summary.madeUp ? QObject::tr("from random weights: %1").arg(text) : text;
}

void showRows(QTreeWidget* list, const DebugSession& session, const std::vector<ListedValue>& values,
              const std::vector<ValueSummary>& summaries) {
    const QSignalBlocker quiet(list);
    while (list->topLevelItemCount() > std::ssize(values)) {
        delete list->topLevelItem(list->topLevelItemCount() - 1);
    }
    for (int i = 0; i < std::ssize(values); ++i) {
        const auto& [value, icon, asReturned] = values[i];
        const ValueSummary& summary = summaries[i];
        QTreeWidgetItem* row = i < list->topLevelItemCount() ? list->topLevelItem(i) : new QTreeWidgetItem(list);
        const Type& type = summary.exists ? summary.type : session.document().analysis().typeOf(value);
        const QStringList texts{valueName(session.model(), value),
                                type.isKnown() ? displayText(typeText(type)) : QString(),
                                contentText(session, value, summary)};
        // Without headings it is the narrow list of a node's operands, whose usual dtype goes without saying.
        const QStringList shown = list->isHeaderHidden() ? QStringList{texts[0], edgeText(type), texts[2]} : texts;
        for (int column = 0; column < texts.size(); ++column) {
            row->setText(column, shown[column].isEmpty() ? texts[column] : shown[column]);
            row->setToolTip(column, plainToolTip(texts.join('\n').trimmed()));
        }
        const bool isBad = summary.statistics.nanCount + summary.statistics.infCount > 0;
        const bool isDoubtful =
            summary.madeUp || summary.replaced || (summary.exists && session.derivedValues().contains(value));
        row->setForeground(1, theme::color(theme::Color::MutedText));
        row->setForeground(2, theme::color(isBad            ? theme::Color::Error
                                           : isDoubtful     ? theme::Color::Warning
                                           : summary.exists ? theme::Color::Text
                                                            : theme::Color::MutedText));
        row->setIcon(0, theme::icon(icon, theme::Color::MutedText));
        row->setData(0, Qt::UserRole, value.index);
    }
}

} // namespace

QTreeWidget* makeValueList(const QString& name, const QString& emptyText) {
    QTreeWidget* list = makeList(name, {QObject::tr("Value"), QObject::tr("Type"), QObject::tr("Holds")}, emptyText);
    list->header()->setSectionResizeMode(QHeaderView::Stretch);
    list->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    list->header()->setStretchLastSection(false);
    shortenNamesIn(*list, 0);
    return list;
}

ValueId valueOf(const QTreeWidgetItem* row) {
    return row ? ValueId{row->data(0, Qt::UserRole).toUInt()} : ValueId();
}

void fillValueList(QTreeWidget* list, DebugSession& session, const std::vector<ListedValue>& values, QObject* context,
                   std::function<void(const std::vector<ValueSummary>&)> done) {
    const auto show = [list, &session, values, done = std::move(done)](Reply<std::vector<ValueSummary>> reply) {
        reply.value.resize(values.size());
        showRows(list, session, values, reply.value);
        if (done) {
            done(reply.value);
        }
    };
    if (!session.isAtRest() || values.empty()) {
        show({});
        return;
    }
    std::vector<ValueRef> references;
    for (const ListedValue& listed : values) {
        references.push_back(session.refer(listed.value, listed.asReturned));
    }
    session.client().summarize(std::move(references), context, show);
}

void peekValue(DebugSession& session, ValueId value, QObject* context,
               std::function<void(const Type&, const QString&)> done) {
    if (!session.hasValue(value)) {
        return;
    }
    const auto tell = [&session, value, done = std::move(done)](const Reply<std::vector<ValueSummary>>& reply) {
        if (!reply.error.empty() || !reply.value[0].exists) {
            return;
        }
        const ValueSummary& summary = reply.value[0];
        QString text = contentText(session, value, summary);
        if (summary.statistics.count > 4 && summary.statistics.finiteCount > 0) {
            text += QObject::tr(", mean %1").arg(numberText(summary.statistics.mean, 4));
        }
        done(summary.type,
             session.derivedValues().contains(value) ? text + QObject::tr("\nfrom a replaced value") : text);
    };
    session.client().summarize({session.refer(value)}, context, tell);
}

std::vector<ListedValue> operandsOf(const Model& model, const std::vector<NodeId>& nodes) {
    const std::unordered_set<NodeId> members(nodes.begin(), nodes.end());
    std::vector<ListedValue> inputs;
    std::vector<ListedValue> outputs;
    std::unordered_set<ValueId> seen;
    for (const NodeId node : nodes) {
        for (const ValueId input : dependencies(model, node)) {
            const bool isConstant = constantOf(model, input) != nullptr;
            if (!members.contains(model[input].producer) && (nodes.size() == 1 || !isConstant) &&
                inputs.size() < operandLimit && seen.insert(input).second) {
                inputs.push_back({input, isConstant ? "weight" : "input"});
            }
        }
        for (const ValueId output : model[node].outputs) {
            const auto isOutside = [&](const Use& use) { return !members.contains(use.node); };
            if (output && outputs.size() < operandLimit &&
                (nodes.size() == 1 || std::ranges::any_of(model[output].uses, isOutside))) {
                outputs.push_back({output, "output"});
            }
        }
    }
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    return inputs;
}

} // namespace graphloupe
