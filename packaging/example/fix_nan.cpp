// fix_nan IN OUT: steps to the first node that makes a NaN, raises its epsilon, and saves the model.
#include <core/edit/edits.h>
#include <core/formats/read.h>
#include <core/formats/save.h>
#include <core/ir/lookup.h>
#include <core/run/blocking_run.h>
#include <fmt/format.h>

int main(int argc, char** argv) {
    using namespace graphloupe;
    if (argc != 3) {
        return 2;
    }
    const auto model = std::make_shared<const Model>(readModel(argv[1]));
    BlockingRun run(model, RunSetup{}); // Inputs that the setup does not give are generated.

    for (RunState state = run.step(); state.status == RunStatus::Paused;) {
        const NodeId node = state.node;
        state = run.step();
        const ValueSummary result = run.summarize((*model)[node].outputs).at(0);
        fmt::print("{}: {} NaN\n", nodeLabel(*model, node), result.statistics.nanCount);

        if (result.statistics.nanCount > 0) {
            const Edit edit = edits::setAttribute(*model, node, "epsilon", Datum::ofFloat(1e-5));
            saveModel(applyEdits(*model, {&edit, 1}), argv[2], model->format);
            return 0;
        }
    }
    return 1;
}
