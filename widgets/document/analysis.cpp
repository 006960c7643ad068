#include "widgets/document/analysis.h"

#include "core/analysis/check.h"
#include "widgets/document/document.h"

namespace graphloupe {

const Type& Analysis::typeOf(ValueId value) const {
    static const Type unknown;
    const Model& model = document_.model();
    if (!model.contains(value)) {
        return unknown;
    }
    return shapes_ && shapes_->typeOf(value).isKnown() ? shapes_->typeOf(value) : model[value].type;
}

void Analysis::restart() {
    shapes_.reset();
    problems_ = document_.model().diagnostics;
    update();
}

void Analysis::update() {
    isFinished_ = false;
    job_.start([model = document_.snapshot()](Progress& progress) { return inferShapes(*model, progress); },
               [this](InferredShapes inferred) {
                   shapes_ = std::make_shared<const InferredShapes>(std::move(inferred));
                   check();
                   Q_EMIT document_.shapesChanged();
               },
               [this](const QString& reason) {
                   // The types of the model before the edit must not stay.
                   shapes_ = std::make_shared<const InferredShapes>();
                   Q_EMIT document_.shapesChanged();
                   giveUp(reason);
               });
}

void Analysis::check() {
    job_.start([model = document_.snapshot(),
                shapes = shapes_](Progress& progress) { return checkModel(*model, *shapes, progress); },
               [this](std::vector<Diagnostic> found) { finish(std::move(found)); },
               [this](const QString& reason) { giveUp(reason); });
}

void Analysis::giveUp(const QString& reason) {
    std::vector<Diagnostic> found = document_.model().diagnostics;
    found.push_back({Severity::Warning, "the model could not be checked: " + reason.toStdString()});
    finish(std::move(found));
}

void Analysis::finish(std::vector<Diagnostic> problems) {
    problems_ = std::move(problems);
    isFinished_ = true;
    Q_EMIT document_.analysisFinished();
}

} // namespace graphloupe
