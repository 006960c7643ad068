#include "core/formats/python_expression.h"
#include "core/formats/torch_export/text/annotations.h"
#include "core/formats/torch_export/text/text.h"
#include "core/formats/torch_export/text/trailer.h"
#include "core/formats/torch_export/writing.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

#include <set>

namespace graphloupe::fx {
namespace {

std::string deviceText(const std::string& device) {
    const std::size_t colon = device.find(':');
    return fmt::format("device(type={}{})", pythonRepr(Datum::ofString(device.substr(0, colon))),
                       colon == std::string::npos ? "" : ", index=" + device.substr(colon + 1));
}

class ModulePrinter {
public:
    ModulePrinter(const Model& model, GraphId graph, const Signature* signature, std::string indent)
        : model_(model), graph_(graph), signature_(signature), names_(model, graph, signature),
          indent_(std::move(indent)) {}

    const PythonNames& names() const { return names_; }

    std::string print(const std::string& className) {
        std::vector<std::string> parameters{"self"};
        std::vector<std::string> outputs;
        std::set<NodeId> mutations;
        if (signature_) {
            for (const auto& [input, note] : signature_->inputs) {
                parameters.push_back(declaration(input));
            }
            for (const NodeId mutation : signature_->mutations) {
                outputs.push_back(operandText(model_[mutation].inputs[1]));
                mutations.insert(mutation);
            }
        } else {
            std::ranges::transform(model_[graph_].inputs, std::back_inserter(parameters),
                                   [&](ValueId input) { return declaration(input); });
        }
        text_ = fmt::format("{0}class {1}(torch.nn.Module):\n{0}    def forward({2}):\n", indent_, className,
                            fmt::join(parameters, ", "));
        for (const NodeId node : printingOrder(model_, graph_)) {
            if (!isInlineArgument(model_[node]) && !mutations.contains(node)) {
                printNode(node);
            }
        }
        for (const ValueId output : model_[graph_].outputs) {
            outputs.push_back(operandText(output));
        }
        const bool isSingle = outputs.size() == 1 && noteOf<GraphNote>(model_[graph_]).returnsSingle;
        addLine(isSingle ? "return " + outputs[0]
                         : fmt::format("return ({}{})", fmt::join(outputs, ", "), outputs.size() == 1 ? "," : ""));
        for (const auto& [name, graph] : children_) {
            text_ += "\n" + ModulePrinter(model_, graph, nullptr, indent_ + "    ").print(name);
        }
        return std::move(text_);
    }

private:
    void addLine(const std::string& line) { text_ += fmt::format("{}        {}\n", indent_, line); }

    std::string declaration(ValueId value) const {
        const std::string annotation = annotationOf(model_[value].type);
        return annotation.empty() ? names_[value] : fmt::format("{}: \"{}\"", names_[value], annotation);
    }

    std::string addChild(GraphId graph) {
        return children_.emplace_back(names_.fresh(model_[graph].name), graph).first;
    }

    std::string operandText(const Operand& operand, const PortSchema* port = nullptr) {
        if (const std::optional<Datum> literal = inlineLiteral(model_, operand, port)) {
            if (literal->is(Datum::Kind::Graph)) {
                std::string name = addChild(literal->graph());
                addLine(fmt::format("{0} = self.{0}", name));
                return name;
            }
            const bool isDevice = port && port->typeName.starts_with("Device") && literal->is(Datum::Kind::String);
            return isDevice ? deviceText(literal->text()) : pythonRepr(*literal);
        }
        const ValueId value = std::get<ValueId>(operand);
        const Node* maker = value && model_[value].producer ? &model_[model_[value].producer] : nullptr;
        if (!maker || !isInlineArgument(*maker)) {
            return names_[value];
        }
        std::string items;
        for (std::size_t slot = 0; slot < maker->inputs.size(); ++slot) {
            items += (slot == 0                                    ? ""
                      : maker->op == dictOperator && slot % 2 == 1 ? ": "
                                                                   : ", ") +
                     operandText(maker->inputs[slot]);
        }
        return maker->op == listOperator    ? "[" + items + "]"
               : maker->op == dictOperator  ? "{" + items + "}"
               : maker->op == sliceOperator ? "slice(" + items + ")"
                                            : "(" + items + (maker->inputs.size() == 1 ? ",)" : ")");
    }

    std::string callText(NodeId id) {
        const Node& node = model_[id];
        std::string function =
            node.op.starts_with("operator.") || node.op.starts_with("builtins.") ? node.op : targetOf(node);
        std::vector<std::string> texts;
        for (const WrittenArgument& argument : argumentsOf(model_, id)) {
            const Datum* literal = std::get_if<Datum>(&argument.operand);
            if (node.op == moduleCallOperator && literal &&
                (argument.name == "callee" || literal->is(Datum::Kind::Graph))) {
                function = "self." + (literal->is(Datum::Kind::Graph) ? addChild(literal->graph()) : literal->text());
            } else {
                texts.push_back((argument.isKeyword ? argument.name + " = " : "") +
                                operandText(argument.operand, argument.port));
            }
        }
        if (node.op.starts_with(methodPrefix) && !texts.empty()) {
            function = texts[0] + "." + node.op.substr(methodPrefix.size());
            texts.erase(texts.begin());
        }
        return fmt::format("{}({})", function, fmt::join(texts, ", "));
    }

    void printNode(NodeId id) {
        const Node& node = model_[id];
        if (node.origin != origin_) {
            origin_ = node.origin;
            std::string place = origin_;
            std::ranges::replace(place, '\n', ' ');
            if (const std::size_t code = place.find(": "); code != std::string::npos) {
                place.replace(code, 2, ", code: ");
            }
            addLine(place.empty() ? "# No stacktrace found for following nodes" : "# File: " + place);
        }
        const std::string call = callText(id);
        if (node.outputs.size() == 1 && !spreadsResult(model_, id)) {
            return addLine(fmt::format("{} = {}", declaration(node.outputs[0]), call));
        }
        const std::string noted = noteOf<CallNote>(node).name;
        const std::string name = names_.fresh(noted.empty() ? "call" : noted);
        addLine(fmt::format("{} = {}", name, call));
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
            if (node.outputs[slot]) {
                addLine(fmt::format("{} = {}[{}]", declaration(node.outputs[slot]), name, slot));
            }
        }
    }

    const Model& model_;
    GraphId graph_;
    const Signature* signature_;
    PythonNames names_;
    std::string indent_;
    std::string text_;
    std::string origin_;
    std::vector<std::pair<std::string, GraphId>> children_;
};

std::string signatureText(const Model& model, const Signature& signature, const PythonNames& names) {
    const auto quoted = [](const std::string& target) { return " target=" + pythonRepr(Datum::ofString(target)); };
    std::string text = "\nGraph signature:\n    # inputs\n";
    std::map<ValueId, ValueNote> notes;
    for (const auto& [input, note] : signature.inputs) {
        notes[input] = note;
        text += fmt::format("    {}: {}{}{}\n", names[input], printedKind(note.kind),
                            note.kind == InputKind::User ? "" : quoted(note.target),
                            note.kind == InputKind::Buffer            ? " persistent=True"
                            : note.kind == InputKind::TransientBuffer ? " persistent=False"
                                                                      : "");
    }
    text += "\n    # outputs\n";
    const auto nameOf = [&](ValueId value) {
        const bool isNamed =
            !inlineLiteral(model, value) && !(model[value].producer && isInlineArgument(model[model[value].producer]));
        return isNamed ? names[value] : "";
    };
    for (const NodeId mutation : signature.mutations) {
        const ValueId target = model[mutation].inputs[0];
        const ValueNote& note = notes[target];
        text += fmt::format("    {}: {}_MUTATION{}\n", nameOf(model[mutation].inputs[1]), printedKind(note.kind),
                            quoted(note.kind == InputKind::User ? names[target] : note.target));
    }
    for (const ValueId output : model[model.entry].outputs) {
        text += fmt::format("    {}: USER_OUTPUT\n", nameOf(output));
    }
    std::vector<std::string> ranges;
    for (const DimensionRange& range : model.inputRules.ranges) {
        ranges.push_back(fmt::format("{}: VR[{}, {}]", range.symbol, range.lowest,
                                     range.highest < 0 ? "int_oo" : std::to_string(range.highest)));
    }
    return text + fmt::format("\nRange constraints: {{{}}}\n", fmt::join(ranges, ", "));
}

} // namespace

PrintedModel printProgram(const Model& model) {
    const Model closed = withClosedGraphs(model);
    const Signature signature = signatureOf(closed);
    Losses losses;
    addCommonLosses(model, losses);
    for (const auto& [input, note] : signature.inputs) {
        const std::optional<Datum>& data = closed[input].constant;
        if (data && data->isTensor() && !data->tensor().isMissing()) {
            losses.add("The text has no weights", note.target);
        }
    }
    for (const auto& [input, sample] : model.inputRules.samples) {
        losses.add("The text has no sample inputs", model[input].name);
    }
    for (const std::string& condition : model.inputRules.conditions) {
        losses.add("The text has no guards", condition);
    }
    for (const GraphId graph : model.topLevelGraphs()) {
        if (graph != model.entry) {
            losses.add("Graphs that nothing calls are left out", graphLabel(model, graph));
        }
    }
    ModulePrinter printer(closed, closed.entry, &signature, "    ");
    const std::string code = printer.print("GraphModule");
    return {"ExportedProgram:\n" + code + signatureText(closed, signature, printer.names()), losses.sentences()};
}

} // namespace graphloupe::fx
