#pragma once

#include "core/dialects/aten/rules/walk.h"

namespace graphloupe::aten {

/// What is known of a value, on one path or on all that lead to a place.
struct Outline {
    enum class Kind : std::uint8_t {
        Undefined,
        Unknown, ///< No ONNX value can stand for it.
        Plain,   ///< None, a string, or another constant that is no number.
        Number,
        Object,   ///< A tensor, a list or a dictionary. Its one part is its content.
        Elements, ///< Of a tensor, or of a list of unknown length.
        List,
        Tuple, ///< Or the entries of a dictionary.
    };

    Kind kind = Kind::Undefined;
    /// What it is on every path. Otherwise its numbers and elements pass through the ONNX node.
    std::optional<lower::Operand> same;
    std::vector<Outline> parts;
    /// Of the ONNX value for a number or for elements. Unknown for an empty list.
    Type type;
    /// For an object or its elements: whether that is a container.
    bool isContainer = false;
    Storage::Ids origins;
    Storage::Layout layout;
    /// Of a dictionary, with its mark.
    std::vector<Datum> keys;
    std::string doubt;

    bool operator==(const Outline&) const = default;
};

/// All that comes to a junction: the values that a block gives, and the contents of older entries that it changes.
struct Arrival {
    std::vector<Outline> values;
    std::map<Storage::Id, Outline> changed;

    bool operator==(const Arrival&) const = default;
};

/// A place where paths meet: the end of a branch, or the start of a loop's body.
class Junction {
public:
    /// Entries that are made from now on belong to the node's blocks.
    Junction(Walk& walk, NodeId node);

    /// The older entries among these, without those that only remember what they derive from others.
    Storage::Ids olderAmong(const Storage::States& changes) const;
    /// By the storage as it is now.
    Arrival describe(const lower::Operands& values, const Storage::Ids& changed) const;
    /// What holds on both paths. They must have described the same entries.
    Arrival merge(const Arrival& first, const Arrival& second) const;
    /// The content of a list, with a length that only the run knows. `declared` is the list's type.
    Outline withOpenLength(const Outline& content, const Type& declared) const;

    /// The ONNX values that pass on the present path, each of the type that `merged` has for it.
    std::vector<std::pair<lower::Operand, Type>> send(const Arrival& merged, const lower::Operands& values) const;
    /// The values after the junction, from the ONNX values that have passed. Restores the changed entries too.
    lower::Operands receive(const Arrival& merged, const lower::Operands& passed) const;
    /// The same after a branch, where a tensor that is an older one on some side stays that one there.
    lower::Operands receive(const Arrival& merged, const lower::Operands& passed, const lower::Operand& condition,
                            const std::array<Arrival, 2>& sides) const;

    /// Gives the node's results their declared dtypes and ranks where they lack them.
    void declare(Arrival& merged) const;
    /// Calls the ONNX values of the node's results by their names.
    void name(const lower::Operands& results) const;

    bool isOlder(Storage::Id id) const { return id < firstInner_; }

private:
    Outline outlineOf(const lower::Operand& held, int depth) const;
    Outline contentOutline(Storage::Id entry, int depth) const;
    Outline mergeOutlines(const Outline& first, const Outline& second) const;
    Outline mergeElements(const Outline& first, const Outline& second) const;
    Outline asElements(const Outline& content) const;
    Outline dependingOnRun(std::string_view what) const;

    Walk& walk_;
    NodeId node_;
    Storage::Id firstInner_;
};

} // namespace graphloupe::aten
