#include "core/analysis/cost.h"
#include "core/analysis/schema.h"
#include "core/analysis/shapes.h"
#include "core/base/text.h"
#include "core/edit/bulk_edits.h"
#include "core/edit/edits.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/editing/typed_text.h"
#include "widgets/inspector/pages.h"

#include <QLineEdit>

#include <map>
#include <ranges>
#include <unordered_set>

namespace graphloupe {
namespace {

/// An attribute or a constant operand that all selected nodes have, or may have.
struct SharedSetting {
    /// Of the first node that has one.
    const Datum* value = nullptr;
    bool varies = false;

    QString text() const { return value && !varies ? fieldText(*value) : QString(); }
    QString placeholder() const {
        return varies ? Form::tr("several values") : value ? QString() : Form::tr("not set");
    }
};

/// `valueIn` gives nothing for a node that cannot have it, and null for one that leaves it out.
std::optional<SharedSetting> sharedSetting(const std::vector<NodeId>& nodes,
                                           const std::function<std::optional<const Datum*>(NodeId)>& valueIn) {
    SharedSetting setting;
    for (const NodeId node : nodes) {
        const std::optional<const Datum*> found = valueIn(node);
        if (!found || (*found && !fitsInField(**found))) {
            return std::nullopt;
        }
        const Datum* value = *found;
        const bool isSame = value && setting.value ? *value == *setting.value : value == setting.value;
        setting.varies |= node != nodes.front() && !isSame;
        setting.value = setting.value ? setting.value : value;
    }
    return setting;
}

const AttributeSchema* attributeSchemaIn(const Model& model, NodeId node, const std::string& name) {
    const OperatorSchema* schema = schemaOf(model, node);
    return schema ? schema->attribute(name) : nullptr;
}

void addSharedAttribute(const Page& page, const std::vector<NodeId>& nodes, const std::string& name) {
    const Model& model = page.model();
    const auto setting = sharedSetting(nodes, [&](NodeId node) -> std::optional<const Datum*> {
        const Attribute* attribute = model[node].findAttribute(name);
        if (attribute ? !attribute->reference.empty() : !attributeSchemaIn(model, node, name)) {
            return std::nullopt;
        }
        return model[node].attribute(name);
    });
    if (!setting) {
        return;
    }
    const Type type = attributeType(attributeSchemaIn(model, nodes.front(), name), setting->value);
    const auto make = [nodes, name, type](const Model& current, const QString& text) {
        const Edit ofFirst = text.isEmpty() ? edits::removeAttribute(current, nodes.front(), name)
                                            : edits::setAttribute(current, nodes.front(), name, parseField(text, type));
        return edits::forEachOf(current, nodes, ofFirst, (text.isEmpty() ? "Remove " : "Set ") + name + " of");
    };
    page.form.row(displayText(name), page.editField(setting->text(), setting->placeholder(), make));
}

void addSharedArgument(const Page& page, const std::vector<NodeId>& nodes, std::size_t slot, const std::string& name) {
    const Model& model = page.model();
    const Node& first = model[nodes.front()];
    const auto setting = sharedSetting(nodes, [&](NodeId id) -> std::optional<const Datum*> {
        const Node& node = model[id];
        const Datum* value =
            node.op == first.op && slot < node.inputs.size() ? constantOf(model, node.inputs[slot]) : nullptr;
        const bool isWeight =
            value && value->isTensor() && isFloat(value->tensor().dtype) && !value->tensor().sizes.empty();
        const bool fits =
            value && !isWeight && value->type().dtype == constantOf(model, first.inputs[slot])->type().dtype;
        return fits ? std::optional(value) : std::nullopt;
    });
    if (!setting) {
        return;
    }
    const auto make = [nodes, slot, name, type = setting->value->type()](const Model& current, const QString& text) {
        return edits::forEachOf(current, nodes,
                                edits::setArgument(current, nodes.front(), slot, parseField(text, type)),
                                "Set " + name + " of");
    };
    page.form.row(displayText(name), page.editField(setting->text(), setting->placeholder(), make));
}

void addSharedSettings(const Page& page, const std::vector<NodeId>& nodes) {
    const Node& first = page.model()[nodes.front()];
    const OperatorSchema* schema = schemaOf(page.model(), nodes.front());
    for (const Attribute& attribute : first.attributes) {
        addSharedAttribute(page, nodes, attribute.name);
    }
    // A constant has just one of its many alternative attributes.
    if (!schema || (!first.outputs.empty() && constantOf(page.model(), first.outputs.front()))) {
        return;
    }
    for (const AttributeSchema& known : schema->attributes) {
        if (!first.findAttribute(known.name) && known.kind != Datum::Kind::Graph) {
            addSharedAttribute(page, nodes, known.name);
        }
    }
    for (std::size_t slot = 0; slot < std::min(first.inputs.size(), schema->inputs.size()); ++slot) {
        addSharedArgument(page, nodes, slot, schema->inputs[slot].name);
    }
}

void addCosts(const Page& page, const std::vector<NodeId>& nodes) {
    static const InferredShapes noShapes;
    const std::shared_ptr<const InferredShapes> shapes = page.document.analysis().shapes();
    const Cost cost = costOf(page.model(), shapes ? *shapes : noShapes, nodes);
    if (cost.parameters > 0) {
        page.form.fact(Form::tr("Parameters"), displayText(roundedCountText(static_cast<double>(cost.parameters)) +
                                                           ", " + byteCountText(cost.bytes)));
    }
    if (cost.multiplyAdds > 0) {
        page.form.fact(Form::tr("Multiply-adds"),
                       displayText(roundedCountText(cost.multiplyAdds)) +
                           (cost.symbolic ? Form::tr(", with symbolic dimensions as 1") : QString()));
    }
}

void addBorder(const Page& page, const std::vector<NodeId>& nodes) {
    const Model& model = page.model();
    const std::unordered_set<NodeId> members(nodes.begin(), nodes.end());
    const auto isOutside = [&](const Use& use) {
        return !use.node || !members.contains(ancestorIn(model, use.node, model[nodes.front()].graph));
    };
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::unordered_set<ValueId> seen;
    for (const NodeId node : nodes) {
        std::ranges::copy_if(dependencies(model, node), std::back_inserter(inputs), [&](ValueId value) {
            return !members.contains(model[value].producer) && !constantOf(model, value) &&
                   !weightBehind(model, value) && seen.insert(value).second;
        });
        std::ranges::copy_if(model[node].outputs, std::back_inserter(outputs),
                             [&](ValueId value) { return value && std::ranges::any_of(model[value].uses, isOutside); });
    }
    for (const auto& [heading, values] : {std::pair(Form::tr("Inputs"), &inputs), {Form::tr("Outputs"), &outputs}}) {
        if (!values->empty()) {
            page.form.section(heading);
            page.form.rows(values->size(),
                           [&](std::size_t index) { page.form.row({}, page.linkTo((*values)[index])); });
        }
    }
}

void addOperatorCounts(const Page& page, const std::vector<NodeId>& nodes) {
    std::map<std::string_view, std::vector<NodeId>> byOperator;
    for (const NodeId node : nodes) {
        byOperator[page.model()[node].op].push_back(node);
    }
    std::vector<std::vector<NodeId>> sorted;
    std::ranges::move(std::views::values(byOperator), std::back_inserter(sorted));
    std::ranges::stable_sort(sorted, std::greater{}, &std::vector<NodeId>::size);
    page.form.section(Form::tr("Operators"));
    page.form.rows(sorted.size(), [&](std::size_t index) {
        const std::vector<NodeId>& alike = sorted[index];
        page.form.row(
            {},
            Form::link({.text = displayText(page.model()[alike.front()].op), .detail = counted(alike.size(), "node")},
                       [&document = page.document, alike] { document.navigation().select({alike, {}}); }));
    });
}

} // namespace

void fillSelectionPage(const Page& page, const QString& group) {
    const Selection& selection = page.document.navigation().selection();
    QStringList counts;
    if (!selection.nodes.empty()) {
        counts.append(counted(selection.nodes.size(), "node"));
    }
    if (!selection.values.empty()) {
        counts.append(counted(selection.values.size(), "value"));
    }
    page.form.title(group.isEmpty() ? Form::tr("Selection") : group, counts.join(", "), page.selectionMenu);
    const std::vector<NodeId>& nodes = selection.nodes;
    if (nodes.size() > 1) {
        addSharedSettings(page, nodes);
        addCosts(page, nodes);
    }
    constexpr std::size_t mostListed = 16;
    const auto differsFromFirst = [&](NodeId node) { return page.model()[node].op != page.model()[nodes.front()].op; };
    if (nodes.size() > mostListed && std::ranges::any_of(nodes, differsFromFirst)) {
        addOperatorCounts(page, nodes);
        addBorder(page, nodes);
    } else if (!nodes.empty()) {
        page.form.section(Form::tr("Selected"));
        page.form.rows(nodes.size(), [&](std::size_t index) { page.form.row({}, page.linkTo(nodes[index])); });
    }
    page.form.rows(selection.values.size(),
                   [&](std::size_t index) { page.form.row({}, page.linkTo(selection.values[index])); });
}

} // namespace graphloupe
