#include "core/ir/datum.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/elements.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>

namespace graphloupe {
namespace {

/// The items of lists that were made from one another by appending. Each slot is written once, and never moves.
struct SharedItems {
    SharedItems(std::span<const Datum> first, std::size_t capacity) : slots(capacity), used(first.size()) {
        std::ranges::copy(first, slots.begin());
    }

    /// False where there is no such slot, or another list has appended there.
    bool claim(std::size_t slot) { return slot < slots.size() && used.compare_exchange_strong(slot, slot + 1); }

    std::vector<Datum> slots;
    std::atomic<std::size_t> used;
};

/// The first `count` of some shared items.
struct ItemPrefix {
    std::shared_ptr<SharedItems> shared;
    std::size_t count = 0;
    std::once_flag isCopied;
    std::vector<Datum> copy;

    std::span<const Datum> items() const { return std::span(shared->slots).first(count); }
};

} // namespace

struct Datum::Container {
    std::vector<Datum> items;
    std::vector<Datum> keys;
    Type itemType;
    std::string className;
    /// In place of `items`.
    std::unique_ptr<ItemPrefix> prefix;
};

namespace {

using Kind = Datum::Kind;

template <typename Payload>
std::shared_ptr<const void> share(Payload payload) {
    return std::make_shared<const Payload>(std::move(payload));
}

template <typename Out, typename Range, typename Convert>
std::vector<Out> mapped(const Range& range, Convert convert) {
    std::vector<Out> out;
    out.reserve(range.size());
    for (const auto& item : range) {
        out.push_back(std::invoke(convert, item));
    }
    return out;
}

std::string floatText(double number) {
    // Most floats in a model were float32, whose shortest form as a double is long: 0.20000000298023224.
    const auto narrow = static_cast<float>(number);
    const std::string text = narrow == number ? fmt::to_string(narrow) : fmt::to_string(number);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string tensorText(const Tensor& tensor) {
    if (tensor.sizes.size() > 1 || !tensor.isSmallAndWhole(8)) {
        return typeText(tensor.type());
    }
    std::string text;
    for (std::int64_t i = 0; i < tensor.elementCount(); ++i) {
        text += (i > 0 ? ", " : "") + elementText(tensor, i);
    }
    return tensor.sizes.empty() ? text : "[" + text + "]";
}

std::string itemsText(const Datum& datum, std::string_view brackets, std::size_t limit) {
    std::string text(1, brackets[0]);
    for (std::size_t i = 0; i < datum.itemsInPlace().size(); ++i) {
        text += i > 0 ? ", " : "";
        if (text.size() >= limit) {
            text += "…";
            break;
        }
        if (datum.is(Kind::Dict)) {
            text += datumText(datum.keys()[i], limit) + ": ";
        }
        text += datumText(datum.itemsInPlace()[i], limit - std::min(limit, text.size()));
    }
    return text + brackets[1];
}

std::string shortened(std::string_view bytes, std::size_t limit) {
    std::size_t end = std::max<std::size_t>(limit, 16);
    while (end < bytes.size() && end < limit + 20 && (bytes[end] & 0xC0) == 0x80) {
        ++end;
    }
    return printable(bytes.substr(0, end)) + (end < bytes.size() ? "…" : "");
}

} // namespace

Datum::Datum(Kind kind, std::int64_t bits, std::shared_ptr<const void> payload)
    : kind_(kind), bits_(bits), payload_(std::move(payload)) {}

Datum Datum::ofBool(bool flag) {
    return {Kind::Bool, flag ? 1 : 0};
}

Datum Datum::ofInt(std::int64_t number) {
    return {Kind::Int, number};
}

Datum Datum::ofFloat(double number) {
    return {Kind::Float, std::bit_cast<std::int64_t>(number)};
}

Datum Datum::ofString(std::string bytes) {
    return {Kind::String, 0, share(std::move(bytes))};
}

Datum Datum::ofTensor(Tensor tensor) {
    return {Kind::Tensor, 0, share(std::move(tensor))};
}

Datum Datum::ofList(std::vector<Datum> items, Type itemType) {
    return {Kind::List, 0, share(Container{.items = std::move(items), .itemType = std::move(itemType)})};
}

Datum Datum::ofInts(std::span<const std::int64_t> numbers) {
    return ofList(mapped<Datum>(numbers, ofInt), Type::of(Type::Kind::Int));
}

Datum Datum::ofFloats(std::span<const double> numbers) {
    return ofList(mapped<Datum>(numbers, ofFloat), Type::of(Type::Kind::Float));
}

Datum Datum::ofTuple(std::vector<Datum> items) {
    return {Kind::Tuple, 0, share(Container{std::move(items)})};
}

Datum Datum::ofDict(std::vector<Datum> keys, std::vector<Datum> items) {
    return {Kind::Dict, 0, share(Container{std::move(items), std::move(keys)})};
}

Datum Datum::ofObject(std::string className, std::vector<Datum> keys, std::vector<Datum> items) {
    return {Kind::Object, 0, share(Container{std::move(items), std::move(keys), {}, std::move(className)})};
}

Datum Datum::ofGraph(GraphId graph) {
    return {Kind::Graph, graph.index};
}

Datum Datum::ofType(Type type) {
    return {Kind::Type, 0, share(std::move(type))};
}

Datum Datum::ofSymbol(std::string text) {
    return {Kind::Symbol, 0, share(std::move(text))};
}

void Datum::require(bool holds, std::string_view wanted) const {
    if (!holds) {
        fail("expected {}, but found {}", wanted, datumText(*this, 40));
    }
}

const Datum::Container& Datum::container() const {
    require(hasItems(), "a list");
    return *static_cast<const Container*>(payload_.get());
}

bool Datum::asBool() const {
    require(is(Kind::Bool) || is(Kind::Int), "true or false");
    return bits_ != 0;
}

std::int64_t Datum::asInt() const {
    require(is(Kind::Bool) || is(Kind::Int), "an integer");
    return bits_;
}

double Datum::asFloat() const {
    require(isNumber(), "a number");
    return is(Kind::Float) ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
}

std::vector<std::int64_t> Datum::asInts() const {
    return mapped<std::int64_t>(items(), &Datum::asInt);
}

std::vector<double> Datum::asFloats() const {
    return mapped<double>(items(), &Datum::asFloat);
}

const std::string& Datum::text() const {
    if (is(Kind::Object)) {
        return container().className;
    }
    require(is(Kind::String) || is(Kind::Symbol), "a string");
    return *static_cast<const std::string*>(payload_.get());
}

const Tensor& Datum::tensor() const {
    require(isTensor(), "a tensor");
    return *static_cast<const Tensor*>(payload_.get());
}

const std::vector<Datum>& Datum::items() const {
    ItemPrefix* prefix = container().prefix.get();
    if (!prefix) {
        return container().items;
    }
    std::call_once(prefix->isCopied, [&] { prefix->copy.assign(prefix->items().begin(), prefix->items().end()); });
    return prefix->copy;
}

std::span<const Datum> Datum::itemsInPlace() const {
    const Container& held = container();
    return held.prefix ? held.prefix->items() : std::span(held.items);
}

Datum Datum::appended(Datum item) const {
    require(is(Kind::List), "a list");
    const std::span<const Datum> present = itemsInPlace();
    auto longer = std::make_unique<ItemPrefix>();
    longer->shared = container().prefix ? container().prefix->shared : nullptr;
    while (!longer->shared || !longer->shared->claim(present.size())) {
        longer->shared = std::make_shared<SharedItems>(present, 2 * present.size() + 1);
    }
    longer->shared->slots[present.size()] = std::move(item);
    longer->count = present.size() + 1;
    return {Kind::List, 0, share(Container{.itemType = itemType(), .prefix = std::move(longer)})};
}

const std::vector<Datum>& Datum::keys() const {
    return container().keys;
}

const Type& Datum::itemType() const {
    return container().itemType;
}

GraphId Datum::graph() const {
    require(is(Kind::Graph), "a graph");
    return {static_cast<std::uint32_t>(bits_)};
}

const Type& Datum::asType() const {
    require(is(Kind::Type), "a type");
    return *static_cast<const Type*>(payload_.get());
}

Type Datum::type() const {
    const auto typeOfFirst = [](std::span<const Datum> data) { return data.empty() ? Type() : data[0].type(); };
    switch (kind_) {
    case Kind::None: return Type::of(Type::Kind::None);
    case Kind::Bool: return Type::of(Type::Kind::Bool);
    case Kind::Int: return Type::of(Type::Kind::Int);
    case Kind::Float: return Type::of(Type::Kind::Float);
    case Kind::String: return Type::of(Type::Kind::String);
    case Kind::Tensor: return tensor().type();
    case Kind::List: {
        Type item = itemType().isKnown() ? itemType() : typeOfFirst(itemsInPlace());
        if (!itemType().isKnown() && itemsInPlace().size() > 1) {
            item.shape.reset();
        }
        return Type::of(Type::Kind::List, {std::move(item)});
    }
    case Kind::Tuple: return Type::of(Type::Kind::Tuple, mapped<Type>(items(), &Datum::type));
    case Kind::Dict: return Type::of(Type::Kind::Dict, {typeOfFirst(keys()), typeOfFirst(items())});
    case Kind::Object: return {.kind = Type::Kind::Other, .spelling = text()};
    case Kind::Graph: return Type::of(Type::Kind::Function);
    case Kind::Type:
    case Kind::Symbol: break;
    }
    return {};
}

bool Datum::operator==(const Datum& other) const {
    if (kind_ != other.kind_ || bits_ != other.bits_) {
        return false;
    }
    if (payload_ == other.payload_) {
        return true;
    }
    if (hasItems()) {
        return std::ranges::equal(itemsInPlace(), other.itemsInPlace()) && keys() == other.keys() &&
               container().className == other.container().className;
    }
    if (isTensor()) {
        return sameTensor(tensor(), other.tensor());
    }
    return is(Kind::Type) ? asType() == other.asType() : text() == other.text();
}

std::string datumText(const Datum& datum, std::size_t limit) {
    switch (datum.kind()) {
    case Kind::Bool: return datum.asBool() ? "true" : "false";
    case Kind::Int: return fmt::to_string(datum.asInt());
    case Kind::Float: return floatText(datum.asFloat());
    case Kind::String: return '"' + shortened(datum.text(), limit) + '"';
    case Kind::Tensor: return tensorText(datum.tensor());
    case Kind::List: return itemsText(datum, "[]", limit);
    case Kind::Tuple: return itemsText(datum, "()", limit);
    case Kind::Dict: return itemsText(datum, "{}", limit);
    case Kind::Graph: return "graph";
    case Kind::Type: return printable(typeText(datum.asType()));
    case Kind::Object:
    case Kind::Symbol: return shortened(datum.text(), limit);
    case Kind::None: break;
    }
    return "None";
}

} // namespace graphloupe
