#include "widgets/document/analysis.h"

#include "core/analysis/check.h"
#include "core/workflows/sample_shapes.h"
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
    measuring_.cancel();
    job_.start(
        [model = document_.snapshot()](Progress& progress) { return inferShapes(*model, progress); },
        [this](InferredShapes inferred) { useInferred(std::make_shared<const InferredShapes>(std::move(inferred))); },
        [this](const QString& reason) {
            // The types of the model before the edit must not stay.
            setShapes(std::make_shared<const InferredShapes>());
            giveUp(reason);
        });
}

void Analysis::useInferred(std::shared_ptr<const InferredShapes> inferred) {
    check(inferred);
    if (needsSampleShapes(document_.model(), *inferred)) {
        measuring_.start(
            [model = document_.snapshot(), inferred](Progress& progress) {
                return withSampleShapes(model, *inferred, progress);
            },
            [this](InferredShapes measured) { setShapes(std::make_shared<const InferredShapes>(std::move(measured))); },
            [this, inferred](const QString&) { setShapes(inferred); });
    }
    // After an edit the earlier shapes stay until the run is over, so that the picture keeps still.
    if (!shapes_ || !isMeasuringShapes()) {
        setShapes(std::move(inferred));
    }
}

void Analysis::setShapes(std::shared_ptr<const InferredShapes> shapes) {
    shapes_ = std::move(shapes);
    Q_EMIT document_.shapesChanged();
}

void Analysis::check(std::shared_ptr<const InferredShapes> inferred) {
    job_.start([model = document_.snapshot(),
                shapes = std::move(inferred)](Progress& progress) { return checkModel(*model, *shapes, progress); },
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
