#include "core/analysis/schema.h"
#include "core/edit/bulk_edits.h"
#include "core/edit/edits.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/picker.h"
#include "widgets/document/rows.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"
#include "widgets/editing/typed_text.h"

#include <QLineEdit>

#include <set>

namespace graphloupe::prompts {
namespace {

struct Operator {
    std::string op;
    std::string domain;
    const OperatorSchema* schema = nullptr;
    std::size_t inputCount = 0;
    std::size_t outputCount = 1;
};

std::size_t requiredCount(const std::vector<PortSchema>& ports) {
    return static_cast<std::size_t>(
        std::ranges::count_if(ports, [](const PortSchema& port) { return port.arity != PortSchema::Arity::Optional; }));
}

/// Those with a schema, then the others that the model uses, with as many ports as they have there.
std::vector<Operator> operatorsFor(const Model& model, GraphId graph) {
    std::vector<Operator> operators;
    std::set<std::pair<std::string, std::string>> seen;
    for (const OperatorSchema* schema : model.dialect().availableOperators(model, graph)) {
        operators.push_back({schema->op, schema->domain, schema, requiredCount(schema->inputs),
                             std::max<std::size_t>(1, requiredCount(schema->outputs))});
        seen.emplace(schema->op, schema->domain);
    }
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (const Node& node = model[id]; model.contains(id) && seen.emplace(node.op, node.domain).second) {
            operators.push_back({node.op, node.domain, nullptr, node.inputs.size(), node.outputs.size()});
        }
    }
    return operators;
}

QString signatureOf(const OperatorSchema& schema) {
    QStringList names;
    for (const PortSchema& port : schema.inputs) {
        const char* mark = port.arity == PortSchema::Arity::Optional   ? "?"
                           : port.arity == PortSchema::Arity::Variadic ? "…"
                                                                       : "";
        names.append(displayText(port.name + mark));
    }
    return names.join(", ");
}

void chooseOperator(Document& document, const QString& title, QWidget* parent,
                    const std::function<Edit(const Model&, const Operator&)>& make) {
    const auto operators = std::make_shared<const std::vector<Operator>>(
        operatorsFor(document.model(), document.navigation().shownGraph()));
    std::vector<Row> rows;
    for (const Operator& one : *operators) {
        rows.push_back({.text = displayText(one.op),
                        .detail = !one.domain.empty() ? displayText(one.domain)
                                  : one.schema        ? signatureOf(*one.schema)
                                                      : Picker::tr("used in this model")});
    }
    auto* picker = new Picker(title, std::move(rows), parent);
    picker->allowOther(Picker::tr("another operator"));
    picker->setDescriptions([operators](std::size_t row) {
        const OperatorSchema* schema = (*operators)[row].schema;
        return schema ? QString::fromStdString(schema->doc).trimmed().section("\n\n", 0, 0).simplified().remove('`')
                      : QString();
    });
    const auto apply = [&document, make](const Operator& one) {
        document.edit([make, one](const Model& model) { return make(model, one); });
    };
    QObject::connect(picker, &Picker::chosen, &document, [=](std::size_t row) { apply((*operators)[row]); });
    QObject::connect(picker, &Picker::typed, &document, [=](const QString& op) { apply({.op = op.toStdString()}); });
    picker->open();
}

void chooseValue(Document& document, const QString& title, std::vector<ValueId> values, QWidget* parent,
                 const std::function<Edit(const Model&, ValueId)>& make) {
    std::vector<Row> rows;
    for (const ValueId value : values) {
        rows.push_back(valueRow(document.model(), value, document.analysis().typeOf(value)));
    }
    auto* picker = new Picker(title, std::move(rows), parent);
    QObject::connect(picker, &Picker::chosen, &document,
                     [&document, make, values = std::move(values)](std::size_t row) {
                         document.edit([make, value = values[row]](const Model& model) { return make(model, value); });
                     });
    picker->open();
}

void renameByPattern(Document& document, const std::vector<NodeId>& nodes, QWidget* parent) {
    auto* dialog = new FormDialog(FormDialog::tr("Rename the selected nodes"), FormDialog::tr("Rename"), parent);
    QLineEdit* from = dialog->addField(FormDialog::tr("From"), "*");
    QLineEdit* to = dialog->addField(FormDialog::tr("To"), "*");
    dialog->addNote(FormDialog::tr("* stands for any text, and in the new name for the same text: from * to block/*."));
    to->setFocus();
    dialog->ask([&document, nodes, from, to] {
        document.edit([nodes, pattern = from->text().toStdString(), name = to->text().toStdString()](
                          const Model& model) { return edits::renameNodes(model, nodes, pattern, name); });
    });
}

} // namespace

void rename(Document& document, QWidget* parent) {
    if (const Selection& selection = document.navigation().selection(); !selection.node() && !selection.nodes.empty()) {
        return renameByPattern(document, selection.nodes, parent);
    }
    const NodeId node = document.navigation().selection().node();
    const ValueId value = document.navigation().selection().value();
    auto* dialog = new FormDialog(node ? FormDialog::tr("Rename node") : FormDialog::tr("Rename value"),
                                  FormDialog::tr("Rename"), parent);
    const Model& model = document.model();
    QLineEdit* field =
        dialog->addField(FormDialog::tr("Name"), displayText(node ? model[node].name : model[value].name));
    dialog->ask([&document, node, value, field] {
        document.edit([node, value, name = field->text().toStdString()](const Model& current) {
            return node ? edits::renameNode(current, node, name) : edits::renameValue(current, value, name);
        });
    });
}

void addNode(Document& document, QWidget* parent) {
    std::vector<ValueId> sources = document.navigation().selection().values;
    for (const NodeId node : document.navigation().selection().nodes) {
        if (const std::vector<ValueId>& outputs = document.model()[node].outputs; !outputs.empty()) {
            sources.push_back(outputs.front());
        }
    }
    chooseOperator(document, Picker::tr("Add a node"), parent,
                   [sources, graph = document.navigation().shownGraph()](const Model& model, const Operator& one) {
                       edits::NewNode node{one.op, one.domain, sources, one.outputCount};
                       const bool takesAll = !one.schema || (!sources.empty() && one.schema->input(sources.size() - 1));
                       node.inputs.resize(takesAll ? std::max(one.inputCount, sources.size()) : one.inputCount);
                       return edits::addNode(model, graph, node);
                   });
}

void insertNode(Document& document, ValueId value, std::optional<Use> onlyUse, QWidget* parent) {
    chooseOperator(document, Picker::tr("Insert a node after %1").arg(valueLabel(document.model(), value)), parent,
                   [=](const Model& model, const Operator& one) {
                       return edits::insertNode(model, value, onlyUse, one.op, one.domain);
                   });
}

void changeOperator(Document& document, NodeId node, QWidget* parent) {
    chooseOperator(document, Picker::tr("Change %1 to").arg(displayText(document.model()[node].op)), parent,
                   [node](const Model& model, const Operator& one) {
                       return edits::setOperator(model, node, one.op, one.domain);
                   });
}

void connectInput(Document& document, Use use, QWidget* parent) {
    const Model& model = document.model();
    std::vector<ValueId> values;
    for (GraphId graph = use.graph; graph; graph = model[graph].parent) {
        std::ranges::copy(definedValues(model, graph), std::back_inserter(values));
    }
    chooseValue(document, Picker::tr("Connect to"), std::move(values), parent,
                [use](const Model& current, ValueId value) { return edits::rewire(current, use, value); });
}

void addOutput(Document& document, QWidget* parent) {
    chooseValue(document, Picker::tr("Add an output"),
                definedValues(document.model(), document.navigation().shownGraph()), parent, edits::addOutput);
}

void addAttribute(Document& document, NodeId node, QWidget* parent) {
    auto* dialog = new FormDialog(FormDialog::tr("Add an attribute"), FormDialog::tr("Add"), parent);
    QLineEdit* name = dialog->addField(FormDialog::tr("Name"));
    QLineEdit* value = dialog->addField(FormDialog::tr("Value"), {}, R"(1, 0.5, "text" or [1, 2])");
    dialog->ask([&document, node, name, value] {
        const std::string key = name->text().trimmed().toStdString();
        const OperatorSchema* schema = schemaOf(document.model(), node);
        const Datum datum =
            parseField(value->text(), attributeType(schema ? schema->attribute(key) : nullptr, nullptr));
        document.edit([=](const Model& model) { return edits::setAttribute(model, node, key, datum); });
    });
}

} // namespace graphloupe::prompts
