#include "core/dialects/aten/kernels/module_state.h"

namespace graphloupe::libtorch {
namespace {

bool hasIdentity(const IValue& value) {
    return value.isPtrType() && (value.isTensor() || value.isObject() || value.isList() || value.isGenericDict());
}

/// As in `state_dict()`.
std::string nameOfPath(const std::string& path) {
    return path.size() > rootPath.size() ? path.substr(rootPath.size() + 1) : path;
}

} // namespace

ModuleState::ModuleState(Archive& archive) : archive_(archive) {
    std::vector<std::pair<IValue, std::string>> pending{{archive.module()._ivalue(), std::string(rootPath)}};
    while (!pending.empty()) {
        const auto [value, path] = std::move(pending.back());
        pending.pop_back();
        if (!hasIdentity(value) || !paths_.emplace(value.internalToPointer(), path).second || !value.isObject()) {
            continue;
        }
        const c10::ivalue::Object& object = value.toObjectRef();
        for (std::size_t slot = value.isCustomClass() ? 0 : object.slots().size(); slot-- > 0;) {
            pending.emplace_back(object.getSlot(slot), path + "." + object.type()->getAttributeName(slot));
        }
    }
}

std::string ModuleState::pathOf(const IValue& value) const {
    const auto found = hasIdentity(value) ? paths_.find(value.internalToPointer()) : paths_.end();
    return found == paths_.end() ? "" : found->second;
}

bool ModuleState::isAssigned(const c10::ivalue::Object& object, const std::string& name) const {
    return assigned_.contains({object.type().get(), name});
}

std::optional<Operand> ModuleState::fixedField(const Operand& object, const std::string& name) const {
    if (!object.known.isObject() || isAssigned(object.known.toObjectRef(), name)) {
        return std::nullopt;
    }
    const c10::ivalue::Object& holder = object.known.toObjectRef();
    const IValue field = holder.getAttr(name);
    const std::string path = hasIdentity(field) || object.path.empty() ? pathOf(field) : object.path + "." + name;
    return Operand{.known = field, .type = holder.type()->getAttribute(name), .path = path};
}

void ModuleState::noteAssignment(const c10::TypePtr& objectType, const std::string& name) {
    assigned_.emplace(objectType.get(), name);
}

IValue ModuleState::assignedFields(const IValue& object) const {
    const c10::ivalue::Object& holder = object.toObjectRef();
    IValue fields = makeObject(holder.type()->str());
    for (const c10::ClassAttribute& attribute : holder.type()->getAttributes()) {
        if (isAssigned(holder, attribute.getName())) {
            setField(fields.toObjectRef(), attribute.getName(), holder.getAttr(attribute.getName()));
        }
    }
    return fields;
}

MethodValues::MethodValues(FlatArchive& flat, GraphId method, const ModuleState& state)
    : flat_(flat), model_(flat.model), method_(method), state_(state) {}

Type MethodValues::declare(const c10::TypePtr& type) {
    for (const c10::TypePtr& item :
         type->cast<c10::ClassType>() ? c10::ArrayRef<c10::TypePtr>() : type->containedTypes()) {
        declare(item);
    }
    Type declared = typeOf(*type);
    if (!declared.spelling.empty()) {
        flat_.namedTypes.emplace(declared.spelling, type);
    }
    return declared;
}

std::string MethodValues::uniqueName(const std::string& wish) {
    std::string name = wish;
    while (!names_.emplace(name, 0).second) {
        name = fmt::format("{}.{}", wish, ++names_[wish]);
    }
    return name;
}

Datum MethodValues::read(const IValue& value) const {
    if (flat_.isHidden && hasIdentity(value)) {
        return value.isTensor() ? Datum::ofTensor({}) : Datum::ofObject("", {}, {});
    }
    return state_.archive().read(value);
}

ValueId MethodValues::addConstant(const Operand& operand, std::string name, const IValue& held) {
    Datum datum = read(held);
    const bool tellsItsType = datum.isTensor() || datum.isNumber() || !operand.type;
    const ValueId id = model_.addConstant(method_, std::move(name), std::move(datum));
    if (!tellsItsType) {
        model_.edit(id).type = declare(operand.type);
    }
    model_.edit(id).residue = operand.path;
    if (hasIdentity(held) || held.isTuple()) {
        flat_.held[id] = held;
    }
    return id;
}

ValueId MethodValues::valueOf(const Operand& operand) {
    if (operand.computed) {
        return operand.computed;
    }
    if (operand.path.starts_with(rootPath)) {
        return stateValue(operand);
    }
    if (!operand.known.isTensor() && !operand.known.isObject()) {
        return addConstant(operand, "", operand.known);
    }
    const auto address = operand.known.internalToPointer();
    ValueId& id = (operand.standsForNumber ? numbersByAddress_ : byAddress_)[address];
    if (!id) {
        // Edit scripts know the constants by these names, so each takes one place in the count, however it is used.
        const ValueId twin = (operand.standsForNumber ? byAddress_ : numbersByAddress_)[address];
        id = addConstant(operand, uniqueName(twin ? model_[twin].name + "_again" : "constant"),
                         operand.standsForNumber ? IValue(operand.known.toTensor().item()) : operand.known);
    }
    return id;
}

ValueId MethodValues::holderOf(const Operand& object) {
    if (!object.known.isObject() || object.path.empty()) {
        return valueOf(object);
    }
    ValueId& id = byPath_[object.path];
    if (!id) {
        id = addConstant(object, uniqueName(nameOfPath(object.path)), state_.assignedFields(object.known));
    }
    return id;
}

ValueId MethodValues::stateValue(const Operand& operand) {
    if (operand.known.isObject()) {
        // Whoever gets the object may read any of its fields.
        const ValueId id = holderOf(operand);
        if (wholeObjects_.insert(id).second) {
            model_.defineAsConstant(id, method_, read(operand.known));
            flat_.held[id] = operand.known;
        }
        return id;
    }
    if (!byPath_.contains(operand.path)) {
        const ValueId list = listOfWeights(operand);
        byPath_[operand.path] = list ? list : addConstant(operand, uniqueName(nameOfPath(operand.path)), operand.known);
    }
    return byPath_[operand.path];
}

/// Recurrent layers list their parameters once more. These are the same weights, so the list is made from them.
ValueId MethodValues::listOfWeights(const Operand& list) {
    const auto isWeight = [&](const IValue& item) { return item.isTensor() && !state_.pathOf(item).empty(); };
    if (!list.known.isList() || list.known.toListRef().empty() ||
        !std::ranges::all_of(list.known.toListRef(), isWeight)) {
        return {};
    }
    Node node{.op = "prim::ListConstruct"};
    for (const IValue& item : list.known.toListRef()) {
        node.inputs.push_back(stateValue({.known = item, .path = state_.pathOf(item)}));
    }
    const NodeId id = model_.addNode(method_, std::move(node));
    // First, since the use at hand may be in a block of the last node.
    std::vector<NodeId>& nodes = model_.edit(method_).nodes;
    std::ranges::rotate(nodes, nodes.end() - 1);
    return model_.addResult(id, uniqueName(nameOfPath(list.path)), declare(list.type));
}

} // namespace graphloupe::libtorch
