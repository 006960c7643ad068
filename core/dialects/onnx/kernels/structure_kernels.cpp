#include "core/dialects/onnx/kernels/structure_kernels.h"

#include "core/base/error.h"
#include "core/dialects/onnx/kernels/control_flow.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "core/ir/elements.h"

namespace graphloupe {
namespace {

using Inputs = std::span<const RunValue>;

const Datum& inputAt(Inputs inputs, std::size_t slot) {
    static const Datum none;
    return slot < inputs.size() ? inputs[slot].datum : none;
}

Datum constantValue(const Node& node) {
    for (const Attribute& attribute : node.attributes) {
        const Datum& value = attribute.value;
        const Sizes length{value.hasItems() ? std::ssize(value.items()) : 1};
        if (attribute.name == "value_float") {
            return Datum::ofTensor(filledTensor(DType::Float32, {}, value.asFloat()));
        }
        if (attribute.name == "value_floats") {
            return Datum::ofTensor(tensorFromDoubles(DType::Float32, length, value.asFloats()));
        }
        if (attribute.name == "value_ints") {
            return Datum::ofTensor(tensorFromInts(DType::Int64, length, value.asInts()));
        }
        if (attribute.name == "value_strings") {
            std::vector<std::string> strings;
            std::ranges::transform(value.items(), std::back_inserter(strings), &Datum::text);
            return Datum::ofTensor(Tensor::fromStrings(length, std::move(strings)));
        }
        if (attribute.name.starts_with("value") || attribute.name == "sparse_value") {
            return value.isTensor() ? value : Datum::ofTensor(asTensor(value).value_or(Tensor()));
        }
    }
    fail("it has no value");
}

/// `extra` is 1 where the position may be one past the last item. An omitted position is the last possible.
std::ptrdiff_t positionIn(const Datum& sequence, const Datum& position, std::int64_t extra = 0) {
    const std::int64_t length = std::ssize(sequence.itemsInPlace());
    if (!position.isNone() && position.tensor().elementCount() != 1) {
        fail("the position must be a single element, but is {}", typeText(position.type()));
    }
    const std::int64_t at = position.isNone() ? length + extra - 1 : toInts(position.tensor())[0];
    if (at < -length || at >= length + extra) {
        fail("a sequence of {} items has no position {}", length, at);
    }
    return at < 0 ? at + length : at;
}

Datum sequenceOf(std::vector<Datum> items, DType dtype) {
    for (const Datum& item : items) {
        dtype = dtype == DType::Unknown ? item.tensor().dtype : dtype;
        if (item.tensor().dtype != dtype) {
            fail("a sequence of {} cannot hold a tensor of {}", dtypeName(dtype), dtypeName(item.tensor().dtype));
        }
    }
    return Datum::ofList(std::move(items), Type::tensor(dtype));
}

Datum sequenceConstruct(Inputs inputs) {
    std::vector<Datum> items;
    std::ranges::transform(inputs, std::back_inserter(items), &RunValue::datum);
    return sequenceOf(std::move(items), DType::Unknown);
}

Datum sequenceInsert(Inputs inputs) {
    const Datum& sequence = inputAt(inputs, 0);
    const Datum& item = inputAt(inputs, 1);
    const std::span<const Datum> present = sequence.itemsInPlace();
    const std::ptrdiff_t position = positionIn(sequence, inputAt(inputs, 2), 1);
    const DType dtype = item.tensor().dtype;
    if (position > 0 && position == std::ssize(present) && present[0].tensor().dtype == dtype &&
        sequence.itemType() == Type::tensor(dtype)) {
        return sequence.appended(item);
    }
    std::vector<Datum> items(present.begin(), present.end());
    items.insert(items.begin() + position, item);
    return sequenceOf(std::move(items), DType::Unknown);
}

Datum sequenceErase(Inputs inputs) {
    const Datum& sequence = inputAt(inputs, 0);
    const std::span<const Datum> present = sequence.itemsInPlace();
    std::vector<Datum> items(present.begin(), present.end());
    items.erase(items.begin() + positionIn(sequence, inputAt(inputs, 1)));
    return sequenceOf(std::move(items), present[0].tensor().dtype);
}

Datum sequenceAt(Inputs inputs) {
    return inputAt(inputs, 0).itemsInPlace()[positionIn(inputAt(inputs, 0), inputAt(inputs, 1))];
}

Datum sequenceLength(Inputs inputs) {
    return Datum::ofTensor(
        filledTensor(DType::Int64, {}, static_cast<double>(inputAt(inputs, 0).itemsInPlace().size())).loaded());
}

/// An optional is its element, or None.
Datum firstInput(Inputs inputs) {
    return inputAt(inputs, 0);
}

Datum optionalHasElement(Inputs inputs) {
    return Datum::ofTensor(filledTensor(DType::Bool, {}, inputAt(inputs, 0).isNone() ? 0 : 1).loaded());
}

Datum optionalGetElement(Inputs inputs) {
    if (inputAt(inputs, 0).isNone()) {
        fail("the optional is empty");
    }
    return inputAt(inputs, 0);
}

std::shared_ptr<Kernel> kernelGiving(RunValue value) {
    return makeKernel(interpreterName, [value = std::move(value)](const KernelCall&) { return RunValues{value}; });
}

} // namespace

std::shared_ptr<Kernel> structureKernel(Host& host, const Model& model, const Node& node) {
    if (node.op == "Constant") {
        const bool isNamed = !node.outputs.empty() && model.contains(node.outputs[0]);
        return kernelGiving(host.loadWeight(constantValue(node), isNamed ? model[node.outputs[0]].name : node.name));
    }
    if (node.op == "SequenceEmpty") {
        const Datum* dtype = node.attribute("dtype");
        return kernelGiving({sequenceOf({}, dtype ? static_cast<DType>(dtype->asInt()) : DType::Float32)});
    }
    static const std::unordered_map<std::string_view, Datum (*)(Inputs)> functions{
        {"Identity", firstInput},
        {"Optional", firstInput},
        {"OptionalGetElement", optionalGetElement},
        {"OptionalHasElement", optionalHasElement},
        {"SequenceAt", sequenceAt},
        {"SequenceConstruct", sequenceConstruct},
        {"SequenceErase", sequenceErase},
        {"SequenceInsert", sequenceInsert},
        {"SequenceLength", sequenceLength},
    };
    const auto found = functions.find(node.op);
    if (found == functions.end()) {
        return nullptr;
    }
    return makeKernel(interpreterName, [function = found->second](const KernelCall& call) {
        return RunValues{{function(call.inputs)}};
    });
}

} // namespace graphloupe
