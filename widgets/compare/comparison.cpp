#include "widgets/compare/comparison.h"

#include "core/compare/diagnose.h"
#include "core/compare/recorded_side.h"

#include <algorithm>

namespace graphloupe {

Comparison::Comparison(std::function<Models(Progress&)> load, QObject* parent) : QObject(parent) {
    job_.start(
        [load = std::move(load)](Progress& progress) {
            auto structure = std::make_shared<Structure>(Structure{load(progress)});
            const Model& a = *structure->models.a.model;
            const Model& b = *structure->models.b.model;
            structure->matching = matchSides(structure->models.a, structure->models.b, progress);
            structure->changes = findChanges(a, b, structure->matching, progress);
            structure->shapes[0] = std::make_shared<InferredShapes>(inferShapes(a, progress));
            structure->shapes[1] = std::make_shared<InferredShapes>(inferShapes(b, progress));
            return structure;
        },
        [this](std::shared_ptr<const Structure> structure) {
            structure_ = std::move(structure);
            Q_EMIT structureReady();
            Q_EMIT busyChanged();
        },
        [this](const QString& message) { fail(message); });
}

void Comparison::run() {
    job_.start(
        [structure = structure_, options = options, samples = samples, mapping = inputMapping](Progress& progress) {
            const Models& models = structure->models;
            SharedRun run =
                compareOnSamples(models.a, models.b, mapping, structure->matching, options, samples, progress);
            diagnoseBackEnd(run.a, run.b, structure->matching, options, run.numbers, progress);
            return Run{{run.a, run.b}, options, run.generatedInputs, run.trial, run.numbers};
        },
        [this](Run run) {
            run_ = std::move(run);
            Q_EMIT numbersReady();
            Q_EMIT busyChanged();
        },
        [this](const QString& message) { fail(message); });
    Q_EMIT busyChanged();
}

const ValuePair* Comparison::pairOf(ValueId value, bool ofB) const {
    if (!run_) {
        return nullptr;
    }
    const auto found = std::ranges::find(run_->numbers.pairs, value, ofB ? &ValuePair::b : &ValuePair::a);
    return found == run_->numbers.pairs.end() ? nullptr : &*found;
}

void Comparison::correctPair(ValueId ofA, ValueId ofB) {
    std::erase_if(options.corrections, [&](const auto& correction) { return correction.second == ofB; });
    options.corrections.emplace_back(ofA, ofB);
    run();
}

void Comparison::cancel() {
    job_.cancel();
    Q_EMIT busyChanged();
}

void Comparison::fail(const QString& message) {
    Q_EMIT failed(message);
    Q_EMIT busyChanged();
}

} // namespace graphloupe
