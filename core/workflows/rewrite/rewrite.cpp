#include "core/workflows/rewrite/rewrite.h"

#include "core/edit/pass.h"
#include "core/run/blocking_run.h"
#include "core/workflows/rewrite/change_summary.h"
#include "core/workflows/rewrite/pass_verification.h"

namespace graphloupe {

EditContext runningContext(std::filesystem::path folder, std::vector<RunSetup> samples) {
    return {std::move(folder),
            [](const Snapshot& constants, Progress& progress) { return runModel(constants, {}, progress); },
            std::make_shared<const std::vector<RunSetup>>(std::move(samples))};
}

std::vector<PassReport> reportPasses(std::span<const AppliedPass> passes, const EditContext& context, bool verifies,
                                     Progress& progress) {
    std::vector<PassReport> reports;
    for (const AppliedPass& applied : passes) {
        PassReport report{applied.pass, applied.position, summarizeChanges(*applied.before, *applied.after)};
        if (verifies && !report.changes.empty() && applied.pass->promise == Pass::Promise::SameNumbers) {
            report.verification = verifyPass(applied, *context.samples, progress);
        }
        if (reports.emplace_back(std::move(report)).breaksPromise()) {
            break;
        }
    }
    return reports;
}

} // namespace graphloupe
