#include "widgets/common/short_name.h"

#include <QRegularExpression>
#include <QStringList>

#include <algorithm>
#include <numeric>
#include <vector>

namespace graphloupe {

namespace {

/// Each with the separator that ends it. A number stays with the word before it.
QStringList partsOfName(const QString& name) {
    static const QRegularExpression afterScope(R"((?<=[/.])(?=\D))");
    static const QRegularExpression afterWord(R"((?<=_)(?=\D))");
    const QStringList scopes = name.split(afterScope, Qt::SkipEmptyParts);
    return scopes.size() > 1 ? scopes : name.split(afterWord, Qt::SkipEmptyParts);
}

/// The parts that may go, in the order in which they do.
std::vector<qsizetype> omissionOrder(const QStringList& parts) {
    std::vector<qsizetype> order;
    std::vector<qsizetype> numbered;
    for (qsizetype index = 0; index + 1 < parts.size(); ++index) {
        const bool hasNumber = std::ranges::any_of(parts[index], [](QChar c) { return c.isDigit(); });
        const bool isRepeatedByNext = parts[index + 1].startsWith(parts[index].chopped(1));
        (hasNumber && !isRepeatedByNext ? numbered : order).push_back(index);
    }
    order.insert(order.end(), numbered.rbegin(), numbered.rend() - (numbered.empty() ? 0 : 1));
    return order;
}

} // namespace

QString elideName(const QString& name, const QFontMetrics& metrics, int width) {
    constexpr qsizetype longestPath = 600;
    if (name.size() > longestPath || metrics.horizontalAdvance(name) <= width) {
        return metrics.elidedText(name, Qt::ElideMiddle, width + 1);
    }
    static const QRegularExpression usualEnding("_output_0$");
    QStringList parts = partsOfName(QString(name).replace(usualEnding, "…"));
    static const QRegularExpression gaps("…+");
    const auto joined = [&] { return parts.join(QString()).replace(gaps, "…"); };
    const std::vector<qsizetype> order = omissionOrder(parts);
    for (auto next = order.begin(); next != order.end() && metrics.horizontalAdvance(joined()) > width; ++next) {
        parts[*next] = "…";
    }
    static const QRegularExpression wordBeforeNumber(R"(^[^\d…]+(?=\d))");
    for (qsizetype index = 0; index + 1 < parts.size() && metrics.horizontalAdvance(joined()) > width; ++index) {
        parts[index].replace(wordBeforeNumber, "…");
    }
    return metrics.elidedText(joined(), parts.size() > 1 ? Qt::ElideRight : Qt::ElideMiddle, width + 1);
}

} // namespace graphloupe
