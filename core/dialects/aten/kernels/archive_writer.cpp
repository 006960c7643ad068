#include "core/base/error.h"
#include "core/dialects/aten/kernels/hooks.h"
#include "core/dialects/aten/kernels/method_builder.h"
#include "core/dialects/aten/kernels/registry.h"
#include "core/dialects/aten/kernels/tensor_layout.h"

#include <sstream>

namespace graphloupe::libtorch {
namespace {

/// A pasted copy of a weight has its path too, but is that attribute only for as long as it has the same data.
std::unordered_map<ValueId, std::string> findAttributes(const Model& original, const Model& edited) {
    std::unordered_map<std::string_view, const Datum*> stored;
    for (ValueId id{0}; id.index < original.valueLimit(); ++id.index) {
        if (original[id].residue.starts_with(rootPath)) {
            stored[original[id].residue] = &*original[id].constant;
        }
    }
    std::unordered_map<ValueId, std::string> attributes;
    for (ValueId id{0}; id.index < edited.valueLimit(); ++id.index) {
        const Value& value = edited[id];
        const auto datum = stored.find(value.residue);
        if (edited.contains(id) && value.role == Value::Role::Constant && datum != stored.end() &&
            ((original.contains(id) && original[id].residue == value.residue) || *datum->second == *value.constant)) {
            attributes[id] = attributePathOf(value);
        }
    }
    return attributes;
}

void assign(Archive& archive, const std::string& path, const Datum& datum) {
    const IValue old = *archive.find(path);
    if (old.isObject() && !old.isCustomClass() && datum.is(Datum::Kind::Object)) {
        for (std::size_t field = 0; field < datum.keys().size(); ++field) {
            assign(archive, path + "." + datum.keys()[field].text(), datum.items()[field]);
        }
    } else if (old.isTensor() && datum.isTensor()) {
        // In place, so that tied weights stay tied.
        if (const std::optional<TensorLayout> layout = layoutOf(datum.tensor()); layout && layout->group != 0) {
            prepareToWrite(old.toTensor());
            copyElements(old.toTensor().detach(), toTorch(datum.tensor()));
        } else {
            old.toTensor().set_data(toTorch(datum.tensor()));
        }
    } else {
        const c10::QualifiedName name(path);
        jit::Object holder(archive.find(name.prefix())->toObject());
        const Type type = typeOf(*holder.type()->getAttribute(name.name()));
        holder.setattr(name.name(), toIValue(datum, type));
    }
}

bool assignEditedAttributes(const Rebuilding& rebuilding) {
    const Model& original = rebuilding.original.model;
    bool any = false;
    for (const auto& [id, path] : rebuilding.attributes) {
        const Value& weight = rebuilding.edited[id];
        if (original.contains(id) && original[id].residue == weight.residue &&
            *original[id].constant != *weight.constant) {
            assign(rebuilding.archive, path, inOriginalLayout(weight));
            any = true;
        }
    }
    return any;
}

/// The edited and removed methods, and those that call them: a caller keeps the code that it is shown with.
std::set<std::string> methodsToReplace(const FlatArchive& original, const Model& edited) {
    std::set<std::string> changed;
    for (const GraphId method : original.model.topLevelGraphs()) {
        changed.insert(original.model[method].name);
    }
    for (const GraphId method : edited.topLevelGraphs()) {
        if (isEditedMethod(edited, method)) {
            changed.insert(edited[method].name);
        } else {
            changed.erase(edited[method].name);
        }
    }
    std::set<std::string> replaced = changed;
    for (const auto& [caller, callees] : original.callees) {
        if (std::ranges::any_of(callees, [&](const std::string& callee) { return changed.contains(callee); })) {
            replaced.insert(caller);
        }
    }
    return replaced;
}

void removeMethod(jit::Module& module, const std::string& name) {
    if (const jit::Function* method = module.type()->findMethod(name)) {
        const c10::QualifiedName qualified = method->qualname();
        module.type()->unsafeRemoveMethod(name);
        module._ivalue()->compilation_unit()->unsafeRemoveMethod(qualified);
    }
}

void keepUneditedExamples(Archive& archive, const Model& original, const Model& edited) {
    for (const GraphId method : edited.topLevelGraphs()) {
        if (original.contains(method) && original[method].name == edited[method].name &&
            std::ranges::equal(original[method].inputs, edited[method].inputs, [&](ValueId before, ValueId after) {
                return original[before].type == edited[after].type;
            })) {
            archive.keepTracedInputs(edited[method].name);
        }
    }
}

std::string serialize(Archive& archive, const Metadata& metadata) {
    const jit::ExtraFilesMap extraFiles(metadata.begin(), metadata.end());
    std::stringstream bytes;
    if (archive.hasBytecode() || archive.isFlatbuffer()) {
        archive.module()._save_for_mobile(bytes, extraFiles, false, archive.isFlatbuffer());
    } else {
        archive.module().save(bytes, extraFiles);
    }
    // Code is only checked when it is compiled.
    try {
        jit::load(bytes, c10::Device(at::kCPU));
    } catch (const std::exception& exception) {
        fail("PyTorch could not load the edited model, so nothing was written: {}", messageOf(exception));
    }
    return std::move(bytes).str();
}

} // namespace

std::string rebuild(Archive& archive, const Model& edited) {
    const FlatArchive original = flatten(archive, edited.residue);
    const Rebuilding rebuilding{archive, original, edited, findAttributes(original.model, edited)};
    const std::set<std::string> replaced = methodsToReplace(original, edited);
    if (!assignEditedAttributes(rebuilding) && replaced.empty() && edited.metadata == original.model.metadata) {
        return {};
    }
    for (const std::string& name : replaced) {
        removeMethod(archive.module(), name);
    }
    // They are in the graph that takes its place.
    if (replaced.contains("forward")) {
        removeHooks(archive.module());
    }
    for (const GraphId method : edited.topLevelGraphs()) {
        if (replaced.contains(edited[method].name)) {
            const bool isOnlyOne = edited.topLevelGraphs().size() == 1 && !archive.module().find_method("forward");
            addMethod(rebuilding, method, isOnlyOne ? "forward" : edited[method].name);
        }
    }
    keepUneditedExamples(archive, original.model, edited);
    return serialize(archive, edited.metadata);
}

} // namespace graphloupe::libtorch
