#include "core/analysis/shapes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/bulk_operations.h"
#include "core/edit/edits.h"
#include "core/edit/graph_copy.h"
#include "core/edit/operations.h"
#include "core/edit/wiring.h"
#include "core/formats/read.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

#include <set>

namespace graphloupe::edits {
namespace {

/// A value of the model that comes first, and the input of the second that it feeds.
struct Joint {
    ValueId source;
    ValueId input;
};

ValueId valueCalled(const Model& model, const std::vector<ValueId>& values, const std::string& name) {
    const auto found = std::ranges::find_if(values, [&](ValueId value) { return value && model[value].name == name; });
    return found == values.end() ? ValueId() : *found;
}

/// Nothing where a name is missing.
std::optional<std::vector<Joint>> findJoints(const Model& first, const Model& second, const nlohmann::json& pairs) {
    const std::vector<ValueId> values = definedValues(first, first.entry);
    std::vector<Joint> joints;
    for (const auto& [from, to] : pairs.get_ref<const nlohmann::json::object_t&>()) {
        joints.push_back(
            {valueCalled(first, values, from), valueCalled(second, second[second.entry].inputs, textFromJson(to))});
        if (!joints.back().source || !joints.back().input) {
            return std::nullopt;
        }
    }
    return joints;
}

bool canFeed(const Type& given, const Type& taken) {
    const auto fits = [](const Dim& a, const Dim& b) { return !a.isFixed() || !b.isFixed() || a.size == b.size; };
    return !given.isKnown() || !taken.isKnown() ||
           (given.kind == taken.kind && (given.dtype == taken.dtype || given.dtype == DType::Unknown) &&
            (!given.shape || !taken.shape || std::ranges::equal(*given.shape, *taken.shape, fits)));
}

void requireFittingJoints(const Model& first, const Model& second, const std::vector<Joint>& joints,
                          Progress& progress) {
    const InferredShapes shapes = inferShapes(first, progress);
    for (const auto& [source, input] : joints) {
        const std::string name = printable(second[input].name);
        if (!canFeed(shapes.typeOf(source), second[input].type)) {
            fail("'{}' is {}, but the input '{}' takes {}", printable(first[source].name),
                 typeText(shapes.typeOf(source)), name, typeText(second[input].type));
        }
        if (std::ranges::count(joints, input, &Joint::input) > 1) {
            fail("the input '{}' is connected twice", name);
        }
        if (std::ranges::count(second[second.entry].outputs, input) > 0) {
            fail("the input '{}' is also an output; insert a node between the two first", name);
        }
    }
}

/// The model in the entry's `"file"`, in the opset of the one that it joins.
Model readPartner(Entry& entry) {
    const Model& model = entry.model;
    const std::string file = entry.text("file");
    Model other = readModel(entry.context.folder / file, {}, entry.progress);
    if (!haveSameDialect(model, other) || !conventionsOf(model).hasOpsets) {
        fail("{} and {} models cannot be merged; export them first", conventionsOf(model).name,
             conventionsOf(other).name);
    }
    if (const auto fault = std::ranges::find(other.diagnostics, Severity::Error, &Diagnostic::severity);
        fault != other.diagnostics.end()) {
        fail("{} is broken: {}", printable(file), fault->message);
    }
    if (!other.annex.name.empty()) {
        fail("the {} of {} would be lost", other.annex.name, printable(file));
    }

    const std::int64_t opset = opsetVersion(model, model.entry, "");
    if (const std::int64_t own = opsetVersion(other, other.entry, ""); opset != 0 && own != 0 && own != opset) {
        try {
            EditResult converted =
                applyEditsWithEffects(other, std::array{convertOpset(opset)}, entry.context, entry.progress);
            converted.passes.at(0).position = entry.script.position;
            entry.script.passes.push_back(converted.passes[0]);
            std::ranges::move(converted.effects.notes, std::back_inserter(entry.script.effects.notes));
            other = std::move(converted.model);
        } catch (const Error& error) {
            fail("{} cannot go from opset {} to this model's {}: {}", printable(file), own, opset, error.what());
        }
    }
    for (const Opset& used : other.opsets) {
        const std::int64_t present = opsetVersion(model, model.entry, used.domain);
        if (present != 0 && present != opsetVersion(other, other.entry, used.domain)) {
            fail("{} has version {} of '{}', and this model has version {}", printable(file), used.version,
                 printable(used.domain), present);
        }
    }
    return other;
}

/// Copies one model into another. Weights stay in their files.
class ModelMerger {
public:
    ModelMerger(Entry& entry, const Model& other)
        : entry_(entry), model_(entry.model), other_(other), graph_(model_.entry), copy_(other, model_) {}

    void putInFront(const std::vector<Joint>& joints) {
        // The connected inputs go, so their names are free.
        for (const Joint& joint : joints) {
            dropInput(entry_, joint.input);
            model_.edit(joint.input).name.clear();
        }
        const auto oldNodes = std::ssize(model_[graph_].nodes);
        const auto oldInputs = std::ssize(model_[graph_].inputs);
        FreshNames names(model_);
        copyAll(names, openOutputs(other_, joints));
        for (const Joint& joint : joints) {
            replaceUses(model_, joint.input, copy_.mapped(joint.source, graph_));
            model_.removeValue(joint.input);
        }
        Graph& graph = model_.edit(graph_);
        std::ranges::rotate(graph.nodes, graph.nodes.begin() + oldNodes);
        std::ranges::rotate(graph.inputs, graph.inputs.begin() + oldInputs);
    }

    void putBehind(const std::vector<Joint>& joints) {
        // An output that becomes an inner value leaves its name to a new output.
        std::vector<std::pair<ValueId, std::string>> formerOutputs;
        for (const Joint& joint : joints) {
            copy_.values[joint.input] = joint.source;
            if (model_[joint.source].producer && std::ranges::count(model_[graph_].outputs, joint.source) > 0) {
                formerOutputs.emplace_back(joint.source, std::exchange(model_.edit(joint.source).name, {}));
            }
        }
        model_.setOutputs(graph_, openOutputs(model_, joints));
        FreshNames names(model_);
        copyAll(names, other_[other_.entry].outputs);
        for (const auto& [value, name] : formerOutputs) {
            model_.edit(value).name = names.forValue(name);
        }
    }

private:
    static std::vector<ValueId> openOutputs(const Model& first, const std::vector<Joint>& joints) {
        std::vector<ValueId> outputs = first[first.entry].outputs;
        std::erase_if(outputs, [&](ValueId output) { return std::ranges::count(joints, output, &Joint::source) > 0; });
        return outputs;
    }

    /// Under another name where the model has one of that name, which may well do something else.
    void declareFunctions() {
        std::set<std::pair<std::string, std::string>> present;
        for (const GraphId graph : model_.topLevelGraphs()) {
            present.emplace(model_[graph].domain, model_[graph].name);
        }
        std::set<std::pair<std::string, std::string>> taken = present;
        for (const GraphId graph : other_.topLevelGraphs()) {
            taken.emplace(other_[graph].domain, other_[graph].name);
        }
        for (const GraphId graph : other_.topLevelGraphs()) {
            const Graph& from = other_[graph];
            std::string name = from.name;
            while (present.contains({from.domain, from.name}) && taken.contains({from.domain, name})) {
                name += "_merged";
            }
            if (graph != other_.entry) {
                functions_[graph] = model_.addGraph({.name = name,
                                                     .domain = from.domain,
                                                     .opsets = from.opsets,
                                                     .attributes = from.attributes,
                                                     .metadata = from.metadata,
                                                     .residue = from.residue});
            }
        }
    }

    void followCallee(Node& node) const {
        if (node.callee) {
            node.callee = functions_.at(node.callee);
            node.op = model_[node.callee].name;
        }
    }

    void copyFunctions() {
        for (const auto& [from, to] : functions_) {
            GraphCopy body(other_, model_);
            body.adjustNode = [this](Node& node) { followCallee(node); };
            for (const ValueId input : other_[from].inputs) {
                model_.defineAsInput(body.copyValue(input, to), to);
            }
            body.copyNodes(other_[from].nodes, to);
            for (const ValueId output : other_[from].outputs) {
                model_.addOutput(to, body.mapped(output, to));
            }
        }
    }

    /// Before all other values, so that they are the last to lose their names.
    ValueId copyPort(ValueId port) {
        const ValueId copy = copy_.values.contains(port) ? copy_.values[port] : copy_.copyValue(port, graph_);
        if (model_[copy].name != other_[port].name) {
            entry_.script.effects.notes.push_back(
                printable(fmt::format("'{}' of {} is called '{}', since the name is taken", other_[port].name,
                                      entry_.text("file"), model_[copy].name)));
        }
        return copy;
    }

    void copyAll(FreshNames& names, const std::vector<ValueId>& outputs) {
        const Model before = model_;
        const Graph& from = other_[other_.entry];
        declareFunctions();
        copyFunctions();
        copy_.renameValue = [&](const std::string& name) { return names.forValue(name); };
        copy_.adjustNode = [&](Node& node) {
            node.name = names.forNode(node.name);
            followCallee(node);
        };

        std::vector<ValueId> constants = from.constants;
        for (const ValueId input : from.inputs) {
            if (copy_.values.contains(input)) {
                std::erase(constants, input);
            } else {
                model_.defineAsInput(copyPort(input), graph_);
            }
        }
        for (const ValueId output : outputs) {
            model_.addOutput(graph_, copyPort(output));
        }
        for (const ValueId constant : constants) {
            copy_.copyConstant(constant, graph_);
        }
        copy_.copyNodes(from.nodes, graph_);

        if (!constants.empty()) {
            model_.dialect().allowPlainWeights(model_);
        }
        for (const Opset& opset : other_.opsets) {
            importDomain(model_, graph_, opset.domain, opset.version);
        }
        std::ranges::copy_if(other_.metadata, std::back_inserter(model_.metadata), [&](const auto& item) {
            return std::ranges::count(before.metadata, item.first, &Metadata::value_type::first) == 0;
        });
        forgetPlacesSince(before, model_);
    }

    Entry& entry_;
    Model& model_;
    const Model& other_;
    GraphId graph_;
    GraphCopy copy_;
    std::unordered_map<GraphId, GraphId> functions_;
};

} // namespace

void applyMerge(Entry& entry) {
    Model& model = entry.model;
    const std::string place = entry.textOr("at");
    if (!place.empty() && !isAmong(place, "front back")) {
        fail(R"("at" must be front or back)");
    }
    const nlohmann::json pairs = entry.lacks("connect") ? nlohmann::json::object() : entry.at("connect");
    if (!pairs.is_object()) {
        fail(R"("connect" must have the form {{"output": "input"}})");
    }
    const Model other = readPartner(entry);
    if (entry.graph() != model.entry || model.entry != model.dialect().mainGraph(model)) {
        fail("a model can only be merged with the main graph");
    }
    entry.script.types.update(model, entry.progress);

    const bool prefersBack = place == "back" || (place.empty() && pairs.empty());
    if (const auto inFront = prefersBack ? std::nullopt : findJoints(other, model, pairs)) {
        requireFittingJoints(other, model, *inFront, entry.progress);
        ModelMerger(entry, other).putInFront(*inFront);
    } else if (const auto behind = place == "front" ? std::nullopt : findJoints(model, other, pairs)) {
        requireFittingJoints(model, other, *behind, entry.progress);
        ModelMerger(entry, other).putBehind(*behind);
    } else {
        fail(R"("connect" must lead from values of the first model to inputs of the second, and {} does not)",
             printable(pairs.dump()));
    }
}

} // namespace graphloupe::edits
