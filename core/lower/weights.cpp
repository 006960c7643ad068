#include "core/lower/weights.h"

#include "core/analysis/torch_numbers.h"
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

Model withAllWeights(const Model& source, const RunSetup& setup, std::vector<std::string>& madeUp) {
    Model model = source;
    // First, since a module's attributes become constants too, and stay tensors.
    unwrapNumbers(model);
    for (const ValueId input : source[source.entry].inputs | std::views::take(1)) {
        if (source.format == Format::TorchScriptText && source[input].type.kind == Type::Kind::Other) {
            unfoldModule(model, input, "");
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
