#include "app/window/canvas_link.h"

#include "core/edit/edits.h"
#include "widgets/canvas/canvas.h"
#include "widgets/document/document.h"

namespace graphloupe {
namespace {

void showDocument(Document& document, Canvas& canvas) {
    const auto start = [&] { canvas.setModel(document.snapshot(), document.navigation().shownGraph()); };
    start();
    QObject::connect(&document, &Document::modelReplaced, &canvas, start);
    QObject::connect(&document, &Document::modelChanged, &canvas, [&] { canvas.updateModel(document.snapshot()); });
    QObject::connect(&document, &Document::shapesChanged, &canvas,
                     [&] { canvas.setShapes(document.analysis().shapes()); });
    QObject::connect(&document, &Document::analysisFinished, &canvas,
                     [&] { canvas.setProblems(document.analysis().problems()); });
    QObject::connect(&document, &Document::shownGraphChanged, &canvas, [&](GraphId graph) {
        if (canvas.shownGraph() != graph) {
            canvas.showGraph(graph);
        }
    });
    QObject::connect(&document, &Document::selectionChanged, &canvas, [&] {
        if (canvas.selection() != document.navigation().selection()) {
            canvas.setSelection(document.navigation().selection());
        }
    });
    QObject::connect(&document, &Document::nodeRevealed, &canvas, [&](NodeId node) { canvas.reveal(node); });
    QObject::connect(&document, &Document::valueRevealed, &canvas, [&](ValueId value) { canvas.reveal(value); });
}

void followCanvas(Document& document, Canvas& canvas) {
    QObject::connect(&canvas, &Canvas::selectionChanged, &document,
                     [&] { document.navigation().select(canvas.selection()); });
    QObject::connect(&canvas, &Canvas::graphEntered, &document,
                     [&document](GraphId graph) { document.navigation().goTo(graph); });
    QObject::connect(&canvas, &Canvas::rewireRequested, &document, [&](Use use, ValueId value) {
        document.edit([=](const Model& model) { return edits::rewire(model, use, value); });
    });
    QObject::connect(&canvas, &Canvas::failed, &document,
                     [&](const QString& message) { Q_EMIT document.notice(message, Severity::Error); });
}

} // namespace

void linkCanvas(Document& document, Canvas& canvas) {
    canvas.rememberOptions();
    canvas.setEditable(true);
    showDocument(document, canvas);
    followCanvas(document, canvas);
}

} // namespace graphloupe
