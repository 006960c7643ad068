#include "widgets/inspector/pages.h"

#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/rows.h"

#include <QLabel>
#include <QMenu>

namespace graphloupe {

QWidget* Page::linkTo(NodeId node) const {
    return Form::link(nodeRow(model(), node), [&document = document, node] { document.navigation().goTo(node); });
}

QWidget* Page::linkTo(ValueId value) const {
    return linkWith(value, [&document = document, value] { document.navigation().goTo(value); });
}

QWidget* Page::linkWith(ValueId value, Form::Run run) const {
    const Type& type = document.analysis().typeOf(value);
    return Form::link(valueRow(model(), value, {}), type.isKnown() ? typeLabel(type) : Form::tr("type unknown"),
                      std::move(run));
}

QWidget* Page::linkTo(GraphId graph) const {
    return Form::link(graphRow(model(), graph), [&document = document, graph] { document.navigation().goTo(graph); });
}

QLineEdit* Page::editField(const QString& text, const QString& placeholder,
                           std::function<Edit(const Model&, const QString&)> make) const {
    return Form::field(text, placeholder, [&document = document, make = std::move(make)](const QString& typed) {
        document.edit([make, typed](const Model& current) { return make(current, typed); });
    });
}

void Page::addUses(ValueId value, const QString& label) const {
    const std::vector<Use>& uses = model()[value].uses;
    form.rows(uses.size(), [&](std::size_t index) {
        const Use& use = uses[index];
        const QString shown = index == 0 ? label : QStringLiteral(" ");
        if (use.node) {
            form.row(shown, linkTo(use.node));
        } else {
            const GraphId graph = use.graph;
            form.row(shown, Form::link({theme::icon("output", theme::Color::MutedText),
                                        Form::tr("output %1 of %2").arg(use.slot).arg(graphRow(model(), graph).text)},
                                       [&document = document, graph] {
                                           document.navigation().goTo(graph);
                                           document.navigation().select({});
                                       }));
        }
    });
}

void Page::addProblems(NodeId node, ValueId value) const {
    std::vector<const Diagnostic*> found;
    for (const Diagnostic& problem : document.analysis().problems()) {
        if (node ? problem.node == node : problem.value == value) {
            found.push_back(&problem);
        }
    }
    form.rows(found.size(), [&](std::size_t index) {
        QLabel* label = paragraph(QString::fromStdString(found[index]->message).left(4000),
                                  found[index]->severity == Severity::Error ? theme::Look::Error : theme::Look::Muted);
        label->setContentsMargins(0, 0, 0, 8);
        form.row({}, label);
    });
}

void Page::addMetadata(const Metadata& metadata) const {
    if (!metadata.empty()) {
        form.section(Form::tr("Metadata"));
        form.rows(metadata.size(), [&](std::size_t index) {
            form.fact(displayText(metadata[index].first), QString::fromStdString(metadata[index].second).left(400));
        });
    }
}

void addEditAction(QMenu& menu, Document& document, const QString& text, Document::MakeEdit make) {
    menu.addAction(text, &document, [&document, make = std::move(make)] { document.edit(make); });
}

} // namespace graphloupe
