#include "core/base/text.h"
#include "core/formats/torch_mlir/syntax.h"
#include "core/ir/elements.h"
#include "core/ir/packed_bits.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

namespace graphloupe::mlir {
namespace {

/// Where MLIR's own printer turns to hexadecimal.
constexpr std::int64_t mostDecimalElements = 100;
constexpr std::string_view elided = "dense_resource<__elided__>";
constexpr std::string_view resourcePrefix = "dense_resource<";

std::string hexDigits(const Bytes& bytes) {
    return absl::AsciiStrToUpper(absl::BytesToHexString(bytes.view()));
}

std::string elementLiteral(const Tensor& tensor, std::int64_t index) {
    const int bits = bitsPerElement(tensor.dtype);
    const std::uint64_t code = readBits(tensor.bytes().data(), bits, index);
    if (!isFloat(tensor.dtype)) {
        return tensor.dtype != DType::Bool ? elementText(tensor, index) : code != 0 ? "true" : "false";
    }
    const std::optional<double> number = parseDouble(elementText(tensor, index));
    return number && std::isfinite(*number) ? floatLiteral(*number) : fmt::format("0x{:0{}X}", code, bits / 4);
}

std::string nestedLists(const Tensor& tensor) {
    const auto listsEndingAt = [&](std::int64_t index) {
        std::size_t lists = 0;
        for (auto size = tensor.sizes.rbegin(); size != tensor.sizes.rend() && index % *size == 0; index /= *size++) {
            ++lists;
        }
        return lists;
    };
    std::string text;
    for (std::int64_t i = 0; i < tensor.elementCount(); ++i) {
        text.append(i > 0 ? ", " : "").append(listsEndingAt(i), '[');
        text.append(elementLiteral(tensor, i)).append(listsEndingAt(i + 1), ']');
    }
    return text;
}

std::string denseElements(const Tensor& tensor) {
    const auto* splat = std::get_if<SplatData>(&tensor.storage);
    const Tensor loaded =
        (splat && tensor.elementCount() > 0 ? Tensor{tensor.dtype, {}, splat->element} : tensor).loaded();
    const bool hasWholeBytes = bitsPerElement(tensor.dtype) >= 8 && tensor.dtype != DType::Bool;
    const bool isHex = isComplex(tensor.dtype) || (hasWholeBytes && loaded.elementCount() > mostDecimalElements);
    return isHex ? fmt::format("\"0x{}\"", hexDigits(loaded.bytes())) : nestedLists(loaded);
}

/// What the text stands for; None where it is no attribute value.
TypedDatum reread(std::string_view text) {
    try {
        Scanner in(text);
        return text.empty() ? TypedDatum() : parseAttributeValue(in, {});
    } catch (const Error&) {
        return {};
    }
}

} // namespace

std::string AttributePrinter::printTensor(const Tensor& tensor, std::string_view writtenType,
                                          std::string_view subject) {
    const Type type = Type::tensorOfSizes(tensor.dtype, tensor.sizes);
    const Datum written = reread(writtenType).datum;
    const bool isSigned = writtenType.empty() || writtenType.find("si") != std::string_view::npos;
    const std::string typeText = written.is(Datum::Kind::Type) && written.asType() == type
                                     ? std::string(writtenType)
                                     : printBuiltinTensorType(type, isSigned);
    if (tensor.isMissing()) {
        return fmt::format("{} : {}", tensor.residue.ends_with('>') ? tensor.residue : elided, typeText);
    }
    if (bitsPerElement(tensor.dtype) == 0) {
        losses_.add("The elements of tensors of strings or of an unknown dtype are left out", std::string(subject));
        return fmt::format("{} : {}", elided, typeText);
    }
    if (tensor.residue.starts_with(resourcePrefix) && tensor.residue != elided && bitsPerElement(tensor.dtype) >= 8) {
        const std::string key =
            tensor.residue.substr(resourcePrefix.size(), tensor.residue.size() - resourcePrefix.size() - 1);
        if (const auto [entry, isNew] = resources_.try_emplace(key, tensor);
            isNew || sameTensor(entry->second, tensor)) {
            return fmt::format("{} : {}", tensor.residue, typeText);
        }
    }
    return fmt::format("dense<{}> : {}", denseElements(tensor), typeText);
}

std::string AttributePrinter::printValue(const Datum& datum, bool typedNumbers, std::string_view subject) {
    using Kind = Datum::Kind;
    std::vector<std::string> items;
    for (std::size_t i = 0; datum.hasItems() && !datum.is(Kind::Object) && i < datum.items().size(); ++i) {
        const Datum& item = datum.items()[i];
        if (datum.is(Kind::Dict)) {
            const Datum& key = datum.keys()[i];
            items.push_back(
                printEntry(key.is(Kind::String) ? key.text() : datumText(key), {std::string(subject), item}));
        } else {
            items.push_back(printValue(item, typedNumbers, subject));
        }
    }
    switch (datum.kind()) {
    case Kind::Bool: return datum.asBool() ? "true" : "false";
    case Kind::Int: return fmt::format("{}{}", datum.asInt(), typedNumbers ? " : si64" : "");
    case Kind::Float:
        if (std::isfinite(datum.asFloat())) {
            return floatLiteral(datum.asFloat()) + (typedNumbers ? " : f32" : "");
        }
        return typedNumbers
                   ? fmt::format("0x{:08X} : f32", std::bit_cast<std::uint32_t>(static_cast<float>(datum.asFloat())))
                   : fmt::format("0x{:016X} : f64", std::bit_cast<std::uint64_t>(datum.asFloat()));
    case Kind::String: return printString(datum.text());
    case Kind::Tensor: return printTensor(datum.tensor(), {}, subject);
    case Kind::Tuple: losses_.add("Tuples in attributes become arrays", std::string(subject)); [[fallthrough]];
    case Kind::List: return fmt::format("[{}]", fmt::join(items, ", "));
    case Kind::Dict: return fmt::format("{{{}}}", fmt::join(items, ", "));
    case Kind::Type: return printType(datum.asType(), TensorFlavour::Value, losses_, subject);
    case Kind::Symbol: return datum.text();
    case Kind::None:
    case Kind::Object:
    case Kind::Graph: break;
    }
    losses_.add("Attributes that hold None, an object or a function lose their value", std::string(subject));
    return "unit";
}

std::string AttributePrinter::print(const Attribute& attribute, bool typedNumbers) {
    if (attribute.value.isTensor()) {
        return printTensor(attribute.value.tensor(), attribute.residue, attribute.name);
    }
    const TypedDatum written = reread(attribute.residue);
    if (!written.datum.isNone() && written.datum == attribute.value) {
        return attribute.residue;
    }
    const bool keepsType = written.type.isKnown() && written.datum.kind() == attribute.value.kind() &&
                           attribute.value.isNumber() && std::isfinite(attribute.value.asFloat());
    if (keepsType && !attribute.value.is(Datum::Kind::Bool)) {
        return fmt::format("{} : {}", printValue(attribute.value, false, attribute.name), written.type.spelling);
    }
    return printValue(attribute.value, typedNumbers, attribute.name);
}

std::string AttributePrinter::printEntry(std::string_view name, const Attribute& attribute, bool typedNumbers) {
    const std::string value = print(attribute, typedNumbers);
    return value == "unit" ? printKey(name) : fmt::format("{} = {}", printKey(name), value);
}

std::vector<std::string> AttributePrinter::resourceEntries() const {
    std::vector<std::string> entries;
    for (const auto& [key, tensor] : resources_) {
        const int alignment = std::max(4, bitsPerElement(tensor.dtype) / 8);
        entries.push_back(fmt::format("{}: \"0x{:02X}000000{}\"", key, alignment, hexDigits(tensor.loaded().bytes())));
    }
    return entries;
}

} // namespace graphloupe::mlir
