#include "core/base/text.h"
#include "core/formats/torchscript_text/syntax.h"
#include "core/formats/torchscript_text/torchscript_text.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace torchscript {
namespace {

std::string spellable(std::string_view name) {
    std::string text(name);
    std::ranges::replace_if(text, [](char c) { return !isNameChar(c) || c == '"' || c == '\r'; }, '_');
    return text.ends_with(':') ? text + '_' : text;
}

bool isBlock(const Attribute& attribute) {
    return attribute.value.is(Datum::Kind::Graph) && attribute.name != "Subgraph";
}

class Writer {
public:
    explicit Writer(const Model& model) : model_(model), names_(model, losses_, spellable) {}

    PrintedModel print() {
        losses_.addMetadata(model_);
        std::vector<GraphId> graphs = model_.topLevelGraphs();
        std::ranges::stable_partition(graphs, [&](GraphId graph) { return graph == model_.entry; });
        for (const GraphId graph : graphs) {
            const std::string& name = model_[graph].name;
            const bool isTrailer = name.find("::") != std::string::npos && std::ranges::all_of(name, isOperatorChar);
            if (!isTrailer && graphs.size() > 1) {
                write("{}# {}:\n", text_.empty() ? "" : "\n", printable(graphLabel(model_, graph)));
            }
            if (!isTrailer && graph != model_.entry) {
                losses_.add("Further methods become dumps of their own", graphLabel(model_, graph));
            }
            writeUnit(graph, isTrailer ? name : "");
        }
        return {std::move(text_), losses_.sentences()};
    }

private:
    using Trailers = std::vector<std::pair<std::string, GraphId>>;

    template <typename... Arguments>
    void write(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(text_), pattern, std::forward<Arguments>(arguments)...);
    }

    void writeUnit(GraphId graph, std::string_view trailerName) {
        if (!trailerName.empty()) {
            write("with {} = ", trailerName);
        }
        Trailers trailers;
        names_.enter();
        write("graph({}):\n", fmt::join(definitions(model_[graph].inputs), ",\n      "));
        writeBody(graph, "return", 1, trailers);
        names_.leave();
        for (const auto& [name, subgraph] : trailers) {
            writeUnit(subgraph, name);
        }
    }

    void writeBody(GraphId graph, std::string_view terminator, int depth, Trailers& trailers) {
        for (const ValueId id : model_[graph].constants) {
            if (model_[id].role == Value::Role::Input) {
                losses_.add("Inputs lose their default values", model_[id].name);
            } else {
                writeConstant(id, depth);
            }
        }
        for (const NodeId node : printingOrder(model_, graph)) {
            writeNode(node, depth, trailers);
        }
        const std::string outputs = uses(model_[graph].outputs, depth);
        write("{:{}}{} ({})\n", "", depth * 2, terminator, outputs);
    }

    std::vector<std::string> definitions(std::span<const ValueId> values) {
        std::vector<std::string> texts;
        for (const ValueId id : values) {
            texts.push_back('%' + (id ? names_[id] : names_.fresh("unused")));
            if (id && (model_[id].type.isKnown() || !model_[id].type.spelling.empty())) {
                texts.back() += " : " + printType(model_[id].type, losses_, model_[id].name);
            }
        }
        return texts;
    }

    /// Writes a None for each that is omitted, so it comes before the statement is begun.
    std::string uses(std::span<const ValueId> values, int depth) {
        std::vector<std::string> texts;
        for (const ValueId id : values) {
            texts.push_back('%' + (id ? names_[id] : names_.fresh("none")));
            if (!id) {
                write("{:{}}{} : NoneType = prim::Constant()\n", "", depth * 2, texts.back());
                losses_.add("Operands that are not connected become None", texts.back());
            }
        }
        return fmt::to_string(fmt::join(texts, ", "));
    }

    std::string constantText(const Datum& value, const Type& type, std::string_view subject) {
        const bool isFlag = value.is(Datum::Kind::Bool) && type.kind == Type::Kind::Bool;
        return printLiteral(isFlag ? Datum::ofInt(value.asInt()) : value, losses_, subject);
    }

    void writeConstant(ValueId id, int depth) {
        const Value& value = model_[id];
        const std::string attribute =
            value.constant->isNone() ? ""
                                     : fmt::format("[value={}]", constantText(*value.constant, value.type, value.name));
        write("{:{}}{} = prim::Constant{}()\n", "", depth * 2, definitions({&id, 1})[0], attribute);
    }

    /// With its attributes, and the constant arguments of a Python call.
    std::string operatorText(NodeId id, Trailers& trailers) {
        const Node& node = model_[id];
        const std::string label = nodeLabel(model_, id);
        std::string op = node.op;
        std::string arguments = op.starts_with('^') ? "()" : "";
        std::vector<std::string> attributes;
        for (const Attribute& attribute : node.attributes) {
            if (attribute.value.is(Datum::Kind::Graph)) {
                if (!isBlock(attribute)) {
                    op += fmt::format("_{}", trailers.size());
                    trailers.emplace_back(op, attribute.value.graph());
                }
            } else if (op.starts_with('^') && attribute.name == "arguments" &&
                       attribute.value.is(Datum::Kind::Symbol)) {
                arguments = attribute.value.text();
            } else if (attribute.name.empty() || !std::ranges::all_of(attribute.name, isOperatorChar)) {
                losses_.add("Attributes whose names the format does not allow are left out", attribute.name);
            } else {
                const bool isTyped = op == "prim::Constant" && node.outputs.size() == 1 && node.outputs[0];
                const Type type = isTyped ? model_[node.outputs[0]].type : Type();
                attributes.push_back(fmt::format("{}={}", attribute.name, constantText(attribute.value, type, label)));
            }
        }
        const bool holdsName = op.starts_with("onnx::");
        if (holdsName && !node.name.empty()) {
            attributes.push_back("onnx_name=" + printLiteral(Datum::ofString(node.name), losses_, label));
        }
        losses_.addNodeLabels(model_, id, holdsName, true);
        return attributes.empty() ? op + arguments
                                  : fmt::format("{}[{}]{}", op, fmt::join(attributes, ", "), arguments);
    }

    void writeNode(NodeId id, int depth, Trailers& trailers) {
        const Node& node = model_[id];
        if (node.op.empty() || !(node.op[0] == '^' || std::ranges::all_of(node.op, isOperatorChar))) {
            fail("TorchScript text cannot hold the operator '{}' of '{}'", printable(node.op),
                 printable(nodeLabel(model_, id)));
        }
        const std::string inputs = uses(node.inputs, depth);
        write("{:{}}{} = {}({})", "", depth * 2, fmt::join(definitions(node.outputs), ", "), operatorText(id, trailers),
              inputs);
        write("{}{}{}{}\n", node.scope.empty() ? "" : ", scope: ", printable(node.scope),
              node.origin.empty() ? "" : " # ", printable(node.origin));
        int blocks = 0;
        for (const Attribute& attribute : node.attributes) {
            if (isBlock(attribute)) {
                const GraphId block = attribute.value.graph();
                names_.enter();
                write("{:{}}block{}({}):\n", "", depth * 2 + 2, blocks++,
                      fmt::join(definitions(model_[block].inputs), ", "));
                writeBody(block, "->", depth + 2, trailers);
                names_.leave();
            }
        }
    }

    const Model& model_;
    Losses losses_;
    PrintedNames names_;
    std::string text_;
};

} // namespace
} // namespace torchscript

PrintedModel printTorchScript(const Model& model) {
    return torchscript::Writer(model).print();
}

} // namespace graphloupe
