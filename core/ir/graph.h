#pragma once

#include "core/ir/datum.h"
#include "core/ir/diagnostic.h"

#include <optional>
#include <string>
#include <vector>

namespace graphloupe {

/// Keys may repeat, and their order is kept.
using Metadata = std::vector<std::pair<std::string, std::string>>;

/// An input slot of a node, or, where `node` is none, an output slot of a graph.
struct Use {
    NodeId node;
    GraphId graph;
    std::uint32_t slot = 0;

    bool operator==(const Use&) const = default;
};

struct Value {
    enum class Role : std::uint8_t {
        Input,     ///< A parameter of its graph. `constant`, if present, is its default.
        Constant,  ///< A weight, or a literal that the format writes in place of an operand.
        Result,    ///< An output of `producer`.
        Undefined, ///< Used, but defined nowhere: the model is broken or cut off.
    };

    /// As in the file, without `%`. It may be empty or repeated.
    std::string name;
    /// As declared. What analysis infers is kept apart, so that it never reaches a save.
    Type type;
    std::optional<Datum> constant;
    SourceSpan span;
    std::string residue;

    // Kept by Model.
    Role role = Role::Undefined;
    bool removed = false;
    GraphId graph;
    NodeId producer;
    /// Also from nested graphs.
    std::vector<Use> uses;
};

struct Attribute {
    std::string name;
    /// Nested graphs (branches, bodies, blocks, regions) are attributes too.
    Datum value;
    /// In a function body: the function's attribute whose value this one takes.
    std::string reference;
    std::string residue;
};

struct Node {
    /// As in the file: `Conv`, `aten::norm`, `torch.aten.add.Tensor`, `Conv2D`.
    std::string op;
    /// ONNX's operator domain; empty in other dialects.
    std::string domain;
    std::string name;
    /// Its place in the source network, with `/` between levels, where the file says so apart from the name.
    std::string scope;
    std::vector<Attribute> attributes;
    /// The function that it calls, where that is known without running.
    GraphId callee;
    SourceSpan span;
    /// The line of the user's program that it came from.
    std::string origin;
    Metadata metadata;
    std::string residue;

    // Kept by Model. An omitted optional input or output is an id that names nothing.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    GraphId graph;
    bool removed = false;

    const Attribute* findAttribute(std::string_view attributeName) const;
    /// Null where it is absent.
    const Datum* attribute(std::string_view attributeName) const;
    void setAttribute(std::string_view attributeName, Datum value);
};

struct Opset {
    std::string domain;
    std::int64_t version = 0;

    bool operator==(const Opset&) const = default;
};

struct Graph {
    std::string name;
    /// The node that holds it as an attribute. None for a top-level graph or function.
    NodeId owner;
    /// The graph whose values it may read: its owner's, or the one around a closure.
    GraphId parent;
    /// Of an ONNX function. Empty `opsets` mean the model's.
    std::string domain;
    std::vector<Opset> opsets;
    /// A function's parameters with their defaults, or a dump's flags.
    std::vector<Attribute> attributes;
    SourceSpan span;
    Metadata metadata;
    std::string residue;

    // Kept by Model, except that the first three may be reordered freely.
    /// In the order of the file, which need not be one that runs.
    std::vector<NodeId> nodes;
    std::vector<ValueId> inputs;
    /// Every value with a `constant`, inputs with a default included.
    std::vector<ValueId> constants;
    std::vector<ValueId> outputs;
    bool removed = false;
};

} // namespace graphloupe
