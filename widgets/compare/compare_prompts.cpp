#include "widgets/compare/compare_prompts.h"

#include "core/analysis/signature.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/picker.h"
#include "widgets/editing/form_dialog.h"

#include <QComboBox>

namespace graphloupe {
namespace {

QString describe(const Model& model, ValueId value) {
    return displayText(fmt::format("{}: {}", model[value].name, typeText(model[value].type)));
}

} // namespace

void askForInputMapping(Comparison& comparison, QWidget* parent) {
    const Model& a = comparison.a();
    const Model& b = comparison.b();
    auto* dialog = new FormDialog(QObject::tr("Map Inputs"), QObject::tr("Run Both"), parent);
    dialog->addNote(QObject::tr("For each input of B, the input of A whose value it gets."));
    const InputMapping present = completeMapping(a, b, comparison.inputMapping);
    const std::vector<ValueId> inputsOfA = requiredInputs(a);
    std::vector<std::pair<std::string, QComboBox*>> choices;
    for (const ValueId input : requiredInputs(b)) {
        auto* box = new QComboBox;
        const auto mapped = std::ranges::find(present, b[input].name, &InputMapping::value_type::second);
        box->addItem(QObject::tr("None"));
        for (const ValueId candidate : inputsOfA) {
            box->addItem(describe(a, candidate));
            if (mapped != present.end() && mapped->first == a[candidate].name) {
                box->setCurrentIndex(box->count() - 1);
            }
        }
        dialog->addRow(describe(b, input), box);
        choices.emplace_back(b[input].name, box);
    }
    dialog->ask([&comparison, inputsOfA, choices] {
        comparison.inputMapping.clear();
        for (const auto& [name, box] : choices) {
            if (box->currentIndex() > 0) {
                comparison.inputMapping.emplace_back(comparison.a()[inputsOfA[box->currentIndex() - 1]].name, name);
            }
        }
        comparison.run();
    });
}

void askForPartner(Comparison& comparison, ValueId ofB, QWidget* parent) {
    const Model& a = comparison.a();
    std::vector<ValueId> values{ValueId()};
    std::vector<Row> rows{{.text = QObject::tr("Leave unpaired"), .muted = true}};
    for (const GraphId graph : a.graphs()) {
        for (const ValueId value : definedValues(a, graph)) {
            if (isComputed(a, value) || a[value].role == Value::Role::Input) {
                values.push_back(value);
                rows.push_back({.text = displayText(a[value].name),
                                .detail = displayText(typeText(comparison.shapes(false)->typeOf(value)))});
            }
        }
    }
    auto* picker =
        new Picker(QObject::tr("Pair %1 with").arg(displayText(comparison.b()[ofB].name)), std::move(rows), parent);
    if (const ValuePair* pair = comparison.pairOf(ofB, true)) {
        picker->setCurrent((std::ranges::find(values, pair->a) - values.begin()) % values.size());
    }
    QObject::connect(picker, &Picker::chosen, &comparison,
                     [&comparison, values, ofB](std::size_t row) { comparison.correctPair(values[row], ofB); });
    picker->open();
}

} // namespace graphloupe
