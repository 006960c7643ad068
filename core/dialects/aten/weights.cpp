#include "core/dialects/aten/weights.h"

#include "core/dialects/aten/schemas/torch_numbers.h"

namespace graphloupe {
namespace {

/// What a run takes a printed module's attribute for, where that is a constant.
std::optional<Datum> attributeStandIn(std::string_view name, const Type& declared) {
    const Type& type = declared.kind == Type::Kind::Optional && !declared.items.empty() ? declared.items[0] : declared;
    if (name == "training" || type.kind == Type::Kind::None) {
        return name == "training" ? Datum::ofBool(false) : Datum();
    }
    if (!type.isTensor()) {
        return std::nullopt;
    }
    const std::optional<Sizes> sizes = type.fixedSizes();
    return Datum::ofTensor({type.dtype, sizes.value_or(Sizes()), MissingData{{}, sizes.has_value()}});
}

/// A printed method reads its weights from `self`. They become constants, named by their `state_dict()` keys.
void unfoldModule(Model& model, ValueId module, const std::string& path) {
    for (const Use use : std::vector(model[module].uses)) {
        const Datum* name =
            use.node && model[use.node].op == "prim::GetAttr" ? model[use.node].attribute("name") : nullptr;
        if (!name || model[use.node].outputs.size() != 1) {
            continue;
        }
        const std::string key = path + name->text();
        const ValueId field = model[use.node].outputs[0];
        if (const std::optional<Datum> standIn = attributeStandIn(name->text(), model[field].type)) {
            model.setInputs(use.node, {});
            model.edit(use.node).op = "prim::Constant";
            model.edit(use.node).attributes = {{"value", *standIn}};
            model.edit(field).name = key;
        } else if (model[field].type.kind == Type::Kind::Other) {
            unfoldModule(model, field, key + '.');
            if (model[field].uses.empty()) {
                model.removeNodes({&use.node, 1});
            }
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

void exposeTorchWeights(Model& model, const std::map<std::string, Datum>& /*given*/) {
    // First, since a module's attributes become constants too, and stay tensors.
    unwrapNumbers(model);
    const std::vector<ValueId> inputs = model[model.entry].inputs;
    if (!inputs.empty() && !formatInfo(model.format).holdsModule && model[inputs[0]].type.kind == Type::Kind::Other) {
        unfoldModule(model, inputs[0], "");
    }
}

} // namespace graphloupe
