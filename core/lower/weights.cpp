#include "core/lower/weights.h"

#include "core/analysis/torch_attributes.h"
#include "core/analysis/torch_numbers.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"

namespace graphloupe {
namespace {

bool lacksData(const Datum& datum) {
    return datum.isTensor() ? datum.tensor().isMissing()
                            : datum.hasItems() && std::ranges::any_of(datum.items(), lacksData);
}

/// Null unless the value is in use and a tensor of it has no data.
const Datum* incompleteConstant(const Model& model, ValueId id) {
    if (!model.contains(id) || model[id].uses.empty()) {
        return nullptr;
    }
    const Datum* stored = model[id].constant ? &*model[id].constant : constantOf(model, id);
    return stored && lacksData(*stored) ? stored : nullptr;
}

void store(Model& model, ValueId id, Datum data) {
    if (const NodeId producer = model[id].producer) {
        model.edit(producer).setAttribute("value", std::move(data));
    } else {
        model.edit(id).constant = std::move(data);
    }
}

/// A printed method reads its attributes from `self`. They become constants, named by their `state_dict()` keys.
class ModuleUnfolder {
public:
    ModuleUnfolder(Model& model, const AttributeValues& given) : model_(model), given_(given) {}

    void unfold(ValueId self) {
        replaceReads(self, "");
        model_.removeNodes(spent_);
    }

private:
    /// Whether that leaves the module without a use.
    bool replaceReads(ValueId module, const std::string& path) {
        bool areAllSpent = true;
        for (const Use use : std::vector(model_[module].uses)) {
            if (use.node && model_[use.node].op == "prim::GetAttr" && replaceRead(use.node, path)) {
                spent_.push_back(use.node);
            } else {
                areAllSpent = false;
            }
        }
        return areAllSpent;
    }

    bool replaceRead(NodeId id, const std::string& path) {
        const Node& reader = model_[id];
        if (!reader.attribute("name") || reader.inputs.size() != 1 || reader.outputs.size() != 1 ||
            !reader.outputs[0]) {
            return false;
        }
        const std::string key = path + reader.attribute("name")->text();
        const ValueId field = reader.outputs[0];
        if (isObjectAttribute(key, model_[field].type, given_)) {
            return replaceReads(field, key + '.');
        }
        if (const ValueId constant = constantFor(key, field)) {
            for (const Use use : std::vector(model_[field].uses)) {
                model_.redirect(use, constant);
            }
        }
        return model_[field].uses.empty();
    }

    /// One for all reads of the attribute, so that each sees what was written through another.
    ValueId constantFor(const std::string& key, ValueId field) {
        ValueId& constant = constants_[key];
        if (constant) {
            return constant;
        }
        const Value value = model_[field];
        const AttributeValues printed = constantsForAttribute(model_, model_[value.producer]);
        if (const std::optional<Datum> datum = attributeValue(key, value.type, given_, printed)) {
            constant = model_.addConstant(model_.entry, key, *datum);
        } else if (value.graph == model_.entry && !value.uses.empty()) {
            // In a block it may never be needed.
            failForAttribute(key, value.type);
        }
        return constant;
    }

    Model& model_;
    const AttributeValues& given_;
    std::map<std::string, ValueId> constants_;
    std::vector<NodeId> spent_;
};

/// ONNX's tensors have no strides, and share no memory.
void requirePlainWeights(const Model& model) {
    for (const ValueId id : model[model.entry].constants) {
        if (!model[id].uses.empty() && weightNoteOf(model[id]).needsItsMemory) {
            fail("cannot export, since the results depend on the strides of '{}', or on memory that it shares with "
                 "another weight",
                 printable(model[id].name));
        }
    }
}

void unwrapNumbers(Model& model) {
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        if (const auto wrapped = model.contains(id) ? wrappedNumberOf(model, model[id]) : std::nullopt) {
            model.setInput(id, wrapped->slot, model.addConstant(model[id].graph, "", wrapped->number));
        }
    }
}

} // namespace

Model withAllWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& madeUp) {
    Model model = source;
    requirePlainWeights(model);
    unwrapNumbers(model);
    for (const ValueId input : source[source.entry].inputs | std::views::take(1)) {
        if (source.format == Format::TorchScriptText && source[input].type.kind == Type::Kind::Other) {
            ModuleUnfolder(model, setup.weights).unfold(input);
        }
    }
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (const Datum* stored = incompleteConstant(model, id)) {
            bool isMadeUp = false;
            const std::string name = weightName(model, id, setup);
            store(model, id, completeWeight(*stored, name, setup, isMadeUp));
            if (isMadeUp) {
                madeUp.push_back(name.empty() ? fmt::format("a constant on line {}", model[id].span.line)
                                              : printable(name));
            }
        }
    }
    return model;
}

Model withGivenWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& taken) {
    Model model = source;
    for (ValueId id{0}; id.index < source.valueLimit(); ++id.index) {
        const Datum* stored = incompleteConstant(source, id);
        const std::string name = stored ? weightName(source, id, setup) : "";
        if (stored && stored->isTensor() && setup.weights.contains(name)) {
            bool isMadeUp = false;
            store(model, id, completeWeight(*stored, name, setup, isMadeUp));
            taken.push_back(name);
        }
    }
    return model;
}

} // namespace graphloupe
