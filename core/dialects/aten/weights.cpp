#include "core/dialects/aten/weights.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_attributes.h"
#include "core/dialects/aten/schemas/torch_numbers.h"
#include "core/dialects/aten/vmap_expansion.h"
#include "core/formats/torch_archive/archive_model.h"
#include "core/formats/torch_export/enumerators.h"

namespace graphloupe {
namespace {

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

/// The rules take dtypes and layouts by libtorch's numbers, as the other formats give them.
void numberEnumerators(Model& model) {
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (const auto code = model[id].constant ? fx::enumeratorCode(*model[id].constant) : std::nullopt) {
            model.edit(id).constant = Datum::ofInt(*code);
            model.edit(id).type = Type::of(Type::Kind::Int);
        }
    }
    for (NodeId id{0}; id.index < model.nodeLimit(); ++id.index) {
        const Datum* dtype = model.contains(id) ? model[id].attribute("dtype") : nullptr;
        if (const auto code = dtype ? fx::enumeratorCode(*dtype) : std::nullopt) {
            model.edit(id).setAttribute("dtype", Datum::ofInt(*code));
        }
    }
}

} // namespace

void exposeTorchWeights(Model& model, const std::map<std::string, Datum>& given) {
    requirePlainWeights(model);
    unwrapNumbers(model);
    numberEnumerators(model);
    aten::expandVmaps(model);
    const std::vector<ValueId> inputs = model[model.entry].inputs;
    if (!inputs.empty() && !formatInfo(model.format).holdsModule && model[inputs[0]].type.kind == Type::Kind::Other) {
        ModuleUnfolder(model, given).unfold(inputs[0]);
    }
}

} // namespace graphloupe
