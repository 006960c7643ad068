#pragma once

#include "app/cli/arguments.h"
#include "core/run/inputs.h"
#include "core/run/run_state.h"
#include "core/workflows/samples.h"

/// INPUTS, the same in every subcommand that runs a model.
namespace graphloupe {

struct NumericOptions;

/// `--input`, `--inputs`, `--weights`, `--dim`, `--seed`, `--widen`, `--memory` and `--threads`.
void declareRunInputs(Arguments& arguments);
/// Reads the files that they name. What does not fit the model is an Error.
RunSetup readRunSetup(const Arguments& arguments, const Model& model);
/// For models that share their inputs, which may go by the names of any of them. It leaves out the folder of samples.
std::vector<RunSetup> readRunSetups(const Arguments& arguments, std::span<const Model* const> models);
/// The files of the folder of samples among `--inputs`, and how many `--samples` asks for.
Samples readSamples(const Arguments& arguments);

/// `--rtol` and `--atol`.
void declareTolerances(Arguments& arguments);
void readTolerances(const Arguments& arguments, NumericOptions& options);

/// For the help of an option that takes one.
QString backEndNames();

/// The value of `--memory`.
std::uint64_t parseByteCount(const std::string& text);

/// Says on standard error which inputs were generated and which weights made up.
void printInventedData(const Model& model, const RunSetup& setup, const RunState& state);

} // namespace graphloupe
