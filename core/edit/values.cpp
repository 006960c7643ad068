#include "core/analysis/shapes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/constants.h"
#include "core/edit/editor.h"
#include "core/edit/operations.h"
#include "core/formats/literal.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

#include <nlohmann/json.hpp>

namespace graphloupe::edits {
namespace {

/// The tensor type within the value's declared type, ready to be changed.
Type& tensorTypeOf(Model& model, ValueId value) {
    Type* type = &model.edit(value).type;
    for (type->spelling.clear(); type->kind == Type::Kind::List || type->kind == Type::Kind::Optional;) {
        type->items.resize(1);
        type = type->items.data();
        type->spelling.clear();
    }
    if (!type->isKnown()) {
        type->kind = Type::Kind::Tensor;
    }
    if (!type->isTensor() && type->kind != Type::Kind::SparseTensor) {
        fail("'{}' is not a tensor, but {}", printable(model[value].name), printable(typeText(*type)));
    }
    return *type;
}

const Datum* heldBy(const Model& model, ValueId value) {
    return model[value].constant ? &*model[value].constant : constantOf(model, value);
}

/// A file's dtype is often an accident of NumPy's defaults, and a bare number says nothing of shape: both take those of
/// the value that they are for. A literal with `"dtype"` is meant as it is.
Datum fittedData(const Entry& entry, const Type& wanted) {
    Datum given = entry.datum("to", wanted);
    const nlohmann::json& source = entry.at("to");
    if (!given.isTensor() || !wanted.isTensor() || (source.is_object() && !source.contains("file"))) {
        return given;
    }
    Tensor tensor = given.tensor();
    if (wanted.dtype != DType::Unknown && wanted.dtype != tensor.dtype) {
        tensor = castTensor(tensor, wanted.dtype);
        if (!isFloat(wanted.dtype) && toDoubles(tensor) != toDoubles(given.tensor())) {
            fail("the new elements do not fit in {}", dtypeName(wanted.dtype));
        }
    }
    const std::optional<Sizes> sizes = wanted.fixedSizes();
    if (source.is_primitive() && sizes && !sizes->empty() && tensor.dtype != DType::String) {
        tensor = {tensor.dtype, *sizes, SplatData{tensor.loaded().bytes()}};
    }
    return Datum::ofTensor(std::move(tensor));
}

bool isFullyDeclared(const Type& type) {
    return type.isKnown() && (!type.isTensor() || (type.shape && type.dtype != DType::Unknown));
}

void declareInferred(Entry& entry, ValueId value, InferredTypes::Detail needed) {
    if (!isFullyDeclared(entry.model[value].type)) {
        if (Type inferred = entry.editor.types.typeOf(value, needed); inferred.isKnown()) {
            entry.model.edit(value).type = std::move(inferred);
        }
    }
}

} // namespace

void declareTypes(Model& model, std::span<const ValueId> values, Progress& progress) {
    const auto isComplete = [&](ValueId value) { return isFullyDeclared(model[value].type); };
    if (std::ranges::all_of(values, isComplete)) {
        return;
    }
    const InferredShapes shapes = inferShapes(model, progress);
    for (const ValueId value : values) {
        if (!isComplete(value) && shapes.typeOf(value).isKnown()) {
            model.edit(value).type = shapes.typeOf(value);
        }
    }
}

void declareType(Entry& entry, ValueId value) {
    declareInferred(entry, value, InferredTypes::Detail::Whole);
}

void applySetShape(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    const std::optional<Shape> shape = shapeFromJson(entry.at("to"));
    if (const Datum* held = constantOf(model, value); held && held->isTensor()) {
        Tensor tensor = held->tensor();
        const std::optional<Sizes> sizes = Type::tensor(tensor.dtype, shape).fixedSizes();
        if (!sizes || (!tensor.isMissing() && elementCount(*sizes) != tensor.elementCount())) {
            fail("the weight '{}' has {} elements, which do not fill that shape", printable(model[value].name),
                 tensor.elementCount());
        }
        if (auto* missing = std::get_if<MissingData>(&tensor.storage)) {
            missing->sizesKnown = true;
        } else if (std::holds_alternative<SparseData>(tensor.storage)) {
            tensor = tensor.loaded();
        }
        tensor.sizes = *sizes;
        return entry.editor.replaceConstant(value, Datum::ofTensor(std::move(tensor)));
    }
    declareInferred(entry, value, InferredTypes::Detail::DType);
    tensorTypeOf(model, value).shape = shape;
    entry.editor.types.keep(InferredTypes::Detail::DType);
    entry.script.types.keep(model, value);
}

void applySetDType(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    const DType dtype = dtypeFromJson(entry.at("to"));
    if (const Datum* held = heldBy(model, value); held && held->isTensor()) {
        const Tensor& old = held->tensor();
        entry.editor.replaceConstant(
            value, Datum::ofTensor(old.isMissing() ? Tensor{dtype, old.sizes, old.storage} : castTensor(old, dtype)));
        if (model[value].role != Value::Role::Input) {
            return;
        }
    }
    tensorTypeOf(model, value).dtype = dtype;
    entry.script.types.keep(model, value);
}

void applyUpdateShapes(Entry& entry) {
    entry.script.types.update(entry.model, entry.progress);
    const InferredShapes shapes = inferShapes(entry.model, entry.progress);
    for (const Diagnostic& conflict : shapes.conflicts) {
        if (conflict.value) {
            entry.model.edit(conflict.value).type = shapes.typeOf(conflict.value);
        }
    }
}

void applySetWeight(Entry& entry) {
    const ValueId value = entry.value();
    const Datum* held = heldBy(entry.model, value);
    entry.editor.replaceConstant(value, fittedData(entry, held ? held->type() : Type()));
}

void applyAddWeight(Entry& entry) {
    const std::string name = entry.text("name");
    entry.editor.names.requireFree(entry.graph(), name);
    const ValueId value = entry.model.addUndefined(entry.graph(), name);
    defineConstant(entry.model, value, entry.datum("to", Type::of(Type::Kind::Tensor)), entry.editor.names);
}

void applyFreeze(Entry& entry) {
    Model& model = entry.model;
    const ValueId value = entry.value();
    if (model[value].producer) {
        entry.script.types.update(model, entry.progress);
        entry.editor.types.finishEdit();
    }
    declareType(entry, value);
    const Datum data = fittedData(entry, model[value].type);
    if (model[value].role == Value::Role::Input) {
        dropInput(entry, value);
    } else {
        entry.editor.detach(value);
    }
    defineConstant(model, value, data, entry.editor.names);
}

} // namespace graphloupe::edits
