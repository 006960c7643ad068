#include "core/analysis/schema.h"
#include "core/edit/edits.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/rows.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/editing/prompts.h"
#include "widgets/editing/typed_text.h"
#include "widgets/inspector/pages.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>

namespace graphloupe {
namespace {

QString docText(const std::string& doc) {
    return QString::fromStdString(doc).simplified();
}

/// ONNX has no type for these: they are ints by the numbering of DType.
bool holdsDType(const AttributeSchema* schema) {
    return schema && schema->kind == Datum::Kind::Int && !schema->isList &&
           (schema->name == "to" || schema->name == "dtype");
}

QString placeholderFor(const AttributeSchema* schema) {
    if (!schema) {
        return {};
    }
    if (!schema->defaultValue.isNone()) {
        return Form::tr("%1 (default)").arg(fieldText(schema->defaultValue));
    }
    return (schema->required ? Form::tr("required: %1") : Form::tr("optional: %1"))
        .arg(typeLabel(attributeType(schema, nullptr)));
}

QWidget* attributeEditor(const Page& page, NodeId node, const std::string& name, const Datum* value,
                         const AttributeSchema* schema) {
    const auto set = [&document = page.document, node, name](const Datum& datum) {
        document.edit([=](const Model& model) { return edits::setAttribute(model, node, name, datum); });
    };
    if (value && value->is(Datum::Kind::Graph)) {
        return page.linkTo(value->graph());
    }
    if (value && !fitsInField(*value)) {
        return paragraph(displayText(datumText(*value)));
    }
    if (value && value->is(Datum::Kind::Bool)) {
        auto* box = new QCheckBox;
        box->setChecked(value->asBool());
        QObject::connect(box, &QCheckBox::clicked, box, [set](bool on) { set(Datum::ofBool(on)); });
        return box;
    }
    if (holdsDType(schema) && (!value || value->is(Datum::Kind::Int))) {
        QComboBox* box = dtypeBox(value ? static_cast<DType>(value->asInt()) : DType::Unknown);
        QObject::connect(box, &QComboBox::activated, box,
                         [set, box] { set(Datum::ofInt(static_cast<std::int64_t>(chosenDType(*box)))); });
        return box;
    }
    return page.editField(value ? fieldText(*value) : QString(), placeholderFor(schema),
                          [node, name, type = attributeType(schema, value)](const Model& model, const QString& text) {
                              return text.isEmpty() ? edits::removeAttribute(model, node, name)
                                                    : edits::setAttribute(model, node, name, parseField(text, type));
                          });
}

void addAttributes(const Page& page, NodeId id, const OperatorSchema* schema) {
    const Node& node = page.model()[id];
    page.form.section(
        Form::tr("Attributes"), Form::tr("Add an attribute"),
        [&document = page.document, id, panel = page.panel] { prompts::addAttribute(document, id, panel); });
    page.form.rows(node.attributes.size(), [&](std::size_t index) {
        const Attribute& attribute = node.attributes[index];
        const AttributeSchema* known = schema ? schema->attribute(attribute.name) : nullptr;
        if (!attribute.reference.empty()) {
            page.form.fact(displayText(attribute.name),
                           Form::tr("the function's %1").arg(displayText(attribute.reference)));
            return;
        }
        page.form.row(displayText(attribute.name), attributeEditor(page, id, attribute.name, &attribute.value, known),
                      known ? docText(known->doc) : QString(),
                      [&document = page.document, id, name = attribute.name](QMenu& menu) {
                          addEditAction(menu, document, Form::tr("Remove"),
                                        [=](const Model& model) { return edits::removeAttribute(model, id, name); });
                      });
    });
    // A constant has one of its many alternative attributes; offering the others would only invite a broken node.
    if (!schema || (schema->op == "Constant" && !node.attributes.empty())) {
        return;
    }
    for (const AttributeSchema& known : schema->attributes) {
        if (!node.findAttribute(known.name) && known.kind != Datum::Kind::Graph) {
            page.form.row(displayText(known.name), attributeEditor(page, id, known.name, nullptr, &known),
                          docText(known.doc));
        }
    }
}

Form::FillMenu inputMenu(const Page& page, Use use, ValueId value) {
    return [&document = page.document, panel = page.panel, use, value](QMenu& menu) {
        menu.addAction(Form::tr("Connect To…"), panel, [=, &document] { prompts::connectInput(document, use, panel); });
        if (value) {
            menu.addAction(Form::tr("Select the Value"), panel, [=, &document] { document.navigation().goTo(value); });
            menu.addAction(Form::tr("Insert Node…"), panel,
                           [=, &document] { prompts::insertNode(document, value, use, panel); });
            addEditAction(menu, document, Form::tr("Disconnect"),
                          [use](const Model& model) { return edits::rewire(model, use, {}); });
        }
    };
}

QWidget* inputEditor(const Page& page, Use use, ValueId value) {
    const Model& model = page.model();
    if (!value) {
        return Form::link(
            {.text = Form::tr("not connected"), .muted = true},
            [&document = page.document, use, panel = page.panel] { prompts::connectInput(document, use, panel); });
    }
    const Datum* constant = constantOf(model, value);
    const bool namedWeight = constant && constant->isTensor() && model[value].role == Value::Role::Constant &&
                             !model[value].name.empty() && isFloat(constant->tensor().dtype) &&
                             !constant->tensor().sizes.empty();
    if (constant && !namedWeight && fitsInField(*constant)) {
        // An argument that holds a whole number may well take any.
        const Type type = constant->is(Datum::Kind::Int) ? Type() : constant->type();
        return page.editField(fieldText(*constant), {}, [use, type](const Model& current, const QString& text) {
            return edits::setArgument(current, use.node, use.slot, parseField(text, type));
        });
    }
    if (const NodeId producer = model[value].producer) {
        return page.linkWith(value, [&document = page.document, producer] { document.navigation().goTo(producer); });
    }
    return page.linkTo(value);
}

void addInputs(const Page& page, NodeId id, const OperatorSchema* schema) {
    const Node& node = page.model()[id];
    const auto useOf = [&](std::size_t slot) { return Use{id, node.graph, static_cast<std::uint32_t>(slot)}; };
    const bool takesMore = !schema || schema->input(node.inputs.size());
    if (node.inputs.empty() && !takesMore) {
        return;
    }
    page.form.section(Form::tr("Inputs"), Form::tr("Connect another input"),
                      takesMore ? Form::Run([&document = page.document, use = useOf(node.inputs.size()),
                                             panel = page.panel] { prompts::connectInput(document, use, panel); })
                                : Form::Run());
    page.form.rows(node.inputs.size(), [&](std::size_t slot) {
        const PortSchema* port = schema ? schema->input(slot) : nullptr;
        page.form.row(port ? displayText(port->name) : QString::number(slot),
                      inputEditor(page, useOf(slot), node.inputs[slot]), port ? docText(port->doc) : QString(),
                      inputMenu(page, useOf(slot), node.inputs[slot]));
    });
}

void addOutputs(const Page& page, const Node& node, const OperatorSchema* schema) {
    if (!node.outputs.empty()) {
        page.form.section(Form::tr("Outputs"));
    }
    page.form.rows(node.outputs.size(), [&](std::size_t slot) {
        if (const ValueId value = node.outputs[slot]) {
            const PortSchema* port = schema ? schema->output(slot) : nullptr;
            page.form.row(port ? displayText(port->name) : QString::number(slot), page.linkTo(value),
                          port ? docText(port->doc) : QString());
            page.addUses(value, Form::tr("used by"));
        }
    });
}

QString fullDocumentation(const OperatorSchema& schema) {
    QString text = QString::fromStdString(schema.doc).trimmed();
    const auto list = [&](const char* heading, const auto& items) {
        text += items.empty() ? QString() : QStringLiteral("\n\n**%1**").arg(Form::tr(heading));
        for (const auto& item : items) {
            text += QStringLiteral("\n\n`%1` %2").arg(displayText(item.name), docText(item.doc));
        }
    };
    list("Attributes", schema.attributes);
    list("Inputs", schema.inputs);
    list("Outputs", schema.outputs);
    return text;
}

void addDocumentation(Form& form, const OperatorSchema& schema) {
    form.section(Form::tr("Documentation"));
    QLabel* label = paragraph(QString::fromStdString(schema.doc).trimmed().section("\n\n", 0, 0).simplified());
    // ONNX's own text, not the model's.
    label->setTextFormat(Qt::MarkdownText);
    form.row({}, label);
    auto* more = new LinkButton({.text = Form::tr("Read all")});
    QObject::connect(more, &LinkButton::clicked, label, [label, more, &schema] {
        label->setText(fullDocumentation(schema));
        more->hide();
    });
    form.row({}, more);
}

QString kindOfOperator(const Model& model, const Node& node, const OperatorSchema* schema) {
    QString domain = displayText(domainLabel(model, node.domain));
    if (schema && schema->sinceVersion > 0) {
        return Form::tr("%1, since opset %2").arg(domain, QString::number(schema->sinceVersion));
    }
    if (conventionsOf(model).hasOpsets || !node.domain.empty()) {
        return domain;
    }
    return schema ? displayText(conventionsOf(model).operatorNoun) : Form::tr("Node");
}

} // namespace

void fillNodePage(const Page& page, NodeId id, const QString& kernel) {
    const Node& node = page.model()[id];
    const OperatorSchema* schema = schemaOf(page.model(), id);
    page.form.title(displayText(node.op), kindOfOperator(page.model(), node, schema), page.selectionMenu);
    page.addProblems(id, {});
    if (conventionsOf(page.model()).hasNamedNodes || !node.name.empty()) {
        page.form.row(Form::tr("Name"), page.editField(displayText(node.name), Form::tr("unnamed"),
                                                       [id](const Model& model, const QString& text) {
                                                           return edits::renameNode(model, id, text.toStdString());
                                                       }));
    }
    if (!node.outputs.empty()) {
        const QString type = typeLabel(page.document.analysis().typeOf(node.outputs.front()));
        page.form.fact(Form::tr("Result"), node.outputs.size() == 1 || type.isEmpty()
                                               ? type
                                               : Form::tr("%1, and %2 more").arg(type).arg(node.outputs.size() - 1));
    }
    page.form.fact(Form::tr("Scope"), displayText(node.scope));
    page.form.fact(Form::tr("Written at"), displayText(node.origin));
    page.form.fact(Form::tr("Line"), node.span.line > 0 ? QString::number(node.span.line) : QString());
    page.form.fact(Form::tr("Kernel"), kernel);
    if (page.model().contains(node.callee)) {
        page.form.row(Form::tr("Calls"), page.linkTo(node.callee));
    }
    addAttributes(page, id, schema);
    addInputs(page, id, schema);
    addOutputs(page, node, schema);
    page.addMetadata(node.metadata);
    if (schema && !schema->doc.empty()) {
        addDocumentation(page.form, *schema);
    }
}

} // namespace graphloupe
