#include "core/base/limits.h"
#include "core/formats/torch_mlir/parser.h"
#include "core/formats/torch_mlir/residue.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

namespace graphloupe::mlir {
namespace {

/// The name in an attribute that is `@name` or `"name"`; empty for any other.
std::string nameIn(const Node& node, std::string_view attribute) {
    const Datum* datum = node.attribute(attribute);
    if (datum && datum->is(Datum::Kind::Symbol) && datum->text().starts_with('@')) {
        Scanner in(datum->text(), 1);
        return parseKey(in);
    }
    return datum && datum->is(Datum::Kind::String) ? datum->text() : "";
}

std::string_view globalAttributeOf(const Node& node) {
    return node.op.starts_with("torch.") ? "slot" : "global";
}

/// `X` of `!torch.nn.Module<"X">`.
std::string classOf(std::string_view type) {
    Scanner in(type);
    return in.accept("!torch.nn.Module<") && in.peek() == '"' ? parseString(in) : "";
}

/// The first `"file":line:column` in a location, through any aliases.
std::string originOf(std::string_view location, const Definitions& definitions, int& budget) {
    static constexpr CharSet startsPart("\"#");
    for (Scanner in(location); in.takeWhile([](char c) { return !startsPart(c); }), !in.atEnd();) {
        const std::size_t begin = in.position();
        if (in.accept('#')) {
            in.takeWhile(isNameChar);
            const auto alias = definitions.attributes.find(in.since(begin));
            if (alias != definitions.attributes.end() && --budget > 0) {
                if (std::string origin = originOf(alias->second, definitions, budget); !origin.empty()) {
                    return origin;
                }
            }
        } else if (std::string file = parseString(in); in.peek() == ':') {
            return file.append(in.takeWhile([](char c) { return isDigit(c) || c == ':'; }));
        }
    }
    return {};
}

/// Of a module with all that it holds.
struct Extent {
    std::size_t parts = 1;
    int depth = 0;
};

class Linker {
public:
    Linker(Parser& parser, std::vector<Declaration> declarations)
        : model_(parser.model), definitions_(parser.definitions), declarations_(std::move(declarations)) {}

    std::vector<Declaration> link() {
        for (const GraphId graph : model_.topLevelGraphs()) {
            // Test files repeat names; the first with a name answers to it.
            functions_.emplace(model_[graph].name, graph);
        }
        std::ranges::for_each(declarations_, [&](const Declaration& declaration) { note(declaration); });
        for (NodeId id{0}; !globals_.empty() && id.index < model_.nodeLimit(); ++id.index) {
            if (const Node& node = model_[id]; node.op.ends_with("store") || node.op == "torch.global_slot.set") {
                globals_.erase(nameIn(node, globalAttributeOf(node)));
            }
        }
        for (NodeId id{0}; id.index < model_.nodeLimit(); ++id.index) {
            linkNode(id);
        }
        giveObjects();
        std::erase_if(declarations_, [&](const Declaration& declaration) {
            return declaration.node && (loaded_.contains(declaration.node) || definesValue(model_[declaration.node]));
        });
        return std::move(declarations_);
    }

private:
    const std::vector<NodeId>& membersOf(NodeId node) const {
        static const std::vector<NodeId> none;
        const std::vector<GraphId> regions = subgraphs(model_, node);
        return regions.empty() ? none : model_[regions[0]].nodes;
    }

    void note(const Declaration& declaration) {
        if (!declaration.node) {
            return;
        }
        const Node& node = model_[declaration.node];
        if (node.op == "torch.nn_module") {
            noteObject(declaration.node);
            foldSlots(declaration.node);
        } else if (node.op == "torch.class_type") {
            for (const NodeId member : membersOf(declaration.node)) {
                const auto function = functions_.find(nameIn(model_[member], "function"));
                if (model_[member].op == "torch.method" && function != functions_.end()) {
                    methods_[nameIn(node, "sym_name") + '.' + nameIn(model_[member], "name")] = function->second;
                }
            }
        } else if (initialValue(declaration.node)) {
            globals_[nameIn(node, "sym_name")] = &declaration;
        }
    }

    void noteObject(NodeId node) {
        std::vector<Datum> keys;
        std::vector<Datum> items;
        Extent extent;
        for (const NodeId member : membersOf(node)) {
            const ValueId value = model_[member].inputs.empty() ? ValueId() : model_[member].inputs[0];
            const auto object = objects_.find(value);
            if (const Datum* item = object != objects_.end() ? &object->second : constantOf(model_, value)) {
                keys.push_back(Datum::ofString(nameIn(model_[member], "name")));
                items.push_back(*item);
                extent.parts += extents_[value].parts;
                extent.depth = std::max(extent.depth, extents_[value].depth + 1);
            }
        }
        if (extent.depth > limits::textNesting || extent.parts > limits::objectParts) {
            fail("line {}: this module is nested more than {} deep, or has more than {} parts", model_[node].span.line,
                 limits::textNesting, limits::objectParts);
        }
        const std::string name = classOf(objectTypeOf(node));
        const ValueId result = model_[node].outputs.empty() ? ValueId() : model_[node].outputs[0];
        extents_[result] = extent;
        objects_[result] = Datum::ofObject(name, std::move(keys), std::move(items));
    }

    /// The outermost object may have no result, and then its type is only in its text.
    std::string_view objectTypeOf(NodeId id) const {
        const Node& node = model_[id];
        const std::string_view pattern = NodeResidue::from(node.residue).pattern;
        return node.outputs.empty() ? pattern.substr(std::min(pattern.find('!'), pattern.size()))
                                    : model_[node.outputs[0]].type.spelling;
    }

    /// Slots compute nothing: their values become the inputs of the object's node.
    void foldSlots(NodeId id) {
        std::vector<ValueId> values;
        std::vector<std::string> names;
        std::string pattern = " {";
        for (const NodeId member : membersOf(id)) {
            if (model_[member].op != "torch.slot" || model_[member].inputs.size() != 1) {
                return;
            }
            values.push_back(model_[member].inputs[0]);
            names.push_back(printString(nameIn(model_[member], "name")));
            pattern += fmt::format("\n    torch.slot {}, {} : {}", names.back(), slot::operand, slot::operandType);
        }
        pattern += fmt::format("\n  }} : {}", objectTypeOf(id));
        model_.setInputs(id, std::move(values));
        for (const GraphId region : subgraphs(model_, id)) {
            model_.removeGraph(region);
        }
        Node& node = model_.edit(id);
        std::erase_if(node.attributes, [](const Attribute& a) { return a.value.is(Datum::Kind::Graph); });
        node.metadata.emplace_back("slots", fmt::to_string(fmt::join(names, ", ")));
        node.residue = NodeResidue{node.op, pattern}.text();
    }

    /// A method's first input gets the instance of its class as a default, where there is just one.
    void giveObjects() {
        std::unordered_map<std::string, const Datum*> instances;
        for (const auto& [value, object] : objects_) {
            const auto [entry, isOnly] = instances.emplace(object.text(), &object);
            entry->second = isOnly ? &object : nullptr;
        }
        for (const auto& [name, function] : functions_) {
            const std::vector<ValueId>& inputs = model_[function].inputs;
            if (const Datum* object = inputs.empty() ? nullptr : instances[classOf(model_[inputs[0]].type.spelling)]) {
                model_.defineAsConstant(inputs[0], function, *object);
            }
        }
    }

    /// Of a global that is a tensor.
    const Attribute* initialValue(NodeId id) const {
        const Node* node = &model_[id];
        if (node->op == "torch.global_slot" && membersOf(id).size() == 1) {
            node = &model_[membersOf(id)[0]];
        } else if (!node->op.ends_with(".global")) {
            return nullptr;
        }
        const auto found =
            std::ranges::find_if(node->attributes, [](const Attribute& a) { return a.value.isTensor(); });
        return found == node->attributes.end() ? nullptr : &*found;
    }

    void linkLoad(NodeId id) {
        const std::string_view attribute = globalAttributeOf(model_[id]);
        const std::string name = nameIn(model_[id], attribute);
        const auto global = globals_.find(name);
        if (global == globals_.end() || name.empty()) {
            return;
        }
        const auto& [declaration, text, literal] = *global->second;
        Attribute value = *initialValue(declaration);
        value.name = "value";
        Node& load = model_.edit(id);
        const std::size_t before = literal.empty() ? 0 : literal.data() - text.data();
        std::ranges::find(load.attributes, attribute, &Attribute::name)->residue =
            literal.empty() ? joinFields({fmt::format("{} private @{} = ", model_[declaration].op, printKey(name)), ""})
                            : joinFields({text.substr(0, before), text.substr(before + literal.size())});
        load.attributes.push_back(std::move(value));
        loaded_.insert(declaration);
    }

    void linkNode(NodeId id) {
        const Node& node = model_[id];
        if (const std::string_view location = NodeResidue::from(node.residue).location; !location.empty()) {
            int budget = 64;
            model_.edit(id).origin = originOf(location, definitions_, budget);
        }
        if (node.op == "call" || node.op.ends_with(".call")) {
            const auto callee = functions_.find(nameIn(node, "callee"));
            model_.edit(id).callee = callee == functions_.end() || callee->first.empty() ? GraphId() : callee->second;
        } else if (node.op == "torch.prim.CallMethod" && !node.inputs.empty()) {
            model_.edit(id).callee =
                methods_[classOf(model_[node.inputs[0]].type.spelling) + '.' + nameIn(node, "name")];
        } else if (node.op == "util.global.load" || node.op.starts_with("ml_program.global_load") ||
                   node.op == "torch.global_slot.get") {
            linkLoad(id);
        }
    }

    Model& model_;
    const Definitions& definitions_;
    std::vector<Declaration> declarations_;
    std::unordered_map<std::string, GraphId> functions_;
    /// By `Class.method`.
    std::unordered_map<std::string, GraphId> methods_;
    /// Tensors that nothing stores to.
    std::unordered_map<std::string, const Declaration*> globals_;
    std::unordered_map<ValueId, Datum> objects_;
    std::unordered_map<ValueId, Extent> extents_;
    std::unordered_set<NodeId> loaded_;
};

} // namespace

bool definesValue(const Node& node) {
    return !node.outputs.empty() || node.op == "torch.nn_module";
}

std::vector<Declaration> linkModule(Parser& parser, std::vector<Declaration> declarations) {
    return Linker(parser, std::move(declarations)).link();
}

} // namespace graphloupe::mlir
