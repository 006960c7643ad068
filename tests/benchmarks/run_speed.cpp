// Times runs through the client and the worker, as the window makes them. run_speed.py drives it.

#include "core/base/error.h"
#include "core/formats/literal.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/run/client.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <nlohmann/json.hpp>

namespace graphloupe {
namespace {

template <typename Work>
double millisecondsOf(Work work) {
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

/// With every value kept, and breakpoints armed that no node matches.
void runAnew(RunClient& client, bool checksNan) {
    std::vector<Breakpoint> breakpoints{{Breakpoint::Kind::Operator, {}, "NoSuchOperator"}};
    if (checksNan) {
        breakpoints.push_back({Breakpoint::Kind::Nan});
    }
    client.setBreakpoints(std::move(breakpoints));
    client.restart(true);
    client.wait();
    if (client.state().status != RunStatus::Finished || client.state().reusedSteps > 0) {
        fail("the run did not compute every node: {}", client.state().message);
    }
}

/// From each command until the state and the real types have arrived, less the time in the kernel.
std::vector<double> stepOverheads(RunClient& client) {
    constexpr std::size_t mostSteps = 100;
    client.seek(0);
    client.wait();
    const std::uint64_t first = client.state().last - std::min<std::uint64_t>(client.state().last, mostSteps);
    client.stop();
    client.seek(first);
    client.wait();
    std::vector<double> times;
    while (client.state().status == RunStatus::Paused) {
        times.push_back(millisecondsOf([&] {
            client.stepInto();
            client.types(&client, [](const auto&) {});
            client.wait();
        }));
    }
    client.timeline(first, times.size(), {}, &client, [&](const Reply<std::vector<TimelineStep>>& steps) {
        for (const TimelineStep& step : steps.value) {
            times[step.position - first] -= step.seconds * 1000;
        }
    });
    client.wait();
    return times;
}

nlohmann::json measure(const char* modelPath, const char* inputsPath, int threads, int repeats) {
    RunSetup setup{.threads = threads};
    for (const NamedDatum& input : readTensorFile(inputsPath)) {
        setup.inputs[input.name] = input.value;
    }
    RunClient client;
    nlohmann::json times;
    times["first"] = millisecondsOf([&] {
        client.setModel(std::make_shared<const Model>(readModel(modelPath)));
        client.setSetup(setup);
        runAnew(client, false);
    });
    for (int repeat = 0; repeat < repeats; ++repeat) {
        times["repeated"].push_back(millisecondsOf([&] { runAnew(client, false); }));
        times["checked"].push_back(millisecondsOf([&] { runAnew(client, true); }));
    }
    times["step"] = stepOverheads(client);
    return times;
}

} // namespace
} // namespace graphloupe

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    if (argc != 5) {
        fmt::print(stderr, "Usage: run_speed MODEL INPUTS.npz THREADS REPEATS\n");
        return 2;
    }
    fmt::print("{}\n",
               graphloupe::jsonText(graphloupe::measure(argv[1], argv[2], std::stoi(argv[3]), std::stoi(argv[4]))));
}
