#pragma once

#include "app/cli/arguments.h"
#include "core/formats/read.h"

#include <span>

/// FILE, `--dump` and `--entry`, the same in every subcommand.
namespace graphloupe {

/// Declares the positional argument `name`, and `--dump` and `--entry` with `suffix` appended.
void declareModelSource(Arguments& arguments, const QString& name = "FILE", const QString& suffix = {});
ReadOptions readOptions(const Arguments& arguments, const QString& suffix = {});
/// Opens the positional argument at `position`; `-` is standard input.
Model openModelSource(const Arguments& arguments, int position = 0, const QString& suffix = {});

std::string readStandardInput();

/// `error: line 3, column 7: ...` or `warning: node 'n' (Conv): ...`
std::string diagnosticText(const Model& model, const Diagnostic& diagnostic);
/// To standard error.
void printDiagnostics(const Model& model, std::span<const Diagnostic> diagnostics);

} // namespace graphloupe
