#include "widgets/compare/pair_tensors.h"

#include "core/compare/diagnose.h"
#include "widgets/common/plain_text.h"
#include "widgets/tensor_view/tensor_view.h"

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

void PairTensors::showPair(ValueId ofA, ValueId ofB) {
    requests_ = std::make_unique<QObject>();
    subtraction_.cancel();
    difference_.reset();
    for (TensorView* view : views_) {
        view->markStale();
    }
    fetch(false, ofA);
    fetch(true, ofB);
}

void PairTensors::fetch(bool ofB, ValueId value) {
    const ComparedModel& side = ofB ? comparison_.ranModels().b : comparison_.ranModels().a;
    fetched_[ofB].reset();
    const QString name = displayText((*side.model)[value].name);
    const auto show = [this, ofB, name](const Reply<Datum>& reply) {
        TensorView& view = *views_[ofB ? OfB : OfA];
        if (!reply.error.empty()) {
            view.showMessage(name, displayText(reply.error));
            return views_[Difference]->showMessage(name, displayText(reply.error));
        }
        fetched_[ofB] = reply.value;
        view.setSource(localSource(reply.value), name);
        showDifference();
    };
    if (backEndFor(*side.model, side.backEnd).givesOnlyOutputs) {
        return wholeRuns_[ofB].start(
            [side, value, diagnosis = comparison_.numbers()->diagnosis](Progress& progress) {
                return Reply<Datum>{.value = valueOnBackEnd(side, value, diagnosis, progress)};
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
    clients_[ofB]->fetch({value}, requests_.get(), show);
}

void PairTensors::showDifference() {
    if (!fetched_[0] || !fetched_[1]) {
        return;
    }
    QList<TensorView::Badge> badges;
    if (comparison_.ranOptions().isolated) {
        badges.append({tr("with inherited error"), tr("The tensors are those of each model's own run.")});
    }
    subtraction_.start([a = *fetched_[0], b = *fetched_[1]](Progress&) { return graphloupe::difference(a, b); },
                       [this, badges](Tensor tensor) {
                           views_[Difference]->setSource(localSource(Datum::ofTensor(tensor)), tr("B − A"), badges);
                           difference_ = std::move(tensor);
                       },
                       [this](const QString& message) { views_[Difference]->showMessage(tr("B − A"), message); });
}

} // namespace graphloupe
