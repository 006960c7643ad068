#include "core/catalog/worker/worker_catalog.h"
#include "core/formats/read.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"
#include "core/run/session.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <cmath>
#include <set>
#include <sstream>

namespace graphloupe {
namespace {

namespace fs = std::filesystem;

constexpr double relativeTolerance = 1e-3;
constexpr double absoluteTolerance = 1e-6;

std::vector<double> partsOf(Tensor tensor) {
    if (isComplex(tensor.dtype)) {
        tensor.dtype = tensor.dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
        tensor.sizes.push_back(2);
    }
    return toDoubles(tensor);
}

/// Empty where they agree.
std::string mismatch(const Datum& actual, const Datum& expected) {
    if (actual.hasItems() && expected.hasItems() && actual.items().size() == expected.items().size()) {
        std::string found;
        for (std::size_t i = 0; found.empty() && i < actual.items().size(); ++i) {
            found = mismatch(actual.items()[i], expected.items()[i]);
        }
        return found;
    }
    if (actual.type() != expected.type() || actual.hasItems()) {
        return fmt::format("{} in place of {}", typeText(actual.type()), typeText(expected.type()));
    }
    if (!actual.isTensor() || !(isFloat(actual.tensor().dtype) || isComplex(actual.tensor().dtype))) {
        return actual == expected ? "" : fmt::format("{} in place of {}", datumText(actual), datumText(expected));
    }
    const std::vector<double> ours = partsOf(actual.tensor());
    const std::vector<double> theirs = partsOf(expected.tensor());
    for (std::size_t i = 0; i < ours.size(); ++i) {
        const bool isClose =
            std::isfinite(theirs[i]) &&
            std::abs(ours[i] - theirs[i]) <= absoluteTolerance + relativeTolerance * std::abs(theirs[i]);
        if (!isClose && ours[i] != theirs[i] && !(std::isnan(ours[i]) && std::isnan(theirs[i]))) {
            return fmt::format("element {} is {} in place of {}", i, ours[i], theirs[i]);
        }
    }
    return {};
}

std::string runDataSet(Session& session, const Snapshot& model, const fs::path& folder) {
    const Graph& graph = (*model)[model->entry];
    RunSetup setup;
    setup.threads = 1;
    for (const ValueId input : graph.inputs) {
        const fs::path file = folder / fmt::format("input_{}.pb", setup.inputs.size());
        if (!(*model)[input].constant) {
            setup.inputs[(*model)[input].name] = readTensorValue(file, {}, (*model)[input].type);
        }
    }
    session.stop();
    session.setModel(model);
    session.setSetup(setup);
    session.resume();
    if (session.state().status != RunStatus::Finished) {
        return "failed: " + session.state().message;
    }
    std::string found;
    for (std::size_t slot = 0; found.empty() && slot < graph.outputs.size(); ++slot) {
        const ValueId output = graph.outputs[slot];
        found = mismatch(session.fetch({output}),
                         readTensorValue(folder / fmt::format("output_{}.pb", slot), {}, (*model)[output].type));
    }
    return found;
}

std::string runTest(Session& session, const fs::path& folder) {
    try {
        const Snapshot model = std::make_shared<const Model>(readModel(folder / "model.onnx"));
        std::string found = runDataSet(session, model, folder / "test_data_set_0");
        for (int set = 1; found.empty() && exists(folder / fmt::format("test_data_set_{}", set)); ++set) {
            found = runDataSet(session, model, folder / fmt::format("test_data_set_{}", set));
        }
        return found;
    } catch (const std::exception& error) {
        return std::string("threw: ") + error.what();
    }
}

/// Lines are `set/name`, each under the `# reason` that applies to it.
std::set<std::string> knownFailures(const std::string& set) {
    std::istringstream lines(test::readFile(test::projectPath("tests/core/conformance/known_failures.txt")));
    std::set<std::string> names;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(set + "/")) {
            names.insert(line.substr(set.size() + 1));
        }
    }
    return names;
}

} // namespace

TEST_CASE("ONNX's own tests pass, but for those with a listed reason", "[conformance]") {
    const auto [set, size, mostFailures] = GENERATE(table<std::string, std::size_t, std::size_t>(
        {{"node", 1765, 30}, {"simple", 23, 2}, {"pytorch-converted", 82, 0}, {"pytorch-operator", 35, 0}}));
    const fs::path folder = fs::path(ONNX_TEST_DATA) / set;
    if (!exists(folder)) {
        SKIP("the onnx package and its test data are absent");
    }
    std::set<fs::path> tests{fs::directory_iterator(folder), fs::directory_iterator()};
    CHECK(tests.size() == size);
    std::set<std::string> listed = knownFailures(set);
    CHECK(listed.size() <= mostFailures);
    Session session(makeProvider);
    std::string surprises;
    for (const fs::path& test : tests) {
        const std::string found = runTest(session, test);
        if (found.empty() == (listed.erase(test.filename()) == 1)) {
            surprises += fmt::format("{}/{}: {}\n", set, test.filename().string(), found.empty() ? "passes" : found);
        }
    }
    INFO(surprises);
    CHECK(surprises.empty());
    CHECK(listed.empty());
}

} // namespace graphloupe
