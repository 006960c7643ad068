#pragma once

#include "core/analysis/shapes.h"
#include "core/dialects/onnx/node_view.h"
#include "core/edit/fresh_names.h"

#include <set>

namespace graphloupe::passes::opset {

using Values = std::vector<ValueId>;
using Attributes = std::vector<Attribute>;

/// The opset in which steps write the nodes that they add, unless they name another.
inline constexpr std::int64_t commonOpset = 13;

/// What lasts from node to node.
struct Conversion {
    Model& model;
    std::int64_t target;
    /// Of the values that the model had before.
    InferredShapes shapes;
    edits::FreshNames names{model};
    /// Of the values that were added, and of those that were asked for.
    std::unordered_map<ValueId, inference::Facts> facts;
    DimSymbols symbols;
    /// For the user.
    std::set<std::string> notes;
    /// Constants that may have lost their last user.
    Values released;
};

/// One node on its way to the target opset. A step changes it in place, or adds nodes that replace it. Those are
/// converted in their turn. Whatever cannot be known or done is an Error, whose message is a clause about "it".
class Site {
public:
    struct Added {
        NodeId node;
        std::int64_t opset;
    };

    Site(Conversion& conversion, NodeId id, std::int64_t opset);

    /// The opset that the node is now written in.
    std::int64_t version;

    const Node& node() const { return model_[id_]; }
    std::int64_t target() const { return conversion_.target; }
    bool isReplaced() const { return isReplaced_; }
    const std::vector<Added>& added() const { return added_; }
    /// Those that the node had at first.
    const Values& results() const { return results_; }
    void note(std::string sentence) { conversion_.notes.insert(std::move(sentence)); }

    /// None where it is omitted.
    ValueId input(std::size_t slot) const;
    ValueId output(std::size_t slot) const;
    void setInput(std::size_t slot, ValueId value);
    void keepInputs(std::size_t count);
    /// Refuses where a later one is in use.
    void keepOutputs(std::size_t count);
    void setOperator(std::string op) { model_.edit(id_).op = std::move(op); }

    bool has(std::string_view name) const { return node().findAttribute(name) != nullptr; }
    /// None where it is absent. Refuses one that a function's caller gives.
    Datum attribute(std::string_view name) const;
    std::int64_t integer(std::string_view name, std::int64_t absent) const;
    double real(std::string_view name, double absent) const;
    std::string text(std::string_view name, std::string absent) const;
    void set(std::string_view name, Datum value);
    void drop(std::string_view name);
    /// Reads and drops it.
    Datum take(std::string_view name);

    const Type& typeOf(ValueId value) const { return factsOf(value).type; }
    /// Nothing where it may differ from run to run.
    std::optional<Tensor> known(ValueId value) const;
    std::optional<std::int64_t> knownSize(ValueId value, std::int64_t axis) const;
    /// Works out the elements of its small results, where they follow from constants and shapes.
    void followElements();
    // These refuse where it is not known.
    DType dtype(ValueId value) const;
    std::int64_t rank(ValueId value) const;
    Tensor constantInput(std::size_t slot) const;

    ValueId constant(const Tensor& tensor);
    ValueId ints(const Sizes& numbers);
    ValueId scalar(DType dtype, double number);
    ValueId add(std::string op, Values inputs, Attributes attributes = {}, std::int64_t opset = commonOpset);
    Values addWithResults(Node node, std::size_t count, std::int64_t opset);
    ValueId cast(ValueId value, DType dtype);
    /// As a tensor of one element.
    ValueId size(ValueId value, std::int64_t axis);
    /// With `count` more axes of size 1 at its end.
    ValueId withTrailingAxes(ValueId value, std::int64_t count);
    /// The node's results become these, one for each slot, under their old names. It comes last in a step.
    void replaceBy(Values results);
    /// The same for a node whose one result is known.
    void replaceByConstant(const Tensor& tensor);
    /// Functions have none.
    bool mayAddInitializers() const;

private:
    const inference::Facts& factsOf(ValueId value) const;
    std::string describe(ValueId value) const;
    ValueId newValue(std::string_view suffix);
    void defineInitializer(ValueId value, const Tensor& tensor);
    std::vector<inference::Facts> inferResults(NodeId id, std::int64_t opset) const;

    Conversion& conversion_;
    Model& model_;
    NodeId id_;
    Values results_;
    /// What the names of new values start with.
    std::string stem_;
    std::vector<Added> added_;
    bool isReplaced_ = false;
};

inline Attribute intAttribute(std::string name, std::int64_t number) {
    return {std::move(name), Datum::ofInt(number)};
}

inline Attribute intsAttribute(std::string name, const Sizes& numbers) {
    return {std::move(name), Datum::ofInts(numbers)};
}

/// From `first` up to but without `end`.
Sizes countFrom(std::int64_t first, std::int64_t end);

} // namespace graphloupe::passes::opset
