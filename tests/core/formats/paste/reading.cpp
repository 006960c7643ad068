#include "tests/core/formats/paste/reading.h"

#include "core/formats/paste/scanner.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

namespace graphloupe::test {
namespace {

std::string exactText(const Datum& datum) {
    if (datum.is(Datum::Kind::Graph)) {
        return "graph";
    }
    std::string text = fmt::format("{}:{}", static_cast<int>(datum.kind()), datumText(datum, 2000));
    if (datum.isTensor() && !datum.tensor().isMissing() && datum.tensor().dtype != DType::String) {
        const Tensor loaded = datum.tensor().loaded();
        return fmt::format("{}#{}", typeText(loaded.type()), std::hash<std::string_view>()(loaded.bytes().view()));
    }
    return datum.is(Datum::Kind::Float) ? fmt::to_string(datum.asFloat()) : text;
}

std::string valuesText(const Model& model, const std::vector<ValueId>& values) {
    std::string text;
    for (const ValueId id : values) {
        text += id ? fmt::format(" {}:{}", model[id].name, typeText(model[id].type)) : " -";
    }
    return text;
}

std::string graphText(const Model& model, GraphId id) {
    const Graph& graph = model[id];
    std::string text = fmt::format("graph {}({})\n", graph.owner ? "" : graph.name, valuesText(model, graph.inputs));
    for (const NodeId nodeId : graph.nodes) {
        const Node& node = model[nodeId];
        text += fmt::format("{} = {} '{}'({}) {} {} {}", valuesText(model, node.outputs), node.op, node.name,
                            valuesText(model, node.inputs), node.scope, node.origin,
                            node.callee ? model[node.callee].name : "");
        std::vector<Attribute> attributes = node.attributes;
        std::ranges::sort(attributes, {}, &Attribute::name);
        for (const Attribute& attribute : attributes) {
            text += fmt::format(" {}={}", attribute.name, exactText(attribute.value));
        }
        text += '\n';
        for (const GraphId subgraph : subgraphs(model, nodeId)) {
            text += graphText(model, subgraph);
        }
    }
    return text + fmt::format("return{}\n", valuesText(model, graph.outputs));
}

} // namespace

std::string structureOf(const Model& model) {
    std::string text;
    for (const GraphId graph : model.topLevelGraphs()) {
        text += graphText(model, graph);
    }
    return text;
}

Model readDump(std::string_view text, std::size_t dumpIndex) {
    return readModelFromMemory(std::string(text), {.dumpIndex = dumpIndex});
}

void checkSameGraphs(const Model& actual, const Model& expected) {
    const std::string actualText = structureOf(actual);
    const std::string expectedText = structureOf(expected);
    const std::size_t same = std::ranges::mismatch(actualText, expectedText).in1 - actualText.begin();
    const auto lineIn = [&](std::string_view text) {
        return std::string(Scanner(text, lineBegin(text, same)).takeLine());
    };
    CHECK(lineIn(actualText) == lineIn(expectedText));
}

std::vector<std::string> problemsOf(const Model& model) {
    std::vector<std::string> problems;
    for (const Diagnostic& diagnostic : model.diagnostics) {
        if (diagnostic.severity != Severity::Note) {
            problems.push_back(
                fmt::format("{}:{}: {}", diagnostic.span.line, diagnostic.span.column, diagnostic.message));
        }
    }
    return problems;
}

Model savedAndOpened(const Model& model) {
    const TemporaryFolder folder;
    saveModel(model, folder / "saved", model.format);
    return readDump(readFile(folder / "saved"));
}

const Value& valueNamed(const Model& model, std::string_view name) {
    return model[findValue(model, name)];
}

const Node& nodeNamed(const Model& model, std::string_view name) {
    return model[findNode(model, name)];
}

const Datum& constantNamed(const Model& model, std::string_view name) {
    const Datum* datum = constantOf(model, findValue(model, name));
    REQUIRE(datum);
    return *datum;
}

} // namespace graphloupe::test
