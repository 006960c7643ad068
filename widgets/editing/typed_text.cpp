#include "widgets/editing/typed_text.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/literal.h"

#include <QRegularExpression>

namespace graphloupe {
namespace {

Type typeOfKind(Datum::Kind kind) {
    switch (kind) {
    case Datum::Kind::Int: return Type::of(Type::Kind::Int);
    case Datum::Kind::Float: return Type::of(Type::Kind::Float);
    case Datum::Kind::String: return Type::of(Type::Kind::String);
    case Datum::Kind::Tensor: return Type::tensor(DType::Unknown);
    default: return {};
    }
}

/// Such as `torch.float32`.
bool isDottedWord(const std::string& text) {
    static const QRegularExpression dotted(QRegularExpression::anchoredPattern(R"([A-Za-z_]\w*(\.\w+)+)"));
    return dotted.match(QString::fromStdString(text)).hasMatch();
}

} // namespace

Type attributeType(const AttributeSchema* schema, const Datum* current) {
    if (!schema || (current && current->isTensor())) {
        return current ? current->type() : Type();
    }
    return schema->isList ? Type::of(Type::Kind::List, {typeOfKind(schema->kind)}) : typeOfKind(schema->kind);
}

bool fitsInField(const Datum& datum) {
    constexpr std::size_t mostElements = 32;
    switch (datum.kind()) {
    case Datum::Kind::Tensor:
        return datum.tensor().dtype != DType::String && datum.tensor().isSmallAndWhole(mostElements);
    case Datum::Kind::List:
    case Datum::Kind::Tuple:
        return datum.items().size() <= mostElements && std::ranges::all_of(datum.items(), [](const Datum& item) {
                   return !item.hasItems() && fitsInField(item);
               });
    case Datum::Kind::String: return datum.text().size() <= 1000 && printable(datum.text()) == datum.text();
    case Datum::Kind::Symbol: return isDottedWord(datum.text());
    default: return datum.isNumber() || datum.isNone();
    }
}

QString fieldText(const Datum& datum) {
    if (datum.is(Datum::Kind::String) || datum.is(Datum::Kind::Symbol)) {
        return QString::fromStdString(datum.text());
    }
    if (datum.is(Datum::Kind::Float)) {
        const auto narrow = static_cast<float>(datum.asFloat());
        return QString::fromStdString(narrow == datum.asFloat() ? fmt::to_string(narrow)
                                                                : fmt::to_string(datum.asFloat()));
    }
    if (datum.isNone()) {
        return QStringLiteral("None");
    }
    static const QRegularExpression tightComma(R"(,(?=[-\d\[]))");
    const QString text = QString::fromStdString(literalText(datum));
    return text.contains('"') ? text : QString(text).replace(tightComma, ", ");
}

Datum parseField(const QString& text, const Type& wanted) {
    if (wanted.kind == Type::Kind::String) {
        return Datum::ofString(text.toStdString());
    }
    const std::string literal = text.trimmed().toStdString();
    if (literal == "None") {
        return {};
    }
    if ((!wanted.isKnown() || wanted.kind == Type::Kind::None) && isDottedWord(literal)) {
        return Datum::ofSymbol(literal);
    }
    if (wanted.kind == Type::Kind::Int) {
        const std::optional<std::int64_t> number = parseInt(literal);
        return number ? Datum::ofInt(*number) : throw Error(fmt::format("'{}' is not a whole number", literal));
    }
    if (wanted.kind == Type::Kind::Float) {
        const std::optional<double> number = parseDouble(literal);
        return number ? Datum::ofFloat(*number) : throw Error(fmt::format("'{}' is not a number", literal));
    }
    const bool isList = wanted.kind == Type::Kind::List || (wanted.shape && wanted.shape->size() == 1);
    const bool bare = isList && !literal.starts_with('[') && !literal.starts_with('{');
    return parseLiteral(bare ? "[" + literal + "]" : literal, wanted.kind == Type::Kind::None ? Type() : wanted);
}

QString shapeFieldText(const std::optional<Shape>& shape) {
    if (!shape) {
        return {};
    }
    return shape->empty() ? QStringLiteral("[]") : QString::fromStdString(shapeText(*shape)).replace("×", ", ");
}

std::optional<Shape> parseShapeField(const QString& text) {
    if (text.trimmed().isEmpty()) {
        return std::nullopt;
    }
    static const QRegularExpression brackets(R"(^\s*\[|\]\s*$)");
    static const QRegularExpression separator(R"([,×]|(?<=\d)x(?=\d))");
    const QString inner = QString(text).remove(brackets).trimmed();
    Shape shape;
    for (const QString& part : inner.split(separator, Qt::SkipEmptyParts)) {
        const std::string word = part.trimmed().toStdString();
        const std::optional<std::int64_t> size = parseInt(word);
        if (size && *size < -1) {
            fail("{} is not a size", *size);
        }
        shape.push_back(size ? Dim{*size} : word == "?" ? Dim{} : Dim{.symbol = word});
    }
    return shape;
}

} // namespace graphloupe
