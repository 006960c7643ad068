// What the ONNX tests and benchmarks need from the library and the command line does not show.
//
//   onnx_probe shapes FILE      JSON: the CPU time of each stage of opening, and each value's inferred type
//   onnx_probe read FILE        the CPU seconds that reading takes
//   onnx_probe convert LIST     saves IN as OUT for each line IN<tab>OUT; JSON: the losses told for each
//   onnx_probe check LIST       JSON: the errors of the model on each line

#include "core/analysis/check.h"
#include "core/base/text_file.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/lookup.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ctime>
#include <ranges>

using namespace graphloupe;
using nlohmann::json;

namespace {

template <typename Work>
auto timed(json& seconds, Work work) {
    const std::clock_t start = std::clock();
    auto result = work();
    seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    return result;
}

json shapes(const std::string& path) {
    json report;
    const Model model = timed(report["read"], [&] { return readModel(path); });
    // The first time also loads ONNX's schemas.
    const InferredShapes shapes = inferShapes(model);
    timed(report["infer"], [&] { return inferShapes(model); });
    timed(report["check"], [&] { return checkModel(model, shapes); });
    for (const ValueId value : definedValues(model, model.entry)) {
        const Type& type = shapes.typeOf(value);
        json dims = type.shape ? json::array() : json();
        for (const Dim& dim : type.shape.value_or(Shape())) {
            dims.push_back(dim.isFixed() ? json(dim.size) : dim.symbol.empty() ? json() : json(dim.symbol));
        }
        report["values"][model[value].name] = {{"dtype", dtypeName(type.dtype)}, {"shape", dims}};
    }
    return report;
}

json convert(const std::string& line) {
    const Model model = readModel(line.substr(0, line.find('\t')));
    const std::string target = line.substr(line.find('\t') + 1);
    const Format format = saveFormatFor(model, target).value();
    saveModel(model, target, format);
    return lossesOnSave(model, format);
}

json errors(const std::string& path) {
    const Model model = readModel(path);
    json messages = json::array();
    for (const Diagnostic& problem : checkModel(model, inferShapes(model))) {
        if (problem.severity == Severity::Error) {
            messages.push_back(problem.message);
        }
    }
    return messages;
}

json forEachLine(const std::string& path, json (*work)(const std::string&)) {
    json results = json::array();
    const std::string lines = readTextFile(path);
    for (const auto line : std::views::split(lines, '\n')) {
        results.push_back(work({line.begin(), line.end()}));
    }
    return results;
}

} // namespace

int main(int count, char** arguments) try {
    const std::string command = count == 3 ? arguments[1] : "";
    json report;
    if (command == "shapes") {
        report = shapes(arguments[2]);
    } else if (command == "read") {
        timed(report, [&] { return readModel(arguments[2]); });
    } else if (command == "convert" || command == "check") {
        report = forEachLine(arguments[2], command == "convert" ? convert : errors);
    } else {
        throw std::runtime_error("usage: onnx_probe shapes|read|convert|check FILE");
    }
    fmt::print("{}\n", report.dump());
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
