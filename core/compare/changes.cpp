#include "core/compare/changes.h"

#include "core/analysis/schema.h"
#include "core/analysis/shapes.h"
#include "core/analysis/signature.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compare/error_measures.h"
#include "core/ir/dialect.h"
#include "core/ir/lookup.h"

#include <fmt/ranges.h>

#include <future>
#include <set>

namespace graphloupe {
namespace {

using Notes = std::vector<std::string>;

/// Whether both can be true of one value. Symbols are names, and so no difference.
bool mayAgree(const Type& a, const Type& b) {
    if (!a.isKnown() || !b.isKnown()) {
        return true;
    }
    const auto dimsAgree = [](const Dim& x, const Dim& y) { return !x.isFixed() || !y.isFixed() || x.size == y.size; };
    return a.kind == b.kind && (a.dtype == b.dtype || a.dtype == DType::Unknown || b.dtype == DType::Unknown) &&
           (!a.shape || !b.shape || std::ranges::equal(*a.shape, *b.shape, dimsAgree)) &&
           (a.items.empty() || b.items.empty() || std::ranges::equal(a.items, b.items, mayAgree));
}

bool declaresTheSame(const Type& a, const Type& b) {
    return mayAgree(a, b) &&
           (!a.shape || !b.shape || std::ranges::equal(*a.shape, *b.shape, {}, &Dim::isFixed, &Dim::isFixed));
}

bool holdsGraphs(const Datum& datum) {
    return datum.is(Datum::Kind::Graph) || (datum.hasItems() && std::ranges::any_of(datum.items(), holdsGraphs));
}

/// Empty where they are the same.
std::string describeDifference(const Datum& a, const Datum& b, Progress& progress) {
    try {
        if (a == b || (holdsGraphs(a) && holdsGraphs(b))) {
            return {};
        }
        const auto textOf = [](const Datum& datum) {
            return datumText(datum, 60) +
                   (datum.isTensor() && datum.tensor().isMissing() ? " without its numbers" : "");
        };
        std::string texts = fmt::format("{} → {}", textOf(a), textOf(b));
        if (!a.isTensor() || !b.isTensor() || a.tensor().isMissing() || b.tensor().isMissing()) {
            return texts;
        }
        const ErrorMeasures error = measureError(a, b, {}, progress);
        const std::string types =
            a.type() == b.type() ? "" : fmt::format("{} → {}", typeText(a.type()), typeText(b.type()));
        if (!error.comparable || error.isExact()) {
            return types.empty() ? "equal numbers with different bits" : types;
        }
        return fmt::format("{}{}differs by up to {:.3g} ({:.3g} of its largest element)",
                           a.tensor().elementCount() == 1 && types.empty() ? texts + ", " : types,
                           types.empty() ? "" : ", ", error.maxAbsolute, error.maxRelative);
    } catch (const Error& error) {
        return fmt::format("cannot be compared: {}", error.what());
    }
}

const Datum* heldBy(const Model& model, ValueId value) {
    return value && model[value].constant ? &*model[value].constant : constantOf(model, value);
}

/// A constant node is part of its users, and is only reported by itself where it has none.
bool isUsedConstant(const Model& model, NodeId node) {
    const std::vector<ValueId>& outputs = model[node].outputs;
    return outputs.size() == 1 && constantOf(model, outputs[0]) && !model[outputs[0]].uses.empty();
}

std::multimap<ValueId, std::size_t> placesIn(const std::vector<ValueId>& values) {
    std::multimap<ValueId, std::size_t> places;
    for (std::size_t place = 0; place < values.size(); ++place) {
        places.emplace(values[place], place);
    }
    return places;
}

using AttributeValues = std::map<std::string_view, Datum>;

bool takesFunctionDefaults(const Model& model, NodeId node) {
    return model[node].callee && conventionsOf(model).takesAttributes;
}

/// The node's own, and the defaults of the function that it calls.
AttributeValues attributeValues(const Model& model, NodeId node) {
    AttributeValues values;
    for (const Attribute& attribute : model[node].attributes) {
        values.emplace(attribute.name,
                       attribute.reference.empty() ? attribute.value : Datum::ofSymbol("@" + attribute.reference));
    }
    if (takesFunctionDefaults(model, node)) {
        for (const Attribute& attribute : model[model[node].callee].attributes) {
            values.emplace(attribute.name, attribute.value);
        }
    }
    return values;
}

class ChangeFinder {
public:
    ChangeFinder(const Model& a, const Model& b, const Matching& matching, Progress& progress)
        : a_(a), b_(b), matching_(matching), progress_(progress) {
        auto ofA = std::async(std::launch::async, [&] { return inferShapes(a, progress); });
        shapesOfB_ = inferShapes(b, progress);
        shapesOfA_ = ofA.get();
    }

    std::vector<Change> find() && {
        compareOpsets();
        compareEnds("input", requiredInputs(a_), requiredInputs(b_));
        std::multimap<NodeId, NodeId> removedAfter;
        for (const GraphId graph : a_.graphs()) {
            NodeId previous;
            for (const NodeId node : a_[graph].nodes) {
                if (const NodeId partner = matching_.nodes.inB(node)) {
                    previous = partner;
                } else if (!isUsedConstant(a_, node)) {
                    removedAfter.emplace(previous, node);
                }
            }
        }
        const auto addRemoved = [&](NodeId after) {
            for (auto [next, end] = removedAfter.equal_range(after); next != end; ++next) {
                addNodeChange(Change::Kind::Removed, next->second, {}, "removed");
            }
        };
        addRemoved({});
        for (const GraphId graph : b_.graphs()) {
            for (const NodeId node : b_[graph].nodes) {
                progress_.report(node.index, b_.nodeLimit());
                compareNode(matching_.nodes.inA(node), node);
                addRemoved(node);
            }
        }
        compareEnds("output", a_[a_.entry].outputs, b_[b_.entry].outputs);
        return std::move(changes_);
    }

private:
    void addNodeChange(Change::Kind kind, NodeId a, NodeId b, const std::string& what) {
        changes_.push_back({.kind = kind,
                            .nodeOfA = a,
                            .nodeOfB = b,
                            .label = b ? nodeLabel(b_, b) : nodeLabel(a_, a),
                            .op = b ? b_[b].op : a_[a].op,
                            .what = printable(what)});
    }

    static std::string operandText(const Model& model, ValueId value) {
        const Datum* held = heldBy(model, value);
        return !value ? "nothing" : held && model[value].name.empty() ? datumText(*held, 40) : model[value].name;
    }

    /// Empty where the slots read the same.
    std::string compareOperands(std::string_view slot, ValueId a, ValueId b) {
        const Datum* heldByA = heldBy(a_, a);
        const Datum* heldByB = heldBy(b_, b);
        if (heldByA && heldByB) {
            const auto [cached, isNew] = constants_.try_emplace({a, b});
            if (isNew) {
                cached->second = describeDifference(*heldByA, *heldByB, progress_);
            }
            const bool isWeight = heldByB->isTensor() && !b_[b].name.empty();
            return cached->second.empty() ? ""
                   : isWeight             ? fmt::format("weight {}: {}", b_[b].name, cached->second)
                                          : fmt::format("constant in {}: {}", slot, cached->second);
        }
        const auto isUndefined = [](const Model& model, ValueId value) {
            return !value || model[value].role == Value::Role::Undefined;
        };
        const bool same = isUndefined(a_, a) || isUndefined(b_, b)
                              ? isUndefined(a_, a) && isUndefined(b_, b) && bool(a) == bool(b)
                              : matching_.values.inB(a) == b;
        return same ? "" : fmt::format("wiring of {}: {} → {}", slot, operandText(a_, a), operandText(b_, b));
    }

    void compareSlots(std::string_view kind, const std::vector<ValueId>& ofA, const std::vector<ValueId>& ofB,
                      Notes& notes) {
        for (std::size_t slot = 0; slot < std::max(ofA.size(), ofB.size()); ++slot) {
            const ValueId a = slot < ofA.size() ? ofA[slot] : ValueId();
            const ValueId b = slot < ofB.size() ? ofB[slot] : ValueId();
            if (!a || !b || matching_.values.inB(a) != b || heldBy(b_, b)) {
                notes.push_back(compareOperands(fmt::format("{} {}", kind, slot), a, b));
            }
        }
    }

    /// For operators of which one takes as attributes what the other takes as operands, so that no slot need agree.
    void compareWeightsByName(NodeId a, NodeId b, Notes& notes) {
        std::map<std::string_view, ValueId> weightsOfA;
        for (const ValueId input : a_[a].inputs) {
            if (heldBy(a_, input) && !a_[input].name.empty()) {
                weightsOfA.emplace(a_[input].name, input);
            }
        }
        for (const ValueId input : b_[b].inputs) {
            if (heldBy(b_, input) && weightsOfA.contains(b_[input].name)) {
                notes.push_back(compareOperands(b_[input].name, weightsOfA.at(b_[input].name), input));
            }
        }
    }

    static Datum attributeOrDefault(const Model& model, NodeId node, const AttributeValues& given,
                                    const std::string& name) {
        if (const auto found = given.find(name); found != given.end()) {
            return found->second;
        }
        const OperatorSchema* schema = takesFunctionDefaults(model, node) ? nullptr : schemaOf(model, node);
        return schema && schema->attribute(name) ? schema->attribute(name)->defaultValue : Datum();
    }

    void compareAttributes(NodeId a, NodeId b, Notes& notes) {
        const std::array given{attributeValues(a_, a), attributeValues(b_, b)};
        std::set<std::string> names;
        for (const AttributeValues& attributes : given) {
            for (const auto& attribute : attributes) {
                names.emplace(attribute.first);
            }
        }
        for (const std::string& name : names) {
            const Datum ofA = attributeOrDefault(a_, a, given[0], name);
            const Datum ofB = attributeOrDefault(b_, b, given[1], name);
            if (const std::string difference = describeDifference(ofA, ofB, progress_); !difference.empty()) {
                notes.push_back(fmt::format("attribute {}: {}", name, difference));
            } else if (ofA.is(Datum::Kind::Graph) && a_[ofA.graph()].owner) {
                compareSlots(name + " output", a_[ofA.graph()].outputs, b_[ofB.graph()].outputs, notes);
            }
        }
    }

    /// Only where the difference begins: everything downstream would repeat it.
    void compareShapes(NodeId a, NodeId b, Notes& notes) const {
        const auto agrees = [&](ValueId value) {
            return mayAgree(shapesOfA_.typeOf(value), shapesOfB_.typeOf(matching_.values.inB(value)));
        };
        if (std::ranges::all_of(a_[a].inputs, agrees)) {
            for (const ValueId output : a_[a].outputs) {
                if (!agrees(output)) {
                    notes.push_back(fmt::format("shape: {} → {}", typeText(shapesOfA_.typeOf(output)),
                                                typeText(shapesOfB_.typeOf(matching_.values.inB(output)))));
                }
            }
        }
        if (a_[a].outputs.size() != b_[b].outputs.size()) {
            notes.push_back(fmt::format("outputs: {} → {}", a_[a].outputs.size(), b_[b].outputs.size()));
        }
    }

    void compareNode(NodeId a, NodeId b) {
        if (isUsedConstant(b_, b)) {
            return;
        }
        if (!a) {
            return addNodeChange(Change::Kind::Added, {}, b, "added");
        }
        Notes notes;
        const bool sameCallee = a_[a].callee && b_[b].callee && matching_.graphs.inB(a_[a].callee) == b_[b].callee;
        if (!sameCallee && (a_[a].op != b_[b].op || a_[a].domain != b_[b].domain)) {
            notes.push_back(fmt::format("operator: {} → {}", a_[a].op, b_[b].op));
        }
        if (notes.empty() || conventionsOf(a_).takesAttributes == conventionsOf(b_).takesAttributes) {
            compareAttributes(a, b, notes);
            compareSlots("input", a_[a].inputs, b_[b].inputs, notes);
        } else {
            compareWeightsByName(a, b, notes);
        }
        if (sameCallee) {
            compareSlots("the callee's output", a_[a_[a].callee].outputs, b_[b_[b].callee].outputs, notes);
        }
        compareShapes(a, b, notes);
        std::erase(notes, "");
        if (!notes.empty()) {
            addNodeChange(Change::Kind::Changed, a, b, fmt::to_string(fmt::join(notes, "; ")));
        }
    }

    /// Once for the model: an operator may mean something else in another opset, but a note on each would bury the
    /// rest.
    void compareOpsets() {
        for (const Opset& opset : haveSameDialect(a_, b_) ? a_.opsets : std::vector<Opset>()) {
            if (const std::int64_t other = opsetVersion(b_, b_.entry, opset.domain); other && other != opset.version) {
                changes_.push_back({.kind = Change::Kind::Changed,
                                    .label = domainLabel(a_, opset.domain),
                                    .op = "opset",
                                    .what = fmt::format("version: {} → {}", opset.version, other)});
            }
        }
    }

    void compareEnds(const std::string& op, std::vector<ValueId> ofA, std::vector<ValueId> ofB) {
        const auto add = [&](Change::Kind kind, ValueId a, ValueId b, const std::string& what) {
            changes_.push_back({kind, {}, {}, a, b, b ? b_[b].name : a_[a].name, op, printable(what)});
        };
        std::multimap<ValueId, std::size_t> placesInA = placesIn(ofA);
        std::multimap<ValueId, std::size_t> placesInB = placesIn(ofB);
        for (const auto& [a, b] : pairByNameOrPosition(a_, ofA, b_, ofB)) {
            const std::size_t from = placesInA.extract(placesInA.lower_bound(a)).mapped();
            const std::size_t to = placesInB.extract(placesInB.lower_bound(b)).mapped();
            ofA[from] = ofB[to] = {};
            const std::string wiring = compareOperands("the " + op, a, b);
            if (op == "input" && !declaresTheSame(a_[a].type, b_[b].type)) {
                add(Change::Kind::Changed, a, b,
                    fmt::format("shape: {} → {}", typeText(a_[a].type), typeText(b_[b].type)));
            } else if (!wiring.empty()) {
                add(Change::Kind::Changed, a, b, wiring);
            } else if (from != to && ofA.size() == ofB.size()) {
                add(Change::Kind::Changed, a, b, fmt::format("position: {} → {}", from, to));
            }
        }
        std::erase(ofA, ValueId());
        std::erase(ofB, ValueId());
        for (const ValueId value : ofA) {
            add(Change::Kind::Removed, value, {}, "removed");
        }
        for (const ValueId value : ofB) {
            add(Change::Kind::Added, {}, value, "added");
        }
    }

    const Model& a_;
    const Model& b_;
    const Matching& matching_;
    Progress& progress_;
    InferredShapes shapesOfA_;
    InferredShapes shapesOfB_;
    /// A weight that many nodes share is read once.
    std::map<std::pair<ValueId, ValueId>, std::string> constants_;
    std::vector<Change> changes_;
};

} // namespace

std::vector<Change> findChanges(const Model& a, const Model& b, const Matching& matching, Progress& progress) {
    return ChangeFinder(a, b, matching, progress).find();
}

} // namespace graphloupe
