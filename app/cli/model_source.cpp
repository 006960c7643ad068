#include "app/cli/model_source.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/read.h"
#include "core/ir/lookup.h"

#include <QFile>

namespace graphloupe {

void declareModelSource(Arguments& arguments, const QString& name, const QString& suffix) {
    arguments.addPositional(name, "A model or dump of any format, or - for standard input.");
    arguments.addOption({"dump" + suffix}, "N", "Which dump of a log in " + name + ", from 1.");
    arguments.addOption({"entry" + suffix}, "NAME", "Which function or method of " + name + ".");
}

ReadOptions readOptions(const Arguments& arguments, const QString& suffix) {
    return {.dumpIndex = static_cast<std::size_t>(arguments.integer("dump" + suffix, 1).value_or(1) - 1),
            .entry = arguments.text("entry" + suffix).value_or("")};
}

Model openModelSource(const Arguments& arguments, int position, const QString& suffix) {
    const ReadOptions options = readOptions(arguments, suffix);
    const std::string file = arguments.positional(position);
    return file == "-" ? readModelFromMemory(readStandardInput(), options) : readModel(file, options);
}

std::string readStandardInput() {
    QFile input;
    if (!input.open(stdin, QIODevice::ReadOnly)) {
        fail("cannot read standard input: {}", input.errorString().toStdString());
    }
    return input.readAll().toStdString();
}

std::string diagnosticText(const Model& model, const Diagnostic& diagnostic) {
    std::string text = fmt::format("{}: ", severityName(diagnostic.severity));
    if (diagnostic.span.line > 0) {
        text += fmt::format("line {}, column {}: ", diagnostic.span.line, std::max(diagnostic.span.column, 1U));
    }
    if (model.contains(diagnostic.node)) {
        text += fmt::format("node '{}' ({}): ", nodeLabel(model, diagnostic.node), model[diagnostic.node].op);
    }
    return printable(text + diagnostic.message);
}

void printDiagnostics(const Model& model, std::span<const Diagnostic> diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) {
        fmt::print(stderr, "{}\n", diagnosticText(model, diagnostic));
    }
}

} // namespace graphloupe
