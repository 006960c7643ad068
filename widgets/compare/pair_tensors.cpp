#include "widgets/compare/pair_tensors.h"

#include "core/compare/diagnose.h"
#include "core/compare/recorded_side.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/tensor_view/tensor_view.h"

#include <ranges>

namespace graphloupe {

PairTensors::PairTensors(const Comparison& comparison)
    : comparison_(comparison), views_{new TensorView, new TensorView, new TensorView} {
    setDocumentMode(true);
    setAccessibleName(tr("Tensors of the pair"));
    addTab(views_[Difference], tr("B − A"));
    addTab(views_[OfA], tr("A"));
    addTab(views_[OfB], tr("B"));
    for (TensorView* view : views_) {
        view->setBackgroundRole(QPalette::Base);
        view->setAutoFillBackground(true);
        connect(view, &TensorView::notice, this, &PairTensors::notice);
    }
    views_[Difference]->setPage(TensorView::Page::Channels);
    forgetRuns();
    connect(&comparison, &Comparison::numbersReady, this, &PairTensors::forgetRuns);
}

PairTensors::~PairTensors() = default;

void PairTensors::forgetRuns() {
    requests_.reset();
    subtraction_.cancel();
    difference_.reset();
    for (Job& run : wholeRuns_) {
        run.cancel();
    }
    for (auto& client : clients_) {
        client.reset();
    }
    for (TensorView* view : views_) {
        view->showMessage({}, comparison_.numbers() ? tr("Pick a pair of values.")
                                                    : tr("Run both models to see their tensors."));
    }
}

void PairTensors::showPair(const ValuePair& pair) {
    pair_ = pair;
    requests_ = std::make_unique<QObject>();
    subtraction_.cancel();
    difference_.reset();
    for (TensorView* view : views_) {
        view->markStale();
    }
    fetched_[0].reset();
    fetched_[1].reset();
    fetch(false, pair.refInA());
    fetch(true, pair.refInB());
}

void PairTensors::fetch(bool ofB, ValueRef value) {
    const ComparedModel& side = ofB ? comparison_.ranModels().b : comparison_.ranModels().a;
    const Model& model = *side.model;
    if (forms_[ofB].empty()) {
        forms_[ofB] = numberForms(model);
    }
    parts_[ofB] = {{value.value, {}}};
    if (const BackEnd& backEnd = backEndFor(model, side.backEnd); backEnd.givesOnlyOutputs || backEnd.isRecording) {
        const auto show = [this, ofB, value](const Reply<Datum>& reply) { take(ofB, value.value, value.value, reply); };
        return wholeRuns_[ofB].start(
            [side, value, diagnosis = comparison_.numbers()->diagnosis](Progress& progress) {
                const auto recorded = std::ranges::find(side.setup.recorded, value.value, &RecordedValue::value);
                return Reply<Datum>{.value = recorded != side.setup.recorded.end()
                                                 ? datumOf(*recorded)
                                                 : valueOnBackEnd(side, value.value, diagnosis, progress)};
            },
            show, [show](const QString& message) { show({.error = message.toStdString()}); });
    }
    if (!clients_[ofB]) {
        RunSetup setup = side.setup;
        setup.memory = memoryBudget(setup) / 2;
        clients_[ofB] = std::make_unique<RunClient>();
        clients_[ofB]->setModel(side.model);
        clients_[ofB]->setSetup(std::move(setup));
        clients_[ofB]->resume();
    }
    const Coding coding = forms_[ofB][value.value.index].coding.value_or(Coding());
    parts_[ofB].insert({{coding.scale, {}}, {coding.zeroPoint, {}}});
    parts_[ofB].erase(ValueId());
    for (const ValueId part : parts_[ofB] | std::views::keys) {
        const bool isOfFrame = model[part].graph == model[value.value].graph && model[part].graph != model.entry;
        clients_[ofB]->fetch(
            {part, isOfFrame ? value.ordinal : -1}, requests_.get(),
            [this, ofB, value, part](const Reply<Datum>& reply) { take(ofB, value.value, part, reply); });
    }
}

void PairTensors::take(bool ofB, ValueId value, ValueId part, const Reply<Datum>& reply) {
    const Model& model = ofB ? comparison_.b() : comparison_.a();
    const QString name = displayText(model[value].name);
    TensorView& view = *views_[ofB ? OfB : OfA];
    if (!reply.error.empty()) {
        view.showMessage(name, displayText(reply.error));
        return views_[Difference]->showMessage(name, displayText(reply.error));
    }
    parts_[ofB][part] = reply.value;
    if (std::ranges::all_of(parts_[ofB], [](const auto& each) { return each.second.has_value(); })) {
        const NumberForm& form = forms_[ofB][value.index];
        const Datum stored = parts_[ofB][value].value_or(Datum());
        fetched_[ofB].emplace(stored, form, [&](ValueId wanted) {
            const Datum* constant = constantOf(model, wanted);
            return parts_[ofB].contains(wanted) || !constant ? parts_[ofB][wanted] : *constant;
        });
        QList<TensorView::Badge> badges;
        if (form.coding || form.layout != NumberForm::Layout::Plain) {
            badges.append({tr("as stored"), tr("B − A is of the dequantised numbers, in the plain layout.")});
        }
        view.setSource(localSource(stored), name, badges);
        showDifference();
    }
}

void PairTensors::showDifference() {
    if (!fetched_[0] || !fetched_[1]) {
        return;
    }
    QList<TensorView::Badge> badges;
    if (comparison_.ranOptions().isolated) {
        badges.append({tr("with inherited error"), tr("The tensors are those of each model's own run.")});
    }
    if (const NumericComparison& numbers = *comparison_.numbers(); !numbers.samples.empty()) {
        const ValuePair* first = numbers.firstDivergence();
        badges.append(
            {displayText(numbers.samples.at(first ? first->sample : 0)), tr("The tensors are those of this sample.")});
    }
    const auto subtract = [a = *fetched_[0], b = *fetched_[1], mayReshape = pair_.mayBeReshaped](Progress&) {
        const auto [ofA, ofB] = StoredNumbers::align(a, b, mayReshape).value_or(std::pair<Datum, Datum>());
        return graphloupe::difference(ofA, ofB);
    };
    subtraction_.start(
        subtract,
        [this, badges](Tensor tensor) {
            views_[Difference]->setSource(localSource(Datum::ofTensor(tensor)), tr("B − A"), badges);
            difference_ = std::move(tensor);
        },
        [this](const QString& message) { views_[Difference]->showMessage(tr("B − A"), message); });
}

} // namespace graphloupe
