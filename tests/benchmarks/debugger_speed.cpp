// Prints rows of the tables of debugger_speed.py: for a model its steps in the real window, and without one the tensor
// view on 100 million elements.

#include "app/window/document_view.h"
#include "app/window/main_window.h"
#include "app/window/workspace.h"
#include "core/base/error.h"
#include "widgets/canvas/canvas.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/tensor_view/tensor_view.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QTimer>

#include <algorithm>
#include <random>

using namespace graphloupe;

namespace {

double milliseconds(const QElapsedTimer& timer) {
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

/// Handles events, paints included, until `done` holds and nothing more follows. Gives the longest time that the event
/// loop was kept from turning.
double settle(const std::function<bool()>& done) {
    double longest = 0;
    QElapsedTimer turn;
    QTimer tick;
    QObject::connect(&tick, &QTimer::timeout, [&] {
        longest = std::max(longest, milliseconds(turn));
        turn.start();
    });
    turn.start();
    tick.start(1);
    for (int calm = 0; calm < 3; calm = done() ? calm + 1 : 0) {
        QApplication::processEvents(done() ? QEventLoop::AllEvents : QEventLoop::WaitForMoreEvents);
    }
    return longest;
}

void measureSteps(const std::filesystem::path& path) {
    MainWindow window;
    window.resize(1600, 1000);
    window.show();
    window.workspace().open({path});
    settle([&] { return window.workspace().currentView() && window.workspace().currentView()->isSettled(); });
    DocumentView& view = *window.workspace().currentView();
    view.canvas().action(Canvas::Action::UnfoldAll)->trigger();
    DebugSession& session = view.debugger().session();
    const TensorView* tensor = nullptr;
    const auto isShown = [&] {
        tensor = tensor ? tensor : window.findChild<TensorView*>();
        return !session.isRunning() && session.client().wait(0) && view.isSettled() && !(tensor && tensor->isBusy());
    };
    settle(isShown);

    std::vector<double> overheads;
    for (int step = 0; step <= 120 && session.state().status != RunStatus::Finished; ++step) {
        const std::uint64_t from = session.state().position;
        QElapsedTimer timer;
        timer.start();
        view.debugger().action(Debugger::Action::StepOver)->trigger();
        settle(isShown);
        double overhead = milliseconds(timer);
        if (session.state().status == RunStatus::Failed) {
            fail("{}", session.state().message);
        }
        session.client().timeline(from, session.state().position - from, {}, &window, [&](const auto& reply) {
            for (const TimelineStep& done : reply.value) {
                overhead -= done.seconds * 1000;
            }
        });
        session.client().wait();
        overheads.push_back(overhead);
    }
    // The first step starts the worker and opens the panel.
    std::sort(overheads.begin() + 1, overheads.end());
    fmt::println("| {} | {:.1f} | {:.1f} | {:.1f} | {:.0f} |", path.stem().string(), overheads[overheads.size() / 2],
                 overheads[overheads.size() * 95 / 100], overheads.back(), overheads[0]);
}

void measureLargeTensor() {
    const Bytes bytes = Bytes::build(400'000'000, [](std::span<std::byte> out) {
        std::minstd_rand random;
        std::generate_n(reinterpret_cast<float*>(out.data()), out.size() / 4,
                        [&] { return static_cast<float>(random()) / 1e9F - 1; });
    });
    TensorView view;
    view.resize(500, 800);
    view.show();
    const auto measure = [&](std::string_view what, const std::function<void()>& act) {
        QElapsedTimer timer;
        timer.start();
        QTimer::singleShot(0, act);
        const double stall = settle([&] { return !view.isBusy(); });
        fmt::println("| {} | {:.0f} | {:.0f} |", what, milliseconds(timer), stall);
    };
    measure("Statistics and table", [&] {
        view.setSource(localSource(Datum::ofTensor(Tensor::fromBytes(DType::Float32, {4, 5000, 5000}, bytes))),
                       "large");
    });
    using Page = TensorView::Page;
    for (const auto& [what, page] :
         {std::pair("Heat map of one channel", Page::HeatMap), std::pair("Grid", Page::Channels),
          std::pair("Histogram", Page::Histogram), std::pair("Top 20", Page::Top)}) {
        measure(what, [&] { view.setPage(page); });
    }
}

} // namespace

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    theme::apply(theme::Mode::Light);
    argc > 1 ? measureSteps(argv[1]) : measureLargeTensor();
    Job::waitForAll();
}
