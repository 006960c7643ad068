#include "core/formats/mindspore/text_types.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/mindspore/conventions.h"
#include "core/formats/mindspore/text_tokens.h"

#include <fmt/ranges.h>

namespace graphloupe::mindspore {
namespace {

constexpr CharSet mattersInType("<>{\n");

bool acceptSeparator(Scanner& scanner) {
    const bool found = scanner.accept(',');
    scanner.skipSpaces();
    return found;
}

Type scalarType(DType dtype) {
    return {.kind = dtype == DType::Bool ? Type::Kind::Bool
                    : isInteger(dtype)   ? Type::Kind::Int
                                         : Type::Kind::Float,
            .dtype = dtype};
}

class TypeParser {
public:
    explicit TypeParser(std::string_view text) : scanner_(text) {}

    Type parse() {
        const bool isBracketed = scanner_.accept('<');
        Type type = element();
        if (acceptSeparator(scanner_) || scanner_.accept('x') || !isBracketed) {
            shape(type);
        }
        const bool isPlain = scanner_.rest().size() <= 1 && type.kind != Type::Kind::List && !isAbridged_;
        if (type.isKnown() && type.kind != Type::Kind::Other && (!isPlain || isReference_)) {
            type.spelling = scanner_.text();
        }
        return type;
    }

private:
    Type element() {
        const Scanner::Nesting nesting(scanner_);
        const std::size_t begin = scanner_.position();
        const std::string_view word = scanner_.takeWhile(isWordChar);
        if (word == "Tensor" || word == "Array") {
            const bool hasDType = scanner_.peek() == '[' || scanner_.peek() == '(';
            const std::string_view dtype = hasDType ? takeGroup(scanner_) : "[]";
            return Type::tensor(dtypeOfName(dtype.substr(1, dtype.size() - 2)));
        }
        if (word == "Ref" && scanner_.accept('[')) {
            isReference_ = true;
            Type target = element();
            scanner_.expect(']');
            return target;
        }
        if ((word == "Tuple" || word == "List") && scanner_.accept('[')) {
            return Type::of(word == "Tuple" ? Type::Kind::Tuple : Type::Kind::List, items());
        }
        if (const DType dtype = dtypeOfName(word); dtype != DType::Unknown && !isComplex(dtype)) {
            return scalarType(dtype);
        }
        while (scanner_.peek() == '[' || scanner_.peek() == '(') {
            takeGroup(scanner_);
        }
        if (word == "null" || word == "Undefined") {
            return {};
        }
        const Type::Kind kind = word == "Func"                         ? Type::Kind::Function
                                : word == "String"                     ? Type::Kind::String
                                : word == "None" || word == "NoneType" ? Type::Kind::None
                                                                       : Type::Kind::Other;
        return {.kind = kind, .spelling = kind == Type::Kind::Other ? std::string(scanner_.since(begin)) : ""};
    }

    std::vector<Type> items() {
        std::vector<Type> items;
        for (bool more = scanner_.peek() != ']'; more; more = acceptSeparator(scanner_)) {
            const std::int64_t before = itemsLeft_;
            const Type item = element();
            const std::int64_t cost = before - itemsLeft_ + 1;
            const std::int64_t count = scanner_.accept('*') ? parseInt(scanner_.takeWhile(isDigit)).value_or(0) : 1;
            if (count > itemsLeft_ / cost) {
                isAbridged_ = true;
            } else {
                itemsLeft_ -= count * cost;
                items.insert(items.end(), count, item);
            }
        }
        scanner_.expect(']');
        return isAbridged_ ? std::vector<Type>() : items;
    }

    void shape(Type& type) {
        const Scanner::Nesting nesting(scanner_);
        scanner_.accept("[const vector]");
        scanner_.takeWhile(isWordChar);
        const bool isDynamic = scanner_.accept("{shape:");
        if (scanner_.peek() != '(' && scanner_.peek() != '[') {
            return;
        }
        if (type.isTensor()) {
            const std::size_t begin = scanner_.position();
            type.shape = takeShape(scanner_);
            if (scanner_.since(begin).substr(1).starts_with("-2")) {
                type.shape.reset();
            }
        } else if (type.items.empty()) {
            takeGroup(scanner_);
        } else {
            itemShapes(type);
        }
        if (isDynamic) {
            takeItem(scanner_);
            scanner_.accept('}');
        }
    }

    void itemShapes(Type& type) {
        const std::size_t begin = scanner_.position();
        scanner_.advance();
        for (Type& item : type.items) {
            shape(item);
            acceptSeparator(scanner_);
        }
        if (!scanner_.accept(')') && !scanner_.accept(']')) {
            scanner_.seek(begin);
            takeGroup(scanner_);
        }
    }

    Scanner scanner_;
    /// `A*n` repeats, so a short text could ask for any amount of memory.
    std::int64_t itemsLeft_ = limits::typeParts;
    bool isAbridged_ = false;
    bool isReference_ = false;
};

/// A model's list type names one item type, where MindSpore's names one for each item.
void mergeListItems(Type& type) {
    std::ranges::for_each(type.items, mergeListItems);
    if (type.kind == Type::Kind::List) {
        const bool areAlike =
            !type.items.empty() && std::ranges::count(type.items, type.items[0]) == std::ssize(type.items);
        type.items = {areAlike ? type.items[0] : Type()};
    }
}

std::string elementTypeText(const Type& type) {
    const auto dtypeOr = [&](std::string_view fallback) {
        return std::string(nameOfDType(type.dtype).empty() ? fallback : nameOfDType(type.dtype));
    };
    std::vector<std::string> items;
    std::ranges::transform(type.items, std::back_inserter(items), elementTypeText);
    switch (type.kind) {
    case Type::Kind::Tensor: return nameOfDType(type.dtype).empty() ? "Tensor" : fmt::format("Tensor[{}]", dtypeOr(""));
    case Type::Kind::Tuple: return fmt::format("Tuple[{}]", fmt::join(items, ","));
    case Type::Kind::List: return fmt::format("List[{}]", fmt::join(items, ","));
    case Type::Kind::Int: return dtypeOr("Int64");
    case Type::Kind::Float: return dtypeOr("Float32");
    case Type::Kind::Bool: return "Bool";
    case Type::Kind::String: return "String";
    case Type::Kind::None: return "None";
    case Type::Kind::Function: return "Func";
    case Type::Kind::Other: return type.spelling;
    default: return "null";
    }
}

std::string shapeTypeText(const Type& type) {
    std::vector<std::string> parts;
    if (type.isTensor()) {
        for (const Dim& dim : type.shape.value_or(Shape{{-2}})) {
            const bool isNamed = !dim.isFixed() && !dim.symbol.empty();
            parts.push_back(isNamed ? nameText(dim.symbol, NameKind::Graph) : std::to_string(dim.size));
        }
        return fmt::format("({})", fmt::join(parts, ", "));
    }
    std::ranges::transform(type.items, std::back_inserter(parts), shapeTypeText);
    return type.kind == Type::Kind::Tuple  ? fmt::format("TupleShape({})", fmt::join(parts, ", "))
           : type.kind == Type::Kind::List ? fmt::format("ListShape[{}]", fmt::join(parts, ", "))
                                           : "NoShape";
}

} // namespace

std::string_view takeIrType(Scanner& scanner) {
    const std::size_t begin = scanner.position();
    scanner.expect('<');
    for (int depth = 1; depth > 0;) {
        scanner.takeWhile([](char c) { return !mattersInType(c); });
        if (scanner.peek() == '{') {
            takeGroup(scanner);
        } else if (scanner.accept('<')) {
            ++depth;
        } else {
            scanner.expect('>');
            --depth;
        }
    }
    return scanner.since(begin);
}

Type parseType(std::string_view text) {
    try {
        Type type = TypeParser(text).parse();
        mergeListItems(type);
        return type;
    } catch (const SyntaxError&) {
        return {.kind = Type::Kind::Other, .spelling = std::string(text)};
    }
}

Shape takeShape(Scanner& scanner) {
    const char closer = scanner.peek() == '(' ? ')' : ']';
    scanner.advance();
    Shape shape;
    shape.reserve(4);
    for (scanner.skipSpaces(); !scanner.accept(closer); acceptSeparator(scanner)) {
        std::string word = takeName(scanner, NameKind::Graph);
        if (word.empty()) {
            scanner.failExpecting("a size");
        }
        const std::optional<std::int64_t> size = parseInt(word);
        shape.push_back(size ? Dim{std::max<std::int64_t>(*size, -1)} : Dim{.symbol = std::move(word)});
    }
    return shape;
}

std::string irTypeText(const Type& type) {
    if (type.spelling.starts_with('<')) {
        return type.spelling;
    }
    const std::string element = elementTypeText(type);
    if (element == "null") {
        return "<null>";
    }
    return fmt::format("<{}, {}>", isReference(type) ? "Ref[" + element + "]" : element, shapeTypeText(type));
}

Type referenceType(Type tensor, std::string_view key) {
    tensor.spelling = fmt::format("<Ref[{}], {}, ref_key={}>", elementTypeText(tensor), shapeTypeText(tensor), key);
    return tensor;
}

} // namespace graphloupe::mindspore
