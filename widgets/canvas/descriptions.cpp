#include "widgets/canvas/descriptions.h"

#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "widgets/common/plain_text.h"

namespace graphloupe {
namespace {

QString countOf(double count) {
    return QString::fromStdString(roundedCountText(count));
}

QString bytesOf(double bytes) {
    return QString::fromStdString(byteCountText(static_cast<std::uint64_t>(bytes)));
}

void addCost(QStringList& lines, const Cost& cost) {
    if (cost.parameters > 0) {
        lines += Canvas::tr("%1 parameters, %2")
                     .arg(countOf(static_cast<double>(cost.parameters)), bytesOf(static_cast<double>(cost.bytes)));
    }
    if (cost.multiplyAdds > 0) {
        lines += (cost.symbolic ? Canvas::tr("%1 multiply-adds, with symbolic dimensions as 1")
                                : Canvas::tr("%1 multiply-adds"))
                     .arg(countOf(cost.multiplyAdds));
    }
}

QStringList describeValue(const Scene& scene, ValueId id, const Type& real) {
    const Model& model = *scene.model;
    const Value& value = model[id];
    QStringList lines{displayText(value.name), displayText(typeText(real.isKnown() ? real : scene.typeOf(id)))};
    if (value.producer) {
        lines += Canvas::tr("from %1").arg(displayText(nodeLabel(model, value.producer)));
    } else if (value.role == Value::Role::Undefined) {
        lines += Canvas::tr("Nothing in the model defines it.");
    }
    if (value.uses.size() > 1) {
        lines += Canvas::tr("%1 uses").arg(value.uses.size());
    }
    return lines;
}

} // namespace

QString describe(const Scene& scene, const CanvasTarget& target, const Type& real) {
    const Model& model = *scene.model;
    QStringList lines;
    if (model.contains(target.value)) {
        lines = describeValue(scene, target.value, real);
        if (model.contains(target.use.node)) {
            lines += Canvas::tr("to input %1 of %2")
                         .arg(target.use.slot)
                         .arg(displayText(nodeLabel(model, target.use.node)));
        }
    } else if (model.contains(target.node)) {
        lines = {displayText(model[target.node].op), displayText(nodeLabel(model, target.node))};
        addCost(lines, costOf(model, *scene.shapes, std::span(&target.node, 1)));
    } else if (target.group) {
        lines = {displayText(scene.tree->pathOf(target.group)),
                 Canvas::tr("%1 nodes").arg((*scene.tree)[target.group].nodeCount)};
        addCost(lines, (*scene.summaries)[target.group.index].cost);
    }
    lines.removeAll(QString());
    return lines.join(u'\n');
}

Overlay costOverlay(const Scene& scene, CostMeasure measure) {
    const Model& model = *scene.model;
    std::vector<NodeId> nodes;
    for (const GraphId graph : graphTree(model, scene.tree->graph())) {
        nodes.insert(nodes.end(), model[graph].nodes.begin(), model[graph].nodes.end());
    }
    const auto index = static_cast<std::size_t>(measure);
    Overlay overlay{
        .title = std::array{Canvas::tr("Parameters"), Canvas::tr("Weight bytes"), Canvas::tr("Multiply-adds")}[index],
        .text = measure == CostMeasure::Bytes ? bytesOf : countOf};
    const std::vector<Cost> costs = costByNode(model, *scene.shapes, nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const std::array numbers{static_cast<double>(costs[i].parameters), static_cast<double>(costs[i].bytes),
                                 costs[i].multiplyAdds};
        if (numbers[index] > 0) {
            overlay.values[nodes[i]] = numbers[index];
        }
    }
    if (measure == CostMeasure::MultiplyAdds && std::ranges::any_of(costs, &Cost::symbolic)) {
        overlay.title += Canvas::tr(", symbolic dimensions as 1");
    }
    return overlay;
}

} // namespace graphloupe
