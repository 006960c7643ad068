#include "app/cli/commands.h"
#include "app/cli/model_source.h"
#include "app/cli/model_target.h"

namespace graphloupe {

ExitStatus convertCommand(Arguments& arguments) {
    declareModelSource(arguments);
    declareModelTarget(arguments);
    arguments.parse();
    const Model model = openModelSource(arguments);
    const Format format = targetFormat(arguments, model);
    printDiagnostics(model, model.diagnostics);
    saveToTarget(arguments, model, format);
    return ExitStatus::Fine;
}

} // namespace graphloupe
