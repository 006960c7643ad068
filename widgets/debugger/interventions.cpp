#include "widgets/debugger/interventions.h"

#include "core/workflows/node_case.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/session_panel.h"
#include "widgets/debugger/value_dialog.h"

#include <QFileDialog>
#include <QRegularExpression>

namespace graphloupe {

void Interventions::open(QDialog* dialog) {
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    // Its answer would be about a session or a model that is gone.
    connect(this, &QObject::destroyed, dialog, &QDialog::reject);
    connect(&session_.document(), &Document::modelReplaced, dialog, &QDialog::reject);
    dialog->open();
}

void Interventions::replaceValue(ValueId value) {
    const ValueRef reference = session_.refer(value);
    session_.client().summarize({reference}, this, [this, reference](const Reply<std::vector<ValueSummary>>& reply) {
        const bool exists = reply.error.empty() && reply.value[0].exists;
        const ValueDialog::Wanted wanted{session_.model()[reference.value].name,
                                         exists ? reply.value[0].type
                                                : session_.document().analysis().typeOf(reference.value)};
        open(new ValueDialog(
            &parent_, tr("Replace Value"),
            tr("The run continues with this value instead, until you stop it. The model stays as it is."), {wanted},
            [this, reference](const std::vector<Datum>& values) { session_.replaceValue(reference, values[0]); }));
    });
}

void Interventions::supplyResult() {
    const Model& model = session_.model();
    const NodeId node = session_.state().node;
    const std::vector<ValueId> slots = model[node].outputs;
    std::vector<ValueDialog::Wanted> wanted;
    for (const ValueId output : slots) {
        if (output) {
            wanted.push_back({model[output].name, session_.document().analysis().typeOf(output)});
        }
    }
    const QString explanation = wanted.empty() ? tr("%1 has no outputs. The run continues as if it had succeeded.")
                                               : tr("The run takes this in place of what %1 would compute.");
    open(new ValueDialog(&parent_, tr("Supply Result"), explanation.arg(nodeName(model, node)), wanted,
                         [this, slots](const std::vector<Datum>& values) {
                             std::vector<Datum> results;
                             auto next = values.begin();
                             for (const ValueId output : slots) {
                                 results.push_back(output ? *next++ : Datum());
                             }
                             session_.supplyResults(std::move(results));
                         }));
}

void Interventions::saveBugReport(NodeId node) {
    const QString name = displayText(session_.model()[node].op).replace(QRegularExpression("\\W+"), "_") + "_case";
    auto* dialog = new QFileDialog(&parent_, tr("Name a Folder for the Node and Its Inputs"), name);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, node](const QString& folder) { writeBugReport(node, folder); });
    open(dialog);
}

void Interventions::writeBugReport(NodeId node, const QString& folder) {
    // Answers come in order, so the results are there by the time the operands are.
    const std::vector<ValueId>& outputs = session_.model()[node].outputs;
    const auto results = std::make_shared<std::vector<Datum>>();
    if (std::ranges::all_of(outputs, [&](ValueId output) { return !output || session_.hasValue(output); })) {
        results->resize(outputs.size());
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            if (outputs[slot]) {
                session_.client().fetch({outputs[slot]}, this, [results, slot](Reply<Datum> reply) {
                    (*results)[slot] = std::move(reply.value);
                });
            }
        }
    }
    const auto failed = [this](const QString& error) {
        session_.tell(tr("Cannot save the node: %1").arg(error), Severity::Error);
    };
    session_.client().fetchOperands(node, this, [=, this](const Reply<std::vector<Datum>>& reply) {
        if (!reply.error.empty()) {
            failed(displayText(reply.error));
            return;
        }
        writing_.start(
            [=, model = session_.document().snapshot()](Progress&) {
                saveNodeCase(*model, node, reply.value, *results, toPath(folder));
                return folder;
            },
            [this](const QString& written) { session_.tell(tr("Saved the node and its inputs in %1").arg(written)); },
            failed);
    });
}

void Interventions::loadWeights() {
    auto* dialog = new QFileDialog(&parent_, tr("Load Weights"), {}, tensorFileFilter());
    dialog->setFileMode(QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
        RunChoices choices = session_.choices();
        choices.weights = toPath(path);
        session_.setChoices(std::move(choices));
    });
    open(dialog);
}

} // namespace graphloupe
