#pragma once

#include "core/formats/paste/scanner.h"
#include "core/formats/ssa/printing.h"

#include <unordered_map>

/// MLIR's tokens, types and attributes, which the reader and the writer share.
namespace graphloupe::mlir {

inline constexpr CharSet isIdentifierChar = CharSet::word(".$");
inline constexpr CharSet isNameChar = CharSet::word(".$-");

/// White space and comments.
void skipBlank(Scanner& in);
/// At a quote: the bytes that the string stands for.
std::string parseString(Scanner& in);
std::string printString(std::string_view bytes);
/// A key or a symbol's name: bare where it can be, and otherwise as a string.
std::string parseKey(Scanner& in);
std::string printKey(std::string_view name);

// Each of these looks at the start of `text`.
bool atModule(std::string_view text);
bool atFunction(std::string_view text);
/// `#map = ` or `!name = `.
bool atAlias(std::string_view text);
/// `%a, %b:2 =`
bool atResults(std::string_view text);
/// A name with a dialect, such a name in quotes, `return`, `call`, or the `assert` of 2021.
bool atOperationName(std::string_view text);

/// What a dump defines outside its operations, by name.
struct Definitions {
    std::unordered_map<std::string_view, Type> types;
    /// Their text. The names have their `#`.
    std::unordered_map<std::string_view, std::string_view> attributes;
    /// Hexadecimal digits.
    std::unordered_map<std::string, std::string_view> resources;
};

bool atType(const Scanner& in);
Type parseType(Scanner& in, const Definitions& definitions);
DType parseElementType(std::string_view name);

/// Which of MLIR's three tensor types to print.
enum class TensorFlavour : char { Value = 'v', Mutable = 'm', Builtin = 'b' };
TensorFlavour flavourOf(const Type& type);
std::string printType(const Type& type, TensorFlavour flavour, Losses& losses, std::string_view subject);
/// `tensor<2x3xsi64>`, or with `i64` unless `isSigned`.
std::string printBuiltinTensorType(const Type& type, bool isSigned);

struct TypedDatum {
    Datum datum;
    /// What followed a colon, if anything.
    Type type;
};

bool atTensorLiteral(const Scanner& in);
TypedDatum parseTensorLiteral(Scanner& in, const Definitions& definitions);
/// `bareType` is that of a number with none of its own.
TypedDatum parseAttributeValue(Scanner& in, const Definitions& definitions, DType bareType = DType::Unknown);
/// With the residue that lets printAttribute repeat how it was written: a tensor's type, or else its text.
Attribute attributeOf(std::string name, TypedDatum value, std::string_view text);
/// Appends the entries of `{a = 1, b}`.
void parseDictionary(Scanner& in, const Definitions& definitions, std::vector<Attribute>& attributes);

/// Prints attribute values, and gathers the tensors that go into the resource section.
class AttributePrinter {
public:
    explicit AttributePrinter(Losses& losses) : losses_(losses) {}

    /// With `typedNumbers`, as ONNX's attributes have them: `1 : si64`, `0.5 : f32`.
    std::string print(const Attribute& attribute, bool typedNumbers = false);
    /// `name = value`
    std::string printEntry(std::string_view name, const Attribute& attribute, bool typedNumbers = false);
    /// `key: "0x..."`
    std::vector<std::string> resourceEntries() const;

private:
    std::string printValue(const Datum& datum, bool typedNumbers, std::string_view subject);
    std::string printTensor(const Tensor& tensor, std::string_view writtenType, std::string_view subject);

    Losses& losses_;
    std::map<std::string, Tensor> resources_;
};

} // namespace graphloupe::mlir
