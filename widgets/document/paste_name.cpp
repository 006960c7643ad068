#include "widgets/document/paste_name.h"

#include "core/ir/dialect.h"
#include "widgets/common/plain_text.h"

#include <QObject>
#include <QRegularExpression>
#include <QStringList>

#include <algorithm>

namespace graphloupe {

namespace {

QString tellingOperators(const Model& model) {
    constexpr qsizetype most = 2;
    QStringList names;
    // The kinds are in the order of how much they say of a model.
    for (std::size_t kind = 0; kind < operatorKindCount; ++kind) {
        for (NodeId id{0}; id.index < model.nodeLimit() && names.size() < most; ++id.index) {
            if (model.contains(id) && operatorKind(model, model[id]) == static_cast<OperatorKind>(kind)) {
                names << displayText(model.dialect().bareName(model[id].op));
                names.removeDuplicates();
            }
        }
    }
    return names.join(", ");
}

} // namespace

QString pasteName(const Model& model) {
    constexpr qsizetype longest = 40;
    static const QRegularExpression anyGraphsName(
        R"(^[\W\d_]*(a?graph|g|main|main_graph|forward|model|torch[_-]jit(-export)?|graphmodule|lambda|construct)?[\W\d_]*$)",
        QRegularExpression::CaseInsensitiveOption);
    const QString graph = model.entry ? displayText(model[model.entry].name) : QString();
    QString name = anyGraphsName.match(graph).hasMatch() ? tellingOperators(model) : graph;
    // Save As offers it as the name of a file.
    static const QRegularExpression unsafe(R"([./\\])");
    name = name.left(longest).replace(unsafe, "_");
    return QStringLiteral("%1 (%2)").arg(name.isEmpty() ? QObject::tr("Paste") : name,
                                         displayText(conventionsOf(model).name));
}

} // namespace graphloupe
