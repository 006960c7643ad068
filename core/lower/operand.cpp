#include "core/lower/operand.h"

#include "core/base/error.h"
#include "core/ir/elements.h"

#include <algorithm>

namespace graphloupe::lower {
namespace {

/// The number that a tensor of one element holds. Any other datum stays as it is.
Datum unwrapped(const Datum& datum) {
    if (!datum.isTensor()) {
        return datum;
    }
    const Tensor& tensor = datum.tensor();
    if (tensor.elementCount() != 1) {
        fail("expected one number, but found a tensor of shape {}", sizesText(tensor.sizes));
    }
    if (isFloat(tensor.dtype)) {
        return Datum::ofFloat(toDoubles(tensor)[0]);
    }
    const std::int64_t number = toInts(tensor)[0];
    return tensor.dtype == DType::Bool ? Datum::ofBool(number != 0) : Datum::ofInt(number);
}

const Datum& dictionaryMark() {
    static const Datum mark = Datum::ofSymbol("dict");
    return mark;
}

} // namespace

Operand::Operand(Datum constant) : constant_(std::move(constant)) {}

Operand::Operand(Tensor constant) : constant_(Datum::ofTensor(std::move(constant))) {}

Operand Operand::runtime(ValueId value, Type type) {
    Operand operand;
    operand.value_ = value;
    operand.type_ = std::move(type);
    return operand;
}

Operand Operand::reference(std::size_t object) {
    Operand operand;
    operand.object_ = object;
    return operand;
}

Operand Operand::tuple(std::vector<Operand> items) {
    return ofItems(std::move(items), Type::Kind::Tuple);
}

Operand Operand::list(std::vector<Operand> items) {
    return ofItems(std::move(items), Type::Kind::List);
}

Operand Operand::ofItems(std::vector<Operand> items, Type::Kind kind) {
    if (std::ranges::all_of(items, &Operand::isConstant)) {
        std::vector<Datum> constants;
        std::ranges::transform(items, std::back_inserter(constants), &Operand::constant);
        return kind == Type::Kind::Tuple ? Datum::ofTuple(std::move(constants)) : Datum::ofList(std::move(constants));
    }
    Operand operand;
    operand.type_.kind = kind;
    operand.items_ = std::make_shared<const std::vector<Operand>>(std::move(items));
    return operand;
}

Operand Operand::encoded(std::string what, DType dtype, std::vector<Operand> parts) {
    Operand operand;
    operand.type_ = Type::tensor(dtype, parts.empty() ? std::nullopt : parts[0].type().shape);
    operand.type_.spelling = std::move(what);
    operand.items_ = std::make_shared<const std::vector<Operand>>(std::move(parts));
    return operand;
}

std::string_view Operand::encoding() const {
    return items_ && type_.isTensor() ? std::string_view(type_.spelling) : std::string_view();
}

bool Operand::hasItems() const {
    return (items_ && !type_.isTensor()) || constant_.is(Datum::Kind::Tuple) || constant_.is(Datum::Kind::List);
}

Operand Operand::markedAsNumber() const {
    if (isConstant()) {
        return unwrapped(constant_);
    }
    Operand marked = *this;
    marked.isNumber_ = true;
    return marked;
}

const Datum& Operand::constant() const {
    if (!encoding().empty()) {
        fail("ONNX has no equivalent here for {}", encoding());
    }
    if (!isConstant()) {
        fail("ONNX needs a constant here, but this operand is known only at run time");
    }
    return constant_;
}

bool Operand::asBool() const {
    return asFloat() != 0;
}

std::int64_t Operand::asInt() const {
    return unwrapped(constant()).asInt();
}

double Operand::asFloat() const {
    return unwrapped(constant()).asFloat();
}

std::vector<std::int64_t> Operand::asInts() const {
    if (constant().isTensor()) {
        return toInts(constant_.tensor());
    }
    std::vector<std::int64_t> numbers;
    std::ranges::transform(hasItems() ? items() : std::vector{*this}, std::back_inserter(numbers), &Operand::asInt);
    return numbers;
}

std::vector<Operand> Operand::items() const {
    if (!hasItems()) {
        fail("expected a tuple or a list of known length, but found {}",
             isConstant() ? datumText(constant_, 40) : typeText(type_));
    }
    return items_ ? *items_ : std::vector<Operand>(constant_.items().begin(), constant_.items().end());
}

Type Operand::type() const {
    return isConstant() ? constant_.type() : type_;
}

DType Operand::dtype() const {
    switch (constant_.kind()) {
    case Datum::Kind::Bool: return DType::Bool;
    case Datum::Kind::Int: return DType::Int64;
    case Datum::Kind::Float: return DType::Float32;
    case Datum::Kind::Tensor: return constant_.tensor().dtype;
    default: return isNumber_ && type_.dtype == DType::Float64 ? DType::Float32 : type_.dtype;
    }
}

std::optional<std::int64_t> Operand::rank() const {
    if (isNumber()) {
        return 0;
    }
    if (constant_.isTensor()) {
        return std::ssize(constant_.tensor().sizes);
    }
    return type_.shape ? std::optional(std::ssize(*type_.shape)) : std::nullopt;
}

std::optional<std::int64_t> Operand::size(std::int64_t axis) const {
    const std::optional<std::int64_t> axes = rank();
    if (!axes) {
        return std::nullopt;
    }
    if (axis < -*axes || axis >= *axes) {
        fail("a tensor of rank {} has no axis {}", *axes, axis);
    }
    const std::int64_t index = axis < 0 ? axis + *axes : axis;
    const std::int64_t size = isConstant() ? constant_.tensor().sizes[index] : (*type_.shape)[index].size;
    return size >= 0 ? std::optional(size) : std::nullopt;
}

std::int64_t Operand::knownRank() const {
    if (!rank()) {
        fail("expected a tensor of known rank, but found {}", typeText(type()));
    }
    return *rank();
}

std::int64_t Operand::knownSize(std::int64_t axis) const {
    if (!size(axis)) {
        fail("the size of axis {} must be known, but the operand is {}", axis, typeText(type()));
    }
    return *size(axis);
}

Operand Operand::refined(const Type& declared) const {
    if (items_ && declared.kind == Type::Kind::Tuple && declared.items.size() == items_->size()) {
        std::vector<Operand> items;
        std::ranges::transform(*items_, declared.items, std::back_inserter(items), &Operand::refined);
        return ofItems(std::move(items), type_.kind);
    }
    Operand operand = *this;
    if (isRuntime() && declared.isTensor() && (type_.isTensor() || !type_.isKnown())) {
        operand.type_.kind = Type::Kind::Tensor;
        operand.type_.dtype = type_.dtype == DType::Unknown ? declared.dtype : type_.dtype;
        if (!type_.shape && declared.shape) {
            operand.type_.shape = Shape(declared.shape->size());
        }
    }
    return operand;
}

bool Operand::operator==(const Operand& other) const {
    if (items_ && other.items_) {
        return *items_ == *other.items_;
    }
    return !items_ && !other.items_ && value_ == other.value_ && object_ == other.object_ &&
           constant_ == other.constant_;
}

bool isDictionary(const Operand& operand) {
    if (operand.hasItems()) {
        return operand.type().kind == Type::Kind::Tuple && !operand.items().empty() &&
               operand.items()[0] == Operand(dictionaryMark());
    }
    return operand.isConstant() && operand.constant().is(Datum::Kind::Dict);
}

Entries entriesOf(const Operand& dictionary) {
    if (!isDictionary(dictionary)) {
        fail("expected a dictionary, but found {}", typeText(dictionary.type()));
    }
    Entries entries;
    if (dictionary.hasItems()) {
        const std::vector<Operand> pairs = dictionary.items();
        for (const Operand& pair : std::span(pairs).subspan(1)) {
            entries.emplace_back(pair.items()[0].constant(), pair.items()[1]);
        }
        return entries;
    }
    const Datum& datum = dictionary.constant();
    for (std::size_t index = 0; index < datum.keys().size(); ++index) {
        entries.emplace_back(datum.keys()[index], datum.items()[index]);
    }
    return entries;
}

Operand dictionaryOf(const Entries& entries) {
    std::vector<Operand> items{dictionaryMark()};
    for (const auto& [key, value] : entries) {
        items.push_back(Operand::tuple({key, value}));
    }
    return Operand::tuple(std::move(items));
}

std::vector<std::pair<std::string, Operand>> namedItems(const Operand& operand, const std::string& name) {
    std::vector<std::pair<std::string, Operand>> named;
    if (isDictionary(operand)) {
        for (const auto& [key, value] : entriesOf(operand)) {
            named.emplace_back(name + '.' + (key.is(Datum::Kind::String) ? key.text() : datumText(key)), value);
        }
    } else if (operand.hasItems()) {
        for (const Operand& item : operand.items()) {
            named.emplace_back(fmt::format("{}.{}", name, named.size()), item);
        }
    }
    return named;
}

Operand integer(std::int64_t number) {
    return Datum::ofInt(number);
}

Operand real(double number) {
    return Datum::ofFloat(number);
}

Operand integers(const std::vector<std::int64_t>& numbers) {
    return Datum::ofInts(numbers);
}

} // namespace graphloupe::lower
