#include "core/catalog/catalog.h"
#include "core/dialects/onnx/dialect.h"
#include "tests/extensions/toys.h"

#include <sstream>

namespace graphloupe::test {
namespace {

std::optional<Model> readChain(const ByteSource& source, const ReadOptions&, Progress&) {
    if (source.read(0, 6).view() != "chain ") {
        return std::nullopt;
    }
    const Type pair = Type::tensor(DType::Float32, Shape{{2}});
    Model model;
    model.opsets = {{"", 18}};
    const GraphId graph = model.addGraph({.name = "chain"});
    ValueId last = model.addInput(graph, "x", pair);
    std::istringstream words{std::string(source.read(6, source.size()).view())};
    for (std::string op; words >> op;) {
        last = model.addResult(model.addNode(graph, {.op = op, .inputs = {last}}),
                               fmt::format("v{}", model.valueLimit()), pair);
    }
    model.addOutput(graph, last);
    return model;
}

std::vector<std::filesystem::path> saveChain(const Model& model, const SaveTarget& target, Format, Progress&) {
    std::string text = "chain";
    for (const NodeId node : model[model.entry].nodes) {
        text += ' ' + model[node].op;
    }
    writeFileAtomically(target.path, text);
    return {};
}

} // namespace

/// `chain Neg Abs`: operators that each read the result of the one before.
void registerToyFormat() {
    registerFormat(onnxDialect(), {.info = {"chain", "Toy chain", ".chain"}, .read = readChain, .save = saveChain});
}

} // namespace graphloupe::test
