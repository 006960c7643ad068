#include "core/dialects/aten/schemas/torch_attributes.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/elements.h"
#include "core/ir/lookup.h"

#include <cmath>

namespace graphloupe {
namespace {

constexpr std::string_view selfPrefix = "self.";

const Type& withoutOptional(const Type& type) {
    return type.kind == Type::Kind::Optional && !type.items.empty() ? type.items[0] : type;
}

const Datum* findAttribute(const AttributeValues& values, const std::string& path) {
    const auto found = values.find(path);
    return found == values.end() ? nullptr : &found->second;
}

/// Whether a key is the path, or one below it.
bool mentions(const AttributeValues& values, const std::string& path) {
    const auto below = values.lower_bound(path + '.');
    return values.contains(path) || (below != values.end() && below->first.starts_with(path + '.'));
}

/// Nothing unless the type holds the element exactly.
std::optional<Datum> elementAs(const Type& type, const Tensor& tensor, std::int64_t index) {
    if (tensor.dtype == DType::String || type.kind == Type::Kind::String) {
        const bool areBoth = tensor.dtype == DType::String && type.kind == Type::Kind::String;
        return areBoth ? std::optional(Datum::ofString(tensor.strings()[index])) : std::nullopt;
    }
    const Tensor element = tensor.loadedRange(index, 1);
    const double number = toDoubles(element)[0];
    if (type.kind == Type::Kind::Float) {
        return Datum::ofFloat(number);
    }
    if (type.kind == Type::Kind::Bool && (number == 0 || number == 1)) {
        return Datum::ofBool(number == 1);
    }
    const bool isWhole = std::isfinite(number) && number == std::trunc(number);
    return type.kind == Type::Kind::Int && isWhole ? std::optional(Datum::ofInt(toInts(element)[0])) : std::nullopt;
}

/// Files of weights hold only arrays, also for numbers, strings, lists and tuples.
std::optional<Datum> arrayAs(const Type& type, const Tensor& array) {
    const bool isList = type.kind == Type::Kind::List && !type.items.empty();
    if (!isList && type.kind != Type::Kind::Tuple) {
        return array.elementCount() == 1 ? elementAs(type, array, 0) : std::nullopt;
    }
    if (array.sizes.size() != 1 || (!isList && array.sizes[0] != std::ssize(type.items))) {
        return std::nullopt;
    }
    std::vector<Datum> items;
    for (std::int64_t index = 0; index < array.sizes[0]; ++index) {
        const std::optional<Datum> item = elementAs(type.items[isList ? 0 : index], array, index);
        if (!item) {
            return std::nullopt;
        }
        items.push_back(*item);
    }
    return isList ? Datum::ofList(std::move(items), type.items[0]) : Datum::ofTuple(std::move(items));
}

/// A recurrent layer lists its parameters once more, in the order that its operator takes them.
std::vector<Datum> recurrentWeights(const std::string& module, const AttributeValues& given) {
    std::vector<Datum> weights;
    for (int layer = 0; given.contains(fmt::format("{}weight_ih_l{}", module, layer)); ++layer) {
        for (const char* direction : {"", "_reverse"}) {
            for (const char* part : {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"}) {
                if (const Datum* weight =
                        findAttribute(given, fmt::format("{}{}_l{}{}", module, part, layer, direction))) {
                    weights.push_back(*weight);
                }
            }
        }
    }
    return weights;
}

/// Its items are given as `path.0`, `path.1`.
std::optional<Datum> listOfTensors(const std::string& path, const AttributeValues& given) {
    constexpr std::string_view flatWeights = "_flat_weights";
    std::vector<Datum> items;
    while (const Datum* item = findAttribute(given, fmt::format("{}.{}", path, items.size()))) {
        items.push_back(*item);
    }
    if (items.empty() && path.ends_with(flatWeights)) {
        items = recurrentWeights(path.substr(0, path.size() - flatWeights.size()), given);
    }
    return items.empty() ? std::nullopt : std::optional(Datum::ofList(std::move(items), Type::tensor(DType::Unknown)));
}

} // namespace

AttributeValues constantsForAttribute(const Model& model, const Node& reader) {
    const Datum* name = reader.op == "prim::GetAttr" ? reader.attribute("name") : nullptr;
    if (!name || !name->is(Datum::Kind::String) || name->text() == "training" || reader.outputs.size() != 1 ||
        !reader.outputs[0]) {
        return {};
    }
    const Type& type = withoutOptional(model[reader.outputs[0]].type);
    if (type.isTensor() || type.kind == Type::Kind::Other) {
        return {};
    }
    AttributeValues constants;
    const std::string ending = '.' + name->text();
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        const std::string& key = model[id].name;
        if (key.starts_with(selfPrefix) && key.ends_with(ending) && model.contains(id) && constantOf(model, id)) {
            constants[key.substr(selfPrefix.size())] = *constantOf(model, id);
        }
    }
    return constants;
}

bool isObjectAttribute(const std::string& path, const Type& declared, const AttributeValues& given) {
    const Type& type = withoutOptional(declared);
    return type.kind == Type::Kind::Other && !type.spelling.ends_with("Device") &&
           (declared.kind != Type::Kind::Optional || mentions(given, path));
}

std::optional<Datum> attributeValue(const std::string& path, const Type& declared, const AttributeValues& given,
                                    const AttributeValues& constants) {
    const Type& type = withoutOptional(declared);
    const bool isOptional = declared.kind == Type::Kind::Optional;
    const Datum* value = findAttribute(given, path);
    if (type.kind == Type::Kind::None) {
        return Datum();
    }
    if (type.isTensor() || !type.isKnown()) {
        const std::optional<Sizes> sizes = type.fixedSizes();
        // A `state_dict()` has no key for a bias that is None.
        if (isOptional && !value && (!given.empty() || !sizes)) {
            return Datum();
        }
        const MissingData data{"a printed graph does not hold its module's attributes", sizes.has_value()};
        return Datum::ofTensor({type.dtype, sizes.value_or(Sizes()), data});
    }
    if (type.spelling.ends_with("Device")) {
        return Datum::ofString("cpu");
    }
    if (value && value->isTensor()) {
        std::optional<Datum> converted = arrayAs(type, value->tensor().loaded());
        if (!converted) {
            fail("the attribute '{}' is declared as {}, but is given as {}", printable(path), typeText(type),
                 datumText(*value, 40));
        }
        return converted;
    }
    if (const Datum* known = value ? value : findAttribute(constants, path)) {
        return *known;
    }
    if (type.kind == Type::Kind::List && !type.items.empty() && withoutOptional(type.items[0]).isTensor()) {
        if (std::optional<Datum> list = listOfTensors(path, given)) {
            return list;
        }
    }
    if (path == "training" || path.ends_with(".training")) {
        return Datum::ofBool(false);
    }
    return isOptional ? std::optional(Datum()) : std::nullopt;
}

void failForAttribute(const std::string& path, const Type& declared) {
    fail("neither the dump nor a state_dict holds the attribute '{}' ({}); give it under that name with the weights",
         printable(path), typeText(declared));
}

} // namespace graphloupe
