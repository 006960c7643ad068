#include "core/formats/torch_mlir/patterns.h"
#include "core/formats/torch_mlir/residue.h"
#include "core/formats/torch_mlir/syntax.h"
#include "core/formats/torch_mlir/torch_mlir.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

namespace graphloupe {
namespace mlir {
namespace {

/// A name is all digits, or does not begin with one.
std::string spellable(std::string_view name) {
    std::string text(name);
    std::ranges::replace_if(text, [](char c) { return !isNameChar(c) || c <= ' ' || c > '~'; }, '_');
    return isDigit(text[0]) && !std::ranges::all_of(text, isDigit) ? '_' + text : text;
}

/// Turns constants, which an edit may have made, and operands that are not connected into the operations that MLIR
/// needs for them.
class ConstantExpander {
public:
    ConstantExpander(Model& model, Losses& losses) : model_(model), losses_(losses) {}

    void expand(GraphId graph) {
        const std::vector<NodeId> nodes = model_[graph].nodes;
        for (const ValueId value : std::vector(model_[graph].constants)) {
            const Datum datum = *model_[value].constant;
            if (model_[value].role == Value::Role::Constant) {
                model_.undefine(value);
                define(graph, value, datum);
            } else if (!datum.is(Datum::Kind::Object)) {
                losses_.add("Inputs lose their default values", model_[value].name);
            }
        }
        for (const NodeId node : nodes) {
            for (std::size_t slot = 0; slot < model_[node].inputs.size(); ++slot) {
                if (!model_[node].inputs[slot]) {
                    losses_.add("Operands that are not connected become None", nodeLabel(model_, node));
                    model_.setInput(node, slot, add(graph, {}));
                }
            }
        }
        std::vector<NodeId>& all = model_.edit(graph).nodes;
        std::ranges::rotate(all, all.begin() + std::ssize(nodes));
    }

private:
    ValueId add(GraphId graph, const Datum& datum) {
        const ValueId value = model_.addUndefined(graph, "", datum.type());
        define(graph, value, datum);
        return value;
    }

    void define(GraphId graph, ValueId value, const Datum& datum) {
        Node node{.op = std::string(mlirConstantOperator(datum)), .outputs = {value}};
        if (node.op.ends_with("Construct")) {
            for (const Datum& item : datum.items()) {
                node.inputs.push_back(add(graph, item));
            }
        } else if (!node.op.ends_with(".none")) {
            const TensorFlavour flavour = flavourOf(model_[value].type);
            if (datum.isTensor() && flavour != TensorFlavour::Value) {
                node.op = flavour == TensorFlavour::Mutable ? "torch.tensor.literal" : "arith.constant";
            }
            node.attributes.push_back({.name = "value",
                                       .value = datum,
                                       .residue = node.op == "arith.constant" ? model_[value].type.spelling : ""});
        } else if (!datum.isNone()) {
            losses_.add("Constants that are dictionaries or objects become None", model_[value].name);
        }
        model_.addNode(graph, std::move(node));
    }

    Model& model_;
    Losses& losses_;
};

class Writer {
public:
    Writer(const Model& model, Losses& losses)
        : model_(model), losses_(losses), names_(model, losses, spellable), attributes_(losses) {}

    std::string print() {
        for (const GraphId function : model_.topLevelGraphs()) {
            writeFunction(function);
        }
        std::string text = keptText(kept::alias, "", "\n");
        const std::string header = keptText(kept::moduleHeader, "", "");
        text += fmt::format("{} {{\n{}{}{}}}\n", header.empty() ? "module" : header, globals_,
                            keptText(kept::declaration, "  ", "\n"), text_);
        const std::string declared = keptText(kept::resource, "      ", ",\n");
        std::string resources = declared;
        for (const std::string& entry : attributes_.resourceEntries()) {
            if (declared.find(' ' + entry.substr(0, entry.find(": \"0x") + 1)) == std::string::npos) {
                resources += "      " + entry + ",\n";
            }
        }
        if (!resources.empty()) {
            resources.erase(resources.size() - 2, 1);
            text += fmt::format("\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{}    }}\n  }}\n#-}}\n", resources);
        }
        return text;
    }

private:
    template <typename... Arguments>
    void write(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(text_), pattern, std::forward<Arguments>(arguments)...);
    }

    std::string keptText(char kind, std::string_view before, std::string_view after) const {
        std::string text;
        for (std::string_view fields = model_.residue; !fields.empty();) {
            if (const std::string_view field = takeField(fields); field.starts_with(kind)) {
                text.append(before).append(field.substr(1)).append(after);
            }
        }
        return text;
    }

    std::string typeOf(ValueId id) {
        if (!id) {
            return "!torch.none";
        }
        const Value& value = model_[id];
        const auto flavour =
            value.residue.empty() ? TensorFlavour::Value : static_cast<TensorFlavour>(value.residue[0]);
        return printType(value.type, flavour, losses_, value.name);
    }

    std::string argumentsOf(std::span<const ValueId> values) {
        std::vector<std::string> texts;
        for (const ValueId id : values) {
            const std::string_view residue = model_[id].residue;
            texts.push_back(fmt::format("%{}: {}{}{}", names_[id], typeOf(id), residue.size() > 1 ? " " : "",
                                        residue.substr(residue.empty() ? 0 : 1)));
        }
        return fmt::to_string(fmt::join(texts, ", "));
    }

    std::string resultTypesOf(const Graph& function) {
        std::string_view suffixes = GraphResidue::from(function.residue).resultAttributes;
        std::vector<std::string> texts;
        for (const ValueId output : function.outputs) {
            const std::string_view suffix = takeField(suffixes);
            texts.push_back(fmt::format("{}{}{}", typeOf(output), suffix.empty() ? "" : " ", suffix));
        }
        if (texts.empty()) {
            return {};
        }
        const bool isBare = texts.size() == 1 && !texts[0].ends_with('}') && !texts[0].starts_with('(');
        return isBare ? " -> " + texts[0] : fmt::format(" -> ({})", fmt::join(texts, ", "));
    }

    void writeFunction(GraphId id) {
        const Graph& function = model_[id];
        const GraphResidue residue = GraphResidue::from(function.residue);
        if (residue.keywords == GraphResidue::moduleLevel) {
            names_.enter();
            std::ranges::for_each(printingOrder(model_, id), [&](NodeId node) { writeNode(node, 1); });
            return names_.leave();
        }
        std::vector<std::string> entries;
        for (const Attribute& attribute : function.attributes) {
            entries.push_back(attributes_.printEntry(attribute.name, attribute));
        }
        names_.enter();
        write("  {} @{}({}){}", residue.keywords.empty() ? "func.func" : residue.keywords,
              printKey(graphLabel(model_, id)), argumentsOf(function.inputs), resultTypesOf(function));
        write("{} {{\n", entries.empty() ? "" : fmt::format(" attributes {{{}}}", fmt::join(entries, ", ")));
        writeBody(id, 2);
        write("  }}{}{}\n", residue.location.empty() ? "" : " ", residue.location);
        names_.leave();
    }

    void writeBody(GraphId id, int depth) {
        const Graph& graph = model_[id];
        const bool hasBlocks =
            std::ranges::any_of(graph.nodes, [&](NodeId node) { return model_[node].op.starts_with('^'); });
        for (const NodeId node : hasBlocks ? graph.nodes : printingOrder(model_, id)) {
            writeNode(node, depth);
        }
        std::string_view terminator = GraphResidue::from(graph.residue).terminator;
        if (terminator.empty() && (!graph.outputs.empty() || (!graph.owner && !hasBlocks))) {
            terminator = usualTerminator(model_, id);
        }
        if (!terminator.empty()) {
            write("{:{}}{}", "", depth * 2, terminator);
            const std::string pattern = terminatorPattern(terminator, graph.outputs.size());
            writePattern({.inputs = graph.outputs}, {.pattern = pattern}, depth);
            text_ += '\n';
        }
    }

    /// `%0:2` for results that are named `0#0` and `0#1`.
    std::string resultsOf(const Node& node) {
        const std::string_view first = node.outputs[0] ? model_[node.outputs[0]].name : std::string_view();
        const std::string stem(first.substr(0, first.rfind('#')));
        std::size_t index = 0;
        const auto isNextOfGroup = [&](ValueId id) {
            return id && model_[id].name == fmt::format("{}#{}", stem, index++);
        };
        if (!stem.empty() && spellable(stem) == stem && node.outputs.size() > 1 &&
            std::ranges::all_of(node.outputs, isNextOfGroup) && names_.claim(stem)) {
            for (const ValueId id : node.outputs) {
                names_.assign(id, model_[id].name);
            }
            return fmt::format("%{}:{}", stem, node.outputs.size());
        }
        std::vector<std::string> texts;
        for (const ValueId id : node.outputs) {
            texts.push_back('%' + (id ? names_[id] : names_.fresh("unused")));
        }
        return fmt::to_string(fmt::join(texts, ", "));
    }

    void writeNode(NodeId id, int depth) {
        Node node = model_[id];
        if (node.op.starts_with('^')) {
            return write("{:{}}{}{}:\n", "", depth * 2 - 2, node.op,
                         node.outputs.empty() ? "" : fmt::format("({})", argumentsOf(node.outputs)));
        }
        losses_.addNodeLabels(model_, id, false, false);
        if (node.callee && node.attribute("callee")) {
            node.setAttribute("callee", Datum::ofSymbol('@' + printKey(graphLabel(model_, node.callee))));
        }
        declareGlobal(node);
        const Spelling spelling = spellingOf(node);
        write("{:{}}", "", depth * 2);
        // A region may reuse the names of its owner's results, which are not defined until it ends.
        const std::size_t resultsAt = text_.size();
        text_ += spelling.name;
        writePattern(node, spelling, depth);
        if (!node.outputs.empty()) {
            text_.insert(resultsAt, resultsOf(node) + " = ");
        }
        const std::string_view location = NodeResidue::from(node.residue).location;
        write("{}{}\n", location.empty() ? "" : " ", location);
    }

    /// Moves the value that a load carries back into the declaration of its global. Loads that an edit made differ
    /// get globals of their own.
    void declareGlobal(Node& load) {
        const auto symbol = std::ranges::find_if(load.attributes, [](const Attribute& attribute) {
            return attribute.residue.ends_with(fieldSeparator) && attribute.value.is(Datum::Kind::Symbol);
        });
        const auto value = std::ranges::find(load.attributes, "value", &Attribute::name);
        if (symbol == load.attributes.end() || value == load.attributes.end()) {
            return;
        }
        std::string name = symbol->value.text();
        for (int copy = 1; declared_.contains(name) && declared_[name] != value->value; ++copy) {
            name = '@' + printKey(fmt::format("{}_{}", spellable(symbol->value.text().substr(1)), copy));
        }
        if (declared_.emplace(name, value->value).second) {
            std::string_view fields = symbol->residue;
            const std::string_view head = takeField(fields);
            Scanner in(head, std::min(head.find('@') + 1, head.size()));
            const std::string_view keywords = head.substr(0, in.position() - 1);
            parseKey(in);
            globals_ +=
                fmt::format("  {}{}{}{}{}\n", keywords, name, in.rest(), attributes_.print(*value), takeField(fields));
        }
        *symbol = {symbol->name, Datum::ofSymbol(name)};
        load.attributes.erase(value);
    }

    void writeDictionary(const Node& node, const Spelling& spelling) {
        std::vector<std::string> entries;
        for (const Attribute& attribute : node.attributes) {
            const std::string ownSlot = slot::attribute + attribute.name + slot::attribute;
            if (!attribute.value.is(Datum::Kind::Graph) && spelling.pattern.find(ownSlot) == std::string::npos) {
                const bool isOnnx = spelling.isOnnx && attribute.name.find('.') == std::string::npos;
                entries.push_back(
                    attributes_.printEntry((isOnnx ? "torch.onnx." : "") + attribute.name, attribute, isOnnx));
            }
        }
        if (!entries.empty()) {
            write(" {{{}}}", fmt::join(entries, ", "));
        }
    }

    void writeSlotAttribute(const Node& node, std::string_view name) {
        const std::string text = attributes_.print(*node.findAttribute(name));
        const bool isUntyped = node.op.starts_with("torch.constant.") && text.ends_with(" : f64");
        text_ += std::string_view(text).substr(0, text.size() - (isUntyped ? 6 : 0));
    }

    void writeRegion(GraphId region, std::size_t namedOutside, int depth) {
        const std::vector<ValueId>& inputs = model_[region].inputs;
        text_ += "{\n";
        if (inputs.size() > namedOutside) {
            write("{:{}}^bb0({}):\n", "", depth * 2, argumentsOf(std::span(inputs).subspan(namedOutside)));
        }
        writeBody(region, depth + 1);
        write("{:{}}}}", "", depth * 2);
    }

    void writePattern(const Node& node, const Spelling& spelling, int depth) {
        std::vector<GraphId> regions;
        for (const Attribute& attribute : node.attributes) {
            if (attribute.value.is(Datum::Kind::Graph)) {
                regions.push_back(attribute.value.graph());
            }
        }
        std::size_t operand = 0;
        // The condition of a loop's terminator is written without its type.
        std::size_t operandType = node.inputs.size() - std::ranges::count(spelling.pattern, slot::operandType);
        std::size_t result = 0;
        std::size_t region = 0;
        std::size_t argument = 0;
        names_.enter();
        for (Scanner in(spelling.pattern); !in.atEnd(); in.advance()) {
            switch (const char c = in.peek()) {
            case slot::operand: write("%{}", names_[node.inputs[operand++]]); break;
            case slot::operandType: text_ += typeOf(node.inputs[operandType++]); break;
            case slot::resultType: text_ += typeOf(node.outputs[result++]); break;
            case slot::dictionary: writeDictionary(node, spelling); break;
            case slot::argument: {
                const bool exists = region < regions.size() && argument < model_[regions[region]].inputs.size();
                write("%{}", exists ? names_[model_[regions[region]].inputs[argument++]] : names_.fresh("unused"));
                break;
            }
            case slot::region:
                writeRegion(regions[region++], std::exchange(argument, 0), depth);
                names_.leave();
                names_.enter();
                break;
            case slot::attribute:
                in.advance();
                writeSlotAttribute(node, in.takeWhile([](char next) { return next != slot::attribute; }));
                break;
            default: text_ += c;
            }
        }
        names_.leave();
    }

    const Model& model_;
    Losses& losses_;
    PrintedNames names_;
    AttributePrinter attributes_;
    std::string text_;
    std::string globals_;
    std::unordered_map<std::string, Datum> declared_;
};

} // namespace
} // namespace mlir

std::string_view mlirConstantOperator(const Datum& datum) {
    switch (datum.kind()) {
    case Datum::Kind::Bool: return "torch.constant.bool";
    case Datum::Kind::Int: return "torch.constant.int";
    case Datum::Kind::Float: return "torch.constant.float";
    case Datum::Kind::String: return "torch.constant.str";
    case Datum::Kind::Tensor: return "torch.vtensor.literal";
    case Datum::Kind::List: return "torch.prim.ListConstruct";
    case Datum::Kind::Tuple: return "torch.prim.TupleConstruct";
    default: return "torch.constant.none";
    }
}

PrintedModel printTorchMlir(const Model& model) {
    Losses losses;
    losses.addMetadata(model);
    Model expanded = model;
    for (const GraphId graph : model.graphs()) {
        mlir::ConstantExpander(expanded, losses).expand(graph);
    }
    std::string text = mlir::Writer(expanded, losses).print();
    return {std::move(text), losses.sentences()};
}

} // namespace graphloupe
