#include "app/cli/recorded_sides.h"

#include "app/cli/model_source.h"
#include "app/cli/run_options.h"
#include "core/base/error.h"

namespace graphloupe {

std::optional<ComparedSides> openRecordedSides(const Arguments& arguments,
                                               const std::vector<std::pair<std::string, std::string>>& pairs) {
    if (arguments.positionalCount() < 2) {
        return std::nullopt;
    }
    const std::array<std::filesystem::path, 2> paths{arguments.positional(0), arguments.positional(1)};
    const std::array<QString, 2> suffixes{"-a", "-b"};
    const std::array isRecorded{isRecording(paths[0]), isRecording(paths[1])};
    if (!isRecorded[0] && !isRecorded[1]) {
        return std::nullopt;
    }
    const auto read = [&](bool isB) {
        if (arguments.has("backend" + suffixes[isB]) || arguments.has("entry" + suffixes[isB])) {
            fail("{} holds recorded tensors, which have no back end and no entry", paths[isB].string());
        }
        Recording recording = readRecording(paths[isB], readOptions(arguments, suffixes[isB]).dumpIndex);
        for (const auto& [inA, inB] : pairs) {
            recording.partners[isB ? inB : inA] = isB ? inA : inB;
        }
        return recording;
    };
    if (isRecorded[0] && isRecorded[1]) {
        return bindRecordings(read(false), read(true));
    }
    const bool modelIsB = isRecorded[0];
    const Snapshot model = std::make_shared<const Model>(openModelSource(arguments, modelIsB, suffixes[modelIsB]));
    printDiagnostics(*model, model->diagnostics);
    return bindRecording(
        {model, readRunSetup(arguments, *model), arguments.text("backend" + suffixes[modelIsB]).value_or("")},
        read(!modelIsB), !modelIsB);
}

} // namespace graphloupe
