#include "core/dialects/aten/exported_types.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/dialects/aten/schemas/torch_schemas.h"
#include "core/edit/declared_types.h"
#include "core/formats/python_expression.h"
#include "core/formats/torch_export/notes.h"
#include "core/formats/torch_export/text/annotations.h"
#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/blocking_run.h"
#include "core/run/input_sizes.h"

#include <set>

namespace graphloupe::aten {
namespace {

/// An open type is spelt with this and then as it was, which is most often how it still is.
constexpr std::string_view formerMark = "formerly ";

Type formerType(const Type& type) {
    return type.spelling.starts_with(formerMark) ? fx::typeOfAnnotation(type.spelling.substr(formerMark.size())) : type;
}

bool isSizeType(const Type& type) {
    return type.kind == Type::Kind::Int || type.kind == Type::Kind::Float || type.kind == Type::Kind::Bool;
}

bool isOpenType(const Type& type) {
    return isSizeType(type) ? formulaOf(type).empty() : !type.isKnown() || (type.isTensor() && !type.shape);
}

bool givesTruthValues(std::string_view name) {
    static const std::set<std::string_view> comparisons{"eq", "ne", "lt", "le", "gt", "ge", "signbit"};
    return comparisons.contains(name) || name.starts_with("is") || name.starts_with("logical_");
}

class TypeReopener {
public:
    TypeReopener(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt)
        : before_(before), after_(after), exempt_(exempt) {}

    void follow(GraphId graph) {
        for (const NodeId id : executionOrder(after_, graph).sorted) {
            bool isChanged = !isCalledAlike(id);
            for (const GraphId body : subgraphs(after_, id)) {
                if (isChanged) {
                    std::ranges::for_each(std::vector(after_[body].inputs), [&](ValueId input) { reopen(input); });
                }
                follow(body);
                isChanged =
                    isChanged || !before_.contains(body) || !areAlike(after_[body].outputs, before_[body].outputs);
            }
            if (isChanged && !takePointwiseType(id)) {
                std::ranges::for_each(std::vector(after_[id].outputs), [&](ValueId result) { reopen(result); });
            }
        }
    }

private:
    /// Whether an operator gives the same types for both.
    bool isAlike(ValueId now, ValueId then) const {
        if (!now || !then || changed_.contains(now)) {
            return !now && !then;
        }
        const Value& value = after_[now];
        const Value& old = before_[then];
        if (value.type.isTensor() || old.type.isTensor()) {
            return value.type == old.type;
        }
        return value.constant ? value.constant == old.constant
                              : now == then && value.type.spelling == old.type.spelling;
    }

    bool areAlike(const std::vector<ValueId>& now, const std::vector<ValueId>& then) const {
        return std::ranges::equal(now, then, [&](ValueId a, ValueId b) { return isAlike(a, b); });
    }

    bool isCalledAlike(NodeId id) const {
        if (!before_.contains(id) || !edits::haveSameOperator(before_[id], after_[id])) {
            return false;
        }
        const std::vector<ValueId>& now = after_[id].inputs;
        const std::vector<ValueId>& then = before_[id].inputs;
        // A real number such as `eps` sets no size, unless the operator makes a tensor from numbers alone.
        const bool takesTensor = !now.empty() && now[0] && after_[now[0]].type.isTensor();
        return std::ranges::equal(now, then, [&](ValueId a, ValueId b) {
            return isAlike(a, b) || (takesTensor && a && b && after_[a].type.kind == Type::Kind::Float &&
                                     before_[b].type.kind == Type::Kind::Float);
        });
    }

    bool takePointwiseType(NodeId id) {
        const Node& node = after_[id];
        if (node.inputs.empty() || !node.inputs[0] || node.outputs.size() != 1 || !node.outputs[0] ||
            !isPointwiseTorchOperator(after_, id) || givesTruthValues(bareOperator(node.op)) ||
            !fx::autocastsAround(after_, node).empty()) {
            return false;
        }
        const Type type = after_[node.inputs[0]].type;
        const auto fits = [&](ValueId operand) {
            const Datum* literal = constantOf(after_, operand);
            return operand && (after_[operand].type == type || (literal && (literal->isNumber() || literal->isNone() ||
                                                                            literal->is(Datum::Kind::String))));
        };
        if (!isFloat(type.dtype) || !type.shape || !std::ranges::all_of(node.inputs, fits)) {
            return false;
        }
        if (const ValueId result = node.outputs[0]; !exempt_.contains(result) && after_[result].type != type) {
            after_.edit(result).type = type;
        }
        return true;
    }

    void reopen(ValueId id) {
        if (!id || exempt_.contains(id)) {
            return;
        }
        changed_.insert(id);
        const Type& type = after_[id].type;
        if (const std::string annotation = fx::annotationOf(type); !annotation.empty()) {
            after_.edit(id).type = {.kind = type.kind, .spelling = std::string(formerMark) + annotation};
        }
    }

    const Model& before_;
    Model& after_;
    const std::unordered_set<ValueId>& exempt_;
    std::unordered_set<ValueId> changed_;
};

/// What one run has seen.
struct Measurement {
    SymbolSizes symbols;
    std::unordered_map<ValueId, Type> types;
    std::unordered_map<ValueId, Datum> numbers;
};

Measurement measure(const Model& model, const SymbolSizes& symbols, const std::vector<ValueId>& open,
                    Progress& progress) {
    BlockingRun run(std::make_shared<const Model>(model), {.dims = symbols}, progress);
    if (const RunState& state = run.resume(); state.status != RunStatus::Finished) {
        fail("an exported program declares every shape, and the run that finds the edited ones failed: {}",
             stopText(model, state));
    }
    const std::vector<std::pair<ValueId, Type>> types = run.types();
    Measurement measurement{symbols, {types.begin(), types.end()}};
    for (const ValueId id : open) {
        if (measurement.types.contains(id) && isSizeType(measurement.types[id])) {
            measurement.numbers[id] = run.fetch(id);
        }
    }
    return measurement;
}

/// With a further run for each side of the branches, where the first has left open values out.
Measurement measureAllBranches(const Model& model, const SymbolSizes& symbols, const std::vector<ValueId>& open,
                               Progress& progress) {
    Measurement all = measure(model, symbols, open, progress);
    for (const bool side : {true, false}) {
        Model forced = model;
        for (const ValueId id : open) {
            for (NodeId owner = all.types.contains(id) ? NodeId() : model[model[id].graph].owner; owner;
                 owner = model[model[owner].graph].owner) {
                if (model[owner].op == "higher_order.cond") {
                    forced.setInput(owner, 0, forced.addConstant(model[owner].graph, "", Datum::ofBool(side)));
                }
            }
        }
        try {
            Measurement more =
                forced.valueLimit() == model.valueLimit() ? Measurement() : measure(forced, symbols, open, progress);
            all.types.merge(more.types);
            all.numbers.merge(more.numbers);
        } catch (const Error&) {
            // The branch is not meant for these inputs.
            continue;
        }
    }
    return all;
}

class TypeFitter {
public:
    TypeFitter(const Model& model, std::array<Measurement, 2> runs) : model_(model), runs_(std::move(runs)) {
        for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
            std::ranges::move(formulasIn(formerType(model[id].type)), std::inserter(formulas_, formulas_.end()));
        }
    }

    /// Open where the runs do not tell.
    Type typeOf(ValueId id) const {
        const Type former = formerType(model_[id].type);
        // In a branch that a run did not take.
        if (!runs_[0].types.contains(id) || !runs_[1].types.contains(id)) {
            return former.isKnown() ? former : model_[id].type;
        }
        const std::array seen{runs_[0].types.at(id), runs_[1].types.at(id)};
        if (seen[0].kind == Type::Kind::Int) {
            const std::string formula = formulaFor({runs_[0].numbers.at(id).asInt(), runs_[1].numbers.at(id).asInt()},
                                                   std::string(formulaOf(former)));
            return formula.empty() ? seen[0] : symbolicNumber(Type::Kind::Int, formula);
        }
        if (isSizeType(seen[0])) {
            return former.kind == seen[0].kind && !formulaOf(former).empty()
                       ? former
                       : symbolicNumber(seen[0].kind, pythonRepr(runs_[0].numbers.at(id)));
        }
        return seen[0].isTensor() && seen[1].isTensor() ? tensorTypeOf(seen, former) : seen[0];
    }

private:
    Type tensorTypeOf(const std::array<Type, 2>& seen, const Type& former) const {
        const Sizes first = seen[0].fixedSizes().value();
        const Sizes second = seen[1].fixedSizes().value();
        const bool keepsRank = former.shape && former.shape->size() == first.size();
        Shape shape;
        for (std::size_t axis = 0; axis < first.size(); ++axis) {
            const std::string formula = formulaFor({first[axis], axis < second.size() ? second[axis] : -1},
                                                   keepsRank ? (*former.shape)[axis].symbol : "");
            shape.push_back(parseInt(formula) ? Dim{first[axis]} : Dim{.symbol = formula});
        }
        return Type::tensor(seen[0].dtype, std::move(shape));
    }

    bool gives(const std::string& formula, std::array<std::int64_t, 2> sizes) const {
        return evaluateSize(formula, runs_[0].symbols) == sizes[0] &&
               evaluateSize(formula, runs_[1].symbols) == sizes[1];
    }

    /// Empty where none fits.
    std::string formulaFor(std::array<std::int64_t, 2> sizes, const std::string& former) const {
        // One that the inputs' sizes do not settle depends on their data.
        if (!former.empty() && (gives(former, sizes) || !evaluateSize(former, runs_[0].symbols))) {
            return former;
        }
        if (sizes[0] == sizes[1]) {
            return std::to_string(sizes[0]);
        }
        std::vector<std::string> candidates(formulas_.begin(), formulas_.end());
        for (const std::string& known : formulas_) {
            if (const std::int64_t size = evaluateSize(known, runs_[0].symbols).value_or(0); size > 0) {
                candidates.push_back(pythonText(parsePythonExpression(fmt::format("{}*({})", sizes[0] / size, known))));
                candidates.push_back(
                    fmt::format("{} {} {}", known, sizes[0] < size ? '-' : '+', std::abs(sizes[0] - size)));
            }
        }
        const auto found =
            std::ranges::find_if(candidates, [&](const std::string& formula) { return gives(formula, sizes); });
        return found == candidates.end() ? "" : *found;
    }

    const Model& model_;
    std::array<Measurement, 2> runs_;
    std::set<std::string> formulas_;
};

} // namespace

void reopenTypes(const Model& before, Model& after, const std::unordered_set<ValueId>& exempt) {
    TypeReopener reopener(before, after, exempt);
    for (const GraphId graph : after.topLevelGraphs()) {
        reopener.follow(graph);
    }
}

void measureOpenTypes(Model& model, Progress& progress) {
    std::vector<ValueId> open;
    for (const GraphId graph : graphTree(model, model.entry)) {
        for (const ValueId id : definedValues(model, graph)) {
            const Value& value = model[id];
            const bool isDerived = value.producer ? !fx::isInlineArgument(model[value.producer])
                                                  : value.role == Value::Role::Input && graph != model.entry;
            if (isDerived && isOpenType(value.type)) {
                open.push_back(id);
            }
        }
    }
    if (open.empty()) {
        return;
    }
    const SymbolSizes usual = symbolSizes(model, {});
    SymbolSizes other = usual;
    for (const auto& [symbol, size] : usual) {
        other = withOtherSize(model, std::move(other), symbol);
    }
    const Measurement first = measureAllBranches(model, usual, open, progress);
    const TypeFitter fitter(model, {first, other == usual ? first : measureAllBranches(model, other, open, progress)});
    for (const ValueId id : open) {
        model.edit(id).type = fitter.typeOf(id);
    }
}

} // namespace graphloupe::aten
