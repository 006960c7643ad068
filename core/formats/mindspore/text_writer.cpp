#include "core/formats/mindspore/text_writer.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/losses.h"
#include "core/formats/mindspore/text_dumps.h"
#include "core/formats/mindspore/text_literals.h"
#include "core/formats/mindspore/text_statement.h"
#include "core/formats/mindspore/text_tokens.h"
#include "core/formats/mindspore/text_types.h"
#include "core/formats/ssa/printing.h"
#include "core/formats/stored_tensors.h"
#include "core/ir/lookup.h"
#include "core/ir/unique_names.h"

#include <fmt/ranges.h>

namespace graphloupe::mindspore {
namespace {

constexpr std::string_view indent = "      ";

class TextWriter {
public:
    explicit TextWriter(const Model& model) : model_(model), valueNames_(model.valueLimit()) {}

    std::string write(Progress& progress) {
        const std::vector<GraphId> graphs = model_.graphs();
        for (const GraphId graph : graphs) {
            nameValues(graph);
        }
        if (isFailureBanner(model_.residue)) {
            print("{}\n", trimmed(model_.residue));
        }
        print("# IR entry: @{}\n# Total subgraphs: {}\n\n", graphName(model_.entry), graphs.size());
        writeEntryParameters();
        for (const GraphId graph : graphs) {
            progress.report(graph.index, model_.graphLimit());
            writeGraph(graph);
        }
        return std::move(text_);
    }

private:
    template <typename... Arguments>
    void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    }

    std::string graphName(GraphId graph) const { return nameText(graphLabel(model_, graph), NameKind::Graph); }

    /// Any other constant is written in place.
    bool isWeight(const Value& value) const {
        return value.role == Value::Role::Constant && value.graph == model_.entry && !value.name.empty();
    }

    void nameValues(GraphId graph) {
        UniqueNames names;
        for (const ValueId id : definedValues(model_, graph)) {
            const Value& value = model_[id];
            if (value.role != Value::Role::Constant || isWeight(value)) {
                valueNames_[id.index] = names.claim(value.name.empty() ? "value" : value.name);
                ++valueNameCounts_[valueNames_[id.index]];
            }
        }
        for (const NodeId node : model_[graph].nodes) {
            ++debugNameCounts_[graph][model_[node].name];
        }
    }

    std::string localName(ValueId id) const {
        return '%' + nameText(valueNames_[id.index].empty() ? model_[id].name : valueNames_[id.index], NameKind::Value);
    }

    std::string operandText(ValueId id, GraphId user) {
        if (!id) {
            return "None";
        }
        const Value& value = model_[id];
        if (value.role == Value::Role::Constant && !isWeight(value)) {
            return literalText(model_, *value.constant, value.residue, BareWord::IsSymbol);
        }
        const bool isTopParameter =
            value.graph == model_.entry && value.name.starts_with("para") && valueNameCounts_[value.name] == 1;
        if (value.graph == user || value.role == Value::Role::Undefined || (isTopParameter && !value.producer)) {
            return localName(id);
        }
        // MindSpore refers to an outer node by its debug name, which need not be unique.
        const std::string debugName = value.producer ? model_[value.producer].name : valueNames_[id.index];
        const bool isClear = nameText(debugName, NameKind::Value) == debugName &&
                             debugNameCounts_[value.graph][debugName] == (value.producer ? 1 : 0) &&
                             (value.producer || debugName.starts_with("para"));
        return fmt::format("$(@{}:{})", graphName(value.graph), isClear ? debugName : localName(id));
    }

    std::string typesText(std::span<const ValueId> values) const {
        std::vector<std::string> types;
        for (const ValueId value : values) {
            types.push_back(irTypeText(value ? model_[value].type : Type()));
        }
        return fmt::format("({})", fmt::join(types, ", "));
    }

    void writeEntryParameters() {
        std::vector<ValueId> parameters = model_[model_.entry].inputs;
        std::ranges::copy_if(model_[model_.entry].constants, std::back_inserter(parameters),
                             [&](ValueId id) { return isWeight(model_[id]); });
        print("# Total params: {}\n# Params:\n", parameters.size());
        for (const ValueId id : parameters) {
            const Value& value = model_[id];
            Type type = value.type;
            if (!isWeight(value)) {
                type.spelling = isReference(type) ? "" : type.spelling;
            } else if (type.isTensor() && !type.spelling.starts_with('<')) {
                type = referenceType(type, printable(parameterName(model_, id)));
            }
            const bool hasAlias = !isWeight(value) && value.residue.starts_with('=');
            print("{}{}: {}{}", localName(id),
                  hasAlias ? " = " + nameText(value.residue.substr(1), NameKind::Graph) + ' ' : "", irTypeText(type),
                  isWeight(value) ? "  :  has_default" : "");
            if (value.constant && !(value.constant->isTensor() && value.constant->tensor().isMissing())) {
                print(" = {}", literalText(model_, *value.constant, {}, BareWord::IsSymbol));
            }
            text_ += '\n';
        }
    }

    void writeGraph(GraphId id) {
        const Graph& graph = model_[id];
        text_ += "\nsubgraph attr:\n";
        for (const Attribute& flag : graph.attributes) {
            const Datum& value = flag.value;
            print("{}: {}\n", printable(flag.name),
                  value.is(Datum::Kind::Bool)     ? std::to_string(value.asInt())
                  : value.is(Datum::Kind::String) ? printable(value.text())
                                                  : datumText(value));
        }
        const std::vector<ValueId> parameters = id == model_.entry ? std::vector<ValueId>() : graph.inputs;
        std::vector<std::string> names;
        std::ranges::transform(parameters, std::back_inserter(names), [&](ValueId value) { return localName(value); });
        if (!parameters.empty()) {
            print("# Parameters: {}, {}\n", parameters.size(), typesText(parameters));
        }
        if (const std::string_view origin = metadataValue(graph.metadata, "origin"); !origin.empty()) {
            print("# In file {}\n", printable(origin));
        }
        print("subgraph @{}{}({}) {{\n", graphName(id),
              model_.contains(graph.parent) ? fmt::format(" parent: [subgraph @{}]", graphName(graph.parent)) : "",
              fmt::join(names, ", "));
        for (const NodeId node : printingOrder(model_, id)) {
            writeNode(model_[node]);
        }
        print("  Return{}\n{}: {}\n}}\n", operandsText(graph.outputs, id), indent, typesText(graph.outputs));
    }

    std::string operandsText(std::span<const ValueId> values, GraphId user) {
        std::vector<std::string> operands;
        for (const ValueId value : values) {
            operands.push_back(operandText(value, user));
        }
        return fmt::format("({})", fmt::join(operands, ", "));
    }

    void writeNode(const Node& node) {
        if (const std::string_view frame = metadataValue(node.metadata, failedFrameKey); !frame.empty()) {
            print("#------------------------> {}\n", printable(frame));
        }
        const ValueId result = node.outputs.empty() ? ValueId() : node.outputs[0];
        print("  {}", result ? localName(result) : "%unused");
        if (!node.name.empty()) {
            print("({})", nameText(node.name, NameKind::Value));
        }
        text_ += " = ";
        if (const std::string_view owner = metadataValue(node.metadata, copiedFromKey); !owner.empty()) {
            print("$({}):", owner);
        }
        const std::span<const ValueId> arguments = writeCallee(node);
        text_ += operandsText(arguments, node.graph);
        writeExtras(node);
        print("\n{}: {} -> {}\n", indent, typesText(arguments), typesText({&result, 1}));
        writeComments(node);
    }

    /// Gives the inputs that are left as arguments.
    std::span<const ValueId> writeCallee(const Node& node) {
        std::span<const ValueId> arguments = node.inputs;
        const Datum* missing = node.attribute(missingCalleeAttribute);
        if (node.op != callOperator || (!node.callee && !missing && arguments.empty())) {
            writePrimitive(node);
        } else if (node.callee || missing) {
            print("call @{}", node.callee ? graphName(node.callee) : nameText(missing->text(), NameKind::Graph));
        } else {
            text_ += operandText(arguments[0], node.graph);
            arguments = arguments.subspan(1);
            if (const std::string_view hint = metadataValue(node.metadata, possibleCalleesKey); !hint.empty()) {
                print("[{}]", hint);
            }
        }
        return arguments;
    }

    void writePrimitive(const Node& node) {
        static constexpr CharSet isOperatorChar = CharSet::word("-.:' ");
        const bool isPlain =
            !node.op.empty() && std::ranges::all_of(node.op, isOperatorChar) && !node.op.starts_with("para");
        const std::string_view primitiveClass = metadataValue(node.metadata, primitiveClassKey);
        print("{}{}{}", primitiveClass, primitiveClass.empty() ? "" : "::", isPlain ? node.op : quotedName(node.op));
        for (const auto& [key, value] : node.metadata) {
            text_ += key == operatorDetailsKey && isPlain ? value : "";
        }
    }

    void writeExtras(const Node& node) {
        if (const std::string_view instance = metadataValue(node.metadata, instanceNameKey); !instance.empty()) {
            print(" {{instance name: {}}}", printable(instance));
        }
        std::vector<std::string> entries;
        for (const Attribute& attribute : node.attributes) {
            if (node.op != callOperator || attribute.name != missingCalleeAttribute) {
                entries.push_back(
                    fmt::format("{}: {}", printable(attribute.name),
                                literalText(model_, attribute.value, attribute.residue, bareWordIn(attribute.name))));
            }
        }
        if (!entries.empty()) {
            print(" primitive_attrs: {{{}}}", fmt::join(entries, ", "));
        }
        for (const auto& [key, value] : node.metadata) {
            if (key != operatorDetailsKey && value.starts_with('{') && value.ends_with('}')) {
                print(" {}{}", key == "strategy" ? "" : key + ": ", value);
            }
        }
    }

    void writeComments(const Node& node) {
        if (!metadataValue(node.metadata, kernelNameKey).empty()) {
            print("{}# Fullname with scope: ({})\n", indent, printable(fullName(node)));
        } else if (!node.scope.empty()) {
            print("{}# Scope: ({})\n", indent, printable(node.scope));
        }
        const bool isText = node.residue.starts_with('#') || node.residue.starts_with(':');
        for (Scanner lines(isText ? std::string_view(node.residue) : ""); !lines.atEnd(); lines.advance()) {
            print("{}{}\n", indent, lines.takeLine());
        }
    }

    const Model& model_;
    std::string text_;
    /// Unique within each graph; empty for what is written in place.
    std::vector<std::string> valueNames_;
    std::unordered_map<std::string, int> valueNameCounts_;
    std::unordered_map<GraphId, std::unordered_map<std::string, int>> debugNameCounts_;
};

} // namespace

std::string irText(const Model& model, Progress& progress) {
    return TextWriter(model).write(progress);
}

void saveIrText(const Model& model, const std::filesystem::path& path, Format /*format*/, Progress& progress) {
    writeFileAtomically(path, irText(model, progress));
}

std::vector<std::string> lossesInIrText(const Model& model, Format /*format*/) {
    std::vector<std::string> losses = commonLosses(model, [&](const Attribute& constant) {
        const BareWord bareWord = bareWordIn(constant.name);
        return readsAs(literalText(model, constant.value, constant.residue, bareWord), constant.value, bareWord);
    });
    std::vector<std::string> tooLarge;
    forEachTensor(model, [&](const Tensor& tensor, NodeId node, ValueId value) {
        if (!tensor.isMissing() && (tensor.elementCount() > largestWrittenTensor || isComplex(tensor.dtype))) {
            tooLarge.push_back(value ? model[value].name : node ? nodeLabel(model, node) : "");
        }
    });
    if (!tooLarge.empty()) {
        losses.push_back(
            fmt::format("Text holds no complex tensor and none of over {} elements, so the numbers of {} are left out.",
                        largestWrittenTensor, someOf(tooLarge)));
    }
    if (model.format == formatNamed("mindir") || !model.metadata.empty()) {
        losses.emplace_back("Text has no place for the model's metadata and MindIR's other fields, such as versions "
                            "and preprocessing.");
    }
    return losses;
}

} // namespace graphloupe::mindspore
