#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

/// What the MLIR reader leaves for the writer. Each residue is a list of fields.
namespace graphloupe::mlir {

inline constexpr char fieldSeparator = '\x1F';

inline std::string joinFields(std::initializer_list<std::string_view> fields) {
    std::size_t size = 0;
    for (const std::string_view field : fields) {
        size += field.size() + 1;
    }
    std::string text;
    text.reserve(size);
    for (const std::string_view field : fields) {
        text.append(field) += fieldSeparator;
    }
    return text;
}

/// Takes the first field away; empty where there is none.
inline std::string_view takeField(std::string_view& fields) {
    const std::string_view field = fields.substr(0, fields.find(fieldSeparator));
    fields.remove_prefix(std::min(fields.size(), field.size() + 1));
    return field;
}

/// Every dialect has a syntax of its own, so an operation's is kept as a pattern: its text, with these bytes in place
/// of what an edit may change. Each stands for the next of its kind.
namespace slot {
inline constexpr char operand = '\1';
inline constexpr char operandType = '\2';
inline constexpr char resultType = '\3';
inline constexpr char region = '\4';
/// An input of the first region that is named outside it.
inline constexpr char argument = '\5';
/// With a space before it, the attributes that have no slot of their own.
inline constexpr char dictionary = '\6';
/// On both sides of an attribute's name.
inline constexpr char attribute = '\7';
} // namespace slot

struct NodeResidue {
    /// The pattern holds for as long as the node has this operator.
    std::string_view op;
    /// Or one of the two forms below.
    std::string_view pattern;
    std::string_view location;

    static constexpr std::string_view genericForm = "\x10";
    static constexpr std::string_view operatorForm = "\x11";

    static NodeResidue from(std::string_view text) { return {takeField(text), takeField(text), takeField(text)}; }
    std::string text() const { return joinFields({op, pattern, location}); }
};

struct GraphResidue {
    std::string_view terminator;
    /// Of a function: `func.func private`.
    std::string_view keywords;
    std::string_view location;
    /// One field for each result of a function.
    std::string_view resultAttributes;

    /// The keywords of the graph that holds the values which the module defines outside its functions.
    static constexpr std::string_view moduleLevel = "module";

    static GraphResidue from(std::string_view text) {
        return {takeField(text), takeField(text), takeField(text), text};
    }
    std::string text() const { return joinFields({terminator, keywords, location}).append(resultAttributes); }
};

// A value's residue is a TensorFlavour, and then for an argument its attributes and location.
// The attribute that names a loaded global has two fields: its declaration before and after the initial value.

/// The first byte of each field of the model's residue; the rest is text to print.
namespace kept {
inline constexpr char alias = 'a';
inline constexpr char moduleHeader = 'm';
inline constexpr char declaration = 'd';
inline constexpr char resource = 'r';
} // namespace kept

} // namespace graphloupe::mlir
