#pragma once

#include "core/ir/datum.h"

#include <optional>
#include <vector>

namespace graphloupe::lower {

/// What a value of the source stands for while it is lowered: a constant, a value of the ONNX graph, or a tuple or
/// list of such. Cheap to copy.
class Operand {
public:
    /// None, which as the input of an ONNX node is an omitted one.
    Operand() = default;
    Operand(Datum constant);
    Operand(Tensor constant);
    /// `type` is that of the ONNX value.
    static Operand runtime(ValueId value, Type type);
    /// Stands for an object that changes in place, by the number that its frontend gave it. The builder takes none.
    static Operand reference(std::size_t object);
    /// These give a constant where all items are constant.
    static Operand tuple(std::vector<Operand> items);
    static Operand list(std::vector<Operand> items);
    /// A tensor that ONNX cannot hold as one value, kept as its parts: `what` is "a complex tensor", for example. Only
    /// rules that ask for the parts can use it. It has the shape of the first.
    static Operand encoded(std::string what, DType dtype, std::vector<Operand> parts);

    bool isConstant() const { return !value_ && !items_ && !object_; }
    bool isRuntime() const { return bool(value_); }
    bool isNone() const { return isConstant() && constant_.isNone(); }
    bool hasItems() const;
    /// Empty unless it is `encoded`.
    std::string_view encoding() const;
    const std::vector<Operand>& parts() const { return *items_; }
    /// A plain number in the source, not a tensor. At run time it is an ONNX tensor of rank 0 all the same.
    bool isNumber() const { return isNumber_ || constant_.isNumber(); }
    /// The same value, marked as a plain number.
    Operand markedAsNumber() const;
    /// None unless it is a reference.
    std::optional<std::size_t> object() const { return object_; }

    // These throw an Error that says what is not known. The `as...` ones also read tensors of a fitting size.
    const Datum& constant() const;
    bool asBool() const;
    std::int64_t asInt() const;
    double asFloat() const;
    /// A single number gives a list of one.
    std::vector<std::int64_t> asInts() const;
    std::vector<Operand> items() const;

    /// None unless it is known only at run time.
    ValueId value() const { return value_; }
    Type type() const;
    /// Of a tensor, or the one that a number would get: bool, int64 or float32. Otherwise unknown.
    /// A float that only the run knows counts as float32 too, like a constant one, though `type()` may keep it wider.
    DType dtype() const;
    std::optional<std::int64_t> rank() const;
    /// A negative axis counts from the end.
    std::optional<std::int64_t> size(std::int64_t axis) const;
    /// These throw where the above give nothing.
    std::int64_t knownRank() const;
    std::int64_t knownSize(std::int64_t axis) const;

    /// With the dtype and rank that `declared` adds to what is known. Sizes in a dump may be those of one run only, so
    /// they are not taken.
    Operand refined(const Type& declared) const;
    /// The same constant, or the same values of the graph.
    bool operator==(const Operand& other) const;

private:
    static Operand ofItems(std::vector<Operand> items, Type::Kind kind);

    Datum constant_;
    ValueId value_;
    Type type_;
    std::shared_ptr<const std::vector<Operand>> items_;
    std::optional<std::size_t> object_;
    bool isNumber_ = false;
};

/// A dictionary's keys are constant. Unless all of it is, it is a tuple of a mark and then of (key, value) pairs.
using Entries = std::vector<std::pair<Datum, Operand>>;
bool isDictionary(const Operand& operand);
Entries entriesOf(const Operand& dictionary);
Operand dictionaryOf(const Entries& entries);

/// The items of a tuple or list as `name.0`, `name.1`, and those of a dictionary as `name.key`. None for anything else.
std::vector<std::pair<std::string, Operand>> namedItems(const Operand& operand, const std::string& name);

// Shorthands for constants.
Operand integer(std::int64_t number);
Operand real(double number);
Operand integers(const std::vector<std::int64_t>& numbers);

} // namespace graphloupe::lower
