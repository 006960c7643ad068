#include "core/analysis/graph_titles.h"
#include "core/base/text.h"
#include "core/edit/edits.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/editing/prompts.h"
#include "widgets/inspector/pages.h"

#include <QLineEdit>
#include <QMenu>

#include <fmt/format.h>

namespace graphloupe {
namespace {

enum class Side : std::uint8_t { Inputs, Outputs };

Form::FillMenu terminalMenu(Document& document, GraphId graph, Side side, std::size_t index) {
    return [&document, graph, side, index](QMenu& menu) {
        const bool inputs = side == Side::Inputs;
        const std::vector<ValueId>& values = inputs ? document.model()[graph].inputs : document.model()[graph].outputs;
        const auto addMove = [&](const QString& text, std::size_t other) {
            if (other < values.size()) {
                std::vector<ValueId> order = values;
                std::swap(order[index], order[other]);
                addEditAction(menu, document, text, [=](const Model& model) {
                    return inputs ? edits::reorderInputs(model, graph, order)
                                  : edits::reorderOutputs(model, graph, order);
                });
            }
        };
        addMove(Form::tr("Move Up"), index - 1);
        addMove(Form::tr("Move Down"), index + 1);
        addEditAction(menu, document, Form::tr("Remove"), [inputs, graph, value = values[index]](const Model& model) {
            return inputs ? edits::removeInput(model, value) : edits::removeOutput(model, graph, value);
        });
    };
}

void addTerminals(const Page& page, GraphId graph, Side side) {
    const bool inputs = side == Side::Inputs;
    const std::vector<ValueId>& values = inputs ? page.model()[graph].inputs : page.model()[graph].outputs;
    page.form.section(inputs ? Form::tr("Inputs") : Form::tr("Outputs"),
                      inputs ? Form::tr("Add an input") : Form::tr("Add an output"),
                      [&document = page.document, panel = page.panel, inputs] {
                          (inputs ? prompts::addInput : prompts::addOutput)(document, panel);
                      });
    page.form.rows(values.size(), [&](std::size_t index) {
        if (values[index]) {
            page.form.row({}, page.linkTo(values[index]), {}, terminalMenu(page.document, graph, side, index));
        }
    });
}

QString opsetsText(const Model& model, const std::vector<Opset>& opsets) {
    QStringList parts;
    for (const Opset& opset : opsets) {
        parts.append(displayText(fmt::format("{} {}", domainLabel(model, opset.domain), opset.version)));
    }
    return parts.join('\n');
}

bool isOneLine(const std::string& text) {
    return text.size() <= 1000 && printable(text) == text;
}

void addProperties(const Page& page) {
    const Model& model = page.model();
    Metadata properties = model.properties;
    const std::vector<std::string> usualKeys = model.dialect().editableProperties();
    const bool editable = !usualKeys.empty();
    for (const std::string& key : usualKeys) {
        if (std::ranges::find(properties, key, &Metadata::value_type::first) == properties.end()) {
            properties.emplace_back(key, "");
        }
    }
    if (!properties.empty()) {
        page.form.section(Form::tr("Properties"));
    }
    page.form.rows(properties.size(), [&](std::size_t index) {
        const auto& [key, text] = properties[index];
        if (editable && isOneLine(text)) {
            page.form.row(displayText(key),
                          page.editField(displayText(text), {}, [key](const Model&, const QString& typed) {
                              return edits::setProperty(key, typed.toStdString());
                          }));
        } else {
            page.form.fact(displayText(key), QString::fromStdString(text));
        }
    });
}

void addModelMetadata(const Page& page) {
    const Metadata& metadata = page.model().metadata;
    page.form.section(Form::tr("Metadata"), Form::tr("Add metadata"),
                      [&document = page.document, panel = page.panel] { prompts::addMetadata(document, panel); });
    page.form.rows(metadata.size(), [&](std::size_t index) {
        const auto& [key, text] = metadata[index];
        QLineEdit* field =
            page.editField(displayText(text.substr(0, 1000)), {}, [key](const Model&, const QString& typed) {
                return edits::setMetadata(key, typed.toStdString());
            });
        field->setReadOnly(!isOneLine(text));
        page.form.row(displayText(key), field, {}, [&document = page.document, key](QMenu& menu) {
            addEditAction(menu, document, Form::tr("Remove"),
                          [key](const Model&) { return edits::setMetadata(key, std::nullopt); });
        });
    });
}

} // namespace

void fillModelPage(const Page& page) {
    const Model& model = page.model();
    const GraphId shown = page.document.navigation().shownGraph();
    const Graph& graph = model[shown];
    if (shown == model.entry) {
        page.form.title(page.document.title(),
                        displayText(formatInfo(model.format).title) + ", " + counted(nodeCount(model), "node"));
        page.form.fact(Form::tr("Graph"), displayText(graph.name));
        page.form.fact(Form::tr("Opsets"), opsetsText(model, model.opsets));
    } else {
        page.form.title(displayText(graphTitle(model, shown)),
                        (graph.owner ? Form::tr("Nested graph, %1") : Form::tr("Function, %1"))
                            .arg(counted(graph.nodes.size(), "node")));
        page.form.fact(Form::tr("Domain"), displayText(graph.domain));
        page.form.fact(Form::tr("Opsets"), opsetsText(model, graph.opsets));
        if (graph.owner) {
            page.form.row(Form::tr("Part of"), page.linkTo(graph.owner));
        }
    }
    addTerminals(page, shown, Side::Inputs);
    addTerminals(page, shown, Side::Outputs);
    if (!graph.attributes.empty()) {
        page.form.section(Form::tr("Attributes"));
        page.form.rows(graph.attributes.size(), [&](std::size_t index) {
            const Attribute& attribute = graph.attributes[index];
            page.form.fact(displayText(attribute.name),
                           attribute.value.isNone() ? Form::tr("no default") : displayText(datumText(attribute.value)));
        });
    }
    if (shown == model.entry) {
        addProperties(page);
        addModelMetadata(page);
    } else {
        page.addMetadata(graph.metadata);
    }
}

} // namespace graphloupe
