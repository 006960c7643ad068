// Times a canvas of 1600×1000 on one model, and prints JSON in milliseconds. See picture_speed.py.

#include "core/analysis/search.h"
#include "core/formats/read.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/job.h"
#include "widgets/theme/theme.h"

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>

#include <fmt/ranges.h>

using namespace graphloupe;

namespace {

/// From a change until the picture that shows it has been painted.
double millisecondsToShow(Canvas& canvas, const std::function<void()>& change) {
    QElapsedTimer timer;
    timer.start();
    change();
    while (canvas.isBusy()) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    canvas.repaint();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

/// Opens the groups around a node one by one, from the outside in.
std::vector<double> timeUnfolding(Canvas& canvas, NodeId node) {
    std::vector<double> times;
    while (const GroupId group = canvas.foldedGroupOf(node)) {
        canvas.reveal(group);
        times.push_back(millisecondsToShow(canvas, [&] { canvas.setOpen(group, true); }));
    }
    return times;
}

/// Inserts one node after another below `node`.
std::vector<double> timeEdits(Canvas& canvas, NodeId node) {
    std::vector<double> times;
    for (int edit = 0; edit < 5; ++edit) {
        auto model = std::make_shared<Model>(*canvas.model());
        const ValueId value = (*model)[node].outputs.front();
        const std::vector<Use> uses = (*model)[value].uses;
        const ValueId added =
            model->addResult(model->addNode(model->entry, {.op = "Relu", .inputs = {value}}), "added");
        for (const Use& use : uses) {
            model->redirect(use, added);
        }
        times.push_back(millisecondsToShow(canvas, [&] { canvas.updateModel(model); }));
    }
    return times;
}

/// Zooms from the whole picture to the closest view of `node`, and pans for some frames at each step.
std::vector<double> timeFrames(Canvas& canvas, NodeId node) {
    millisecondsToShow(canvas, [&] { canvas.reveal(node); });
    Viewport view = canvas.viewport();
    view.center += (canvas.rectOf(node).center() - canvas.rect().center()) / view.zoom;
    canvas.action(Canvas::Action::Fit)->trigger();
    std::vector<double> times;
    for (view.zoom = canvas.viewport().zoom; view.zoom <= 4; view.zoom *= 1.2) {
        for (int frame = -2; frame < 3; ++frame) {
            const Viewport panned{view.center + QPointF(7, 60) * frame / view.zoom, view.zoom};
            times.push_back(millisecondsToShow(canvas, [&] { canvas.setViewport(panned); }));
        }
    }
    return times;
}

/// One search for each key of a few queries.
std::vector<double> timeSearches(const SearchIndex& index) {
    std::vector<double> times;
    for (const std::string_view query : {"layers.7 softmax", "op:Mul dtype:float32", "name:attn.*_0$"}) {
        for (std::size_t typed = 1; typed <= query.size(); ++typed) {
            QElapsedTimer timer;
            timer.start();
            index.find(query.substr(0, typed));
            times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
        }
    }
    return times;
}

} // namespace

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    if (argc != 2) {
        fmt::print(stderr, "usage: canvas_probe MODEL\n");
        return 2;
    }
    theme::apply(theme::Mode::Light);
    const auto model = std::make_shared<const Model>(readModel(argv[1]));
    const auto shapes = std::make_shared<const InferredShapes>(inferShapes(*model));
    Canvas canvas;
    canvas.resize(1600, 1000);
    canvas.show();
    const auto open = [&] {
        canvas.setModel(model);
        canvas.setShapes(shapes);
    };
    const double first = millisecondsToShow(canvas, open);
    const NodeId middle = canvas.groups()->order()[canvas.groups()->order().size() / 2];
    const std::vector<double> unfolding = timeUnfolding(canvas, middle);
    const std::vector<double> edits = timeEdits(canvas, middle);
    millisecondsToShow(canvas, open);
    const double all = millisecondsToShow(canvas, [&] { canvas.action(Canvas::Action::UnfoldAll)->trigger(); });
    fmt::print(R"({{"first": {:.1f}, "all": {:.1f}, "unfold": {::.1f}, "edit": {::.1f}, "frames": {::.1f}, )"
               R"("search": {::.1f}}})"
               "\n",
               first, all, unfolding, edits, timeFrames(canvas, middle),
               timeSearches(SearchIndex(*model, shapes.get())));
    Job::waitForAll();
}
