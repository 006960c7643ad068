#include "core/base/text.h"
#include "core/dialects/aten/rules/junction.h"
#include "core/dialects/aten/rules/rule_support.h"
#include "core/ir/elements.h"
#include "core/ir/traversal.h"
#include "core/lower/graph_writer.h"

#include <algorithm>
#include <utility>

namespace graphloupe::aten {
namespace {

constexpr std::int64_t mostUnrolledIterations = 1024;

/// At any depth.
std::vector<NodeId> nodesInside(const Model& model, GraphId body) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : graphTree(model, body)) {
        std::ranges::copy(model[graph].nodes, std::back_inserter(nodes));
    }
    return nodes;
}

Operands joined(Operands first, const Operands& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// A loop that walks or builds lists, or computes only numbers, is done at export time as far as constants decide it.
bool prefersUnrolling(Walk& walk, GraphId body, const Operands& carried) {
    bool changesTensors = std::ranges::any_of(
        carried, [&](const Operand& held) { return walk.storage.holds(held, Storage::Kind::Tensor); });
    for (const NodeId node : nodesInside(walk.model, body)) {
        const Operator& op = walk.operatorAt(node);
        if (isAmong(op.name, "__getitem__ append _set_item insert pop")) {
            return true;
        }
        const std::vector<ValueId>& inputs = walk.model[node].inputs;
        changesTensors = changesTensors || (op.target && !inputs.empty() && walk.declaredType(inputs[0]).isTensor());
    }
    return !changesTensors;
}

void forEachPart(Outline& outline, const std::function<void(Outline&)>& visit) {
    visit(outline);
    for (Outline& part : outline.parts) {
        forEachPart(part, visit);
    }
}

void forEachOutline(Arrival& arrival, const std::function<void(Outline&)>& visit) {
    for (Outline& outline : arrival.values) {
        forEachPart(outline, visit);
    }
    for (auto& [id, outline] : arrival.changed) {
        forEachPart(outline, visit);
    }
}

void openSizes(Type& type) {
    type.shape = type.shape ? std::optional(Shape(type.shape->size())) : std::nullopt;
    std::ranges::for_each(type.items, openSizes);
}

/// Takes its numbers and tensors to differ between iterations.
void vary(Outline& outline) {
    if (outline.kind != Outline::Kind::Plain && outline.kind != Outline::Kind::Unknown && !outline.isContainer) {
        outline.same.reset();
        std::ranges::for_each(outline.parts, vary);
    }
}

/// Lowers a loop as ONNX's Loop. The body is lowered once for all iterations, so what it assumes at its start must hold
/// again at its end. It begins by assuming that little changes, and is lowered anew for as long as that proves wrong.
class LoopWriter {
public:
    /// Lowers the body with a counter and the carried values, giving the next condition and carried values.
    using Iteration = std::function<Operands(const Operand&, const Operands&)>;

    LoopWriter(Walk& walk, NodeId node, GraphId body, const Operands& initial, Iteration iterate)
        : walk_(walk), body_(body), initial_(initial), iterate_(std::move(iterate)),
          innerOrigins_(addInnerOrigins(walk.storage)), junction_(walk, node),
          assumed_(junction_.describe(initial, {})) {
        for (std::size_t slot = 0; slot < initial.size(); ++slot) {
            if (isPlainlyReplaced(slot)) {
                vary(assumed_.values[slot]);
            }
        }
        forEachOutline(assumed_, [](Outline& outline) { openSizes(outline.type); });
    }

    /// With `insists`, it throws an Error where a carried value would be left in doubt.
    Operands write(const Operand& trips, const Operand& condition, bool insists) {
        for (bool hasFailed = false;;) {
            const std::uint32_t nodeLimit = walk_.builder.writer().model.nodeLimit();
            try {
                return attempt(trips, condition, insists);
            } catch (const Disproved& disproved) {
                assumed_ = widenedBy(disproved.end);
            } catch (const Error&) {
                // The body may fail for what holds only in the first iteration, as when a list is still empty.
                if (std::exchange(hasFailed, true)) {
                    throw;
                }
                assumeThatAllChanges();
            }
            walk_.startAgain(nodeLimit);
        }
    }

private:
    struct Disproved {
        Arrival end;
    };

    /// These stand for whatever an earlier iteration has made and handed on in several places.
    static std::map<Storage::Kind, Storage::Id> addInnerOrigins(Storage& storage) {
        std::map<Storage::Kind, Storage::Id> origins;
        for (const Storage::Kind kind : {Storage::Kind::Tensor, Storage::Kind::Container, Storage::Kind::Memory}) {
            origins[kind] = storage.size();
            storage.addObject(Storage::Kind::Unknown, {{}, "it is only an origin"});
        }
        return origins;
    }

    bool isPlainlyReplaced(std::size_t slot) const {
        const Model& model = walk_.model;
        const ValueId next = model[body_].outputs[slot + 1];
        const NodeId producer = next ? model[next].producer : NodeId();
        if (!producer || initial_[slot].isNumber()) {
            return next != model[body_].inputs[slot + 1];
        }
        const Operator& op = walk_.operatorAt(producer);
        return !op.target && op.sharing != Operator::Sharing::Same && !isBranch(op) && !isLoop(op) &&
               !inlinedGraph(model[producer]);
    }

    /// What a value in the body is at the start of the loop, if it is defined by then.
    std::optional<Operand> heldAtStart(ValueId value) const {
        const std::vector<ValueId>& parameters = walk_.model[body_].inputs;
        if (const auto place = std::ranges::find(parameters, value) - parameters.begin();
            place > 0 && place < std::ssize(parameters)) {
            return initial_[place - 1];
        }
        return value && !isWithin(walk_.model, walk_.model[value].graph, body_) ? walk_.find(value) : std::nullopt;
    }

    void assumeThatAllChanges() {
        for (std::size_t slot = 0; slot < initial_.size(); ++slot) {
            if (initial_[slot].isNumber() || initial_[slot].hasItems()) {
                vary(assumed_.values[slot]);
            }
        }
        for (const NodeId node : nodesInside(walk_.model, body_)) {
            const Operator& op = walk_.operatorAt(node);
            const std::vector<ValueId>& inputs = walk_.model[node].inputs;
            const std::optional<Operand> list = (op.target || isAmong(op.name, "insert pop")) && !inputs.empty()
                                                    ? heldAtStart(inputs[0])
                                                    : std::nullopt;
            if (list && walk_.storage.holds(*list, Storage::Kind::Container) &&
                !assumed_.changed.contains(*list->object())) {
                const Storage::Id id = *list->object();
                assumed_.changed[id] =
                    junction_.withOpenLength(junction_.describe({}, {id}).changed[id], walk_.declaredType(inputs[0]));
            }
        }
        forEachOutline(assumed_, [](Outline& outline) { openSizes(outline.type); });
    }

    /// The next iteration makes its own objects. Of this one's it matters only which are handed on more than once.
    void forgetInnerOrigins(Arrival& end) const {
        std::map<Storage::Id, int> holders;
        forEachOutline(end, [&](Outline& outline) {
            std::ranges::for_each(outline.origins, [&](Storage::Id origin) { ++holders[origin]; });
        });
        forEachOutline(end, [&](Outline& outline) {
            Storage::Ids kept;
            for (const Storage::Id origin : outline.origins) {
                const auto standIn = innerOrigins_.find(walk_.storage[origin].kind);
                if (junction_.isOlder(origin)) {
                    kept.insert(origin);
                } else if (holders[origin] > 1) {
                    kept.insert((standIn == innerOrigins_.end() ? innerOrigins_.begin() : standIn)->second);
                }
            }
            outline.origins = std::move(kept);
        });
    }

    Arrival widenedBy(const Arrival& end) const {
        Arrival start = assumed_;
        for (const auto& [id, outline] : end.changed) {
            if (!start.changed.contains(id)) {
                start.changed.merge(junction_.describe({}, {id}).changed);
            }
        }
        Arrival widened = junction_.merge(start, end);
        forEachOutline(widened, [](Outline& outline) { openSizes(outline.type); });
        return widened;
    }

    Operands sendInitial() const {
        // The storage must not remember what an attempt has computed.
        const Storage::Region region(walk_.storage);
        Operands initial;
        for (const auto& [value, type] : junction_.send(assumed_, initial_)) {
            // A constant's type cannot leave its rank open.
            initial.push_back(
                retyped(value.isRuntime() || type.shape ? value : walk_.builder.op("Identity", {value}), type));
        }
        return initial;
    }

    Operands attempt(const Operand& trips, const Operand& condition, bool insists) {
        Builder& builder = walk_.builder;
        for (Outline& value : insists ? std::span(assumed_.values) : std::span<Outline>()) {
            forEachPart(value, [](const Outline& outline) {
                if (outline.kind == Outline::Kind::Unknown) {
                    fail("{}", outline.doubt);
                }
            });
        }
        const Operands last =
            builder.loop(trips, condition, sendInitial(), [&](const Operand& counter, const Operands& passed) {
                const Storage::Region region(walk_.storage);
                Operands next = iterate_(counter, junction_.receive(assumed_, passed));
                Operands results{walk_.storage.read(next[0])};
                next.erase(next.begin());
                Storage::Ids changed = junction_.olderAmong(region.changes());
                std::ranges::for_each(assumed_.changed, [&](const auto& entry) { changed.insert(entry.first); });
                Arrival end = junction_.describe(next, changed);
                forgetInnerOrigins(end);
                if (widenedBy(end) != assumed_) {
                    throw Disproved{std::move(end)};
                }
                for (const auto& [value, type] : junction_.send(assumed_, next)) {
                    results.push_back(value);
                }
                return results;
            });
        junction_.declare(assumed_);
        Operands results = junction_.receive(assumed_, last);
        junction_.name(results);
        return results;
    }

    Walk& walk_;
    GraphId body_;
    Operands initial_;
    Iteration iterate_;
    std::map<Storage::Kind, Storage::Id> innerOrigins_;
    Junction junction_;
    /// What holds at the start of every iteration, as far as is known by now.
    Arrival assumed_;
};

/// A tensor with no rows where their shape is known, which is also the result of a loop that never runs.
Operand emptyStack(Builder& builder, const Type& row) {
    std::optional<Sizes> sizes = row.fixedSizes();
    if (!sizes || row.dtype == DType::Unknown) {
        return sequenceOf(builder, Operand::list({}), row.dtype == DType::Unknown ? DType::Float32 : row.dtype);
    }
    sizes->insert(sizes->begin(), 0);
    return filledTensor(row.dtype, *sizes, 0);
}

/// Its body gets the condition too, and what it gives beyond the carried values is stacked over the iterations.
Operands lowerOnnxLoop(Walk& walk, NodeId node, GraphId body, const Operands& inputs) {
    Builder& builder = walk.builder;
    const std::vector<ValueId>& outputs = walk.model[body].outputs;
    Operands carried(inputs.begin() + 2, inputs.end());
    const std::size_t count = carried.size();
    for (std::size_t index = count + 1; index < outputs.size(); ++index) {
        carried.push_back(emptyStack(builder, walk.model[outputs[index]].type));
    }
    const auto iteration = [&](const Operand& counter, const Operands& values) {
        const Storage::Region region(walk.storage);
        const Operands arguments =
            joined({builder.tensor(counter), builder.tensor(boolean(true))}, {values.begin(), values.begin() + count});
        const Operands held = walk.lowerGraph(body, walk.storage.add(Operand::tuple(arguments), {}, {}).items());
        Operands next = walk.storage.read(Operand::tuple(held)).items();
        for (std::size_t index = count + 1; index < next.size(); ++index) {
            const Operand& stack = values[index - 1];
            next[index] = isSequence(stack) ? builder.op("SequenceInsert", {stack, next[index]})
                                            : builder.op("Concat", {stack, unsqueeze(builder, next[index], integer(0))},
                                                         {{"axis", 0}});
        }
        return next;
    };
    Operands results = builder.loop(inputs[0], orElse(inputs[1], boolean(true)), carried, iteration);
    for (Operand& result : std::span(results).subspan(count)) {
        result =
            isSequence(result) ? builder.op("ConcatFromSequence", {result}, {{"axis", 0}, {"new_axis", 1}}) : result;
    }
    results = walk.resultsOf(node, results.size() == 1 ? results[0] : Operand::tuple(results));
    return walk.storage.add(Operand::tuple(results), {}, {}).items();
}

} // namespace

bool isLoop(const Operator& op) {
    return op.name == "prim::Loop" || op.name == "onnx::Loop" || op.name == "onnx.Loop";
}

Operands lowerLoop(Walk& walk, NodeId node, const Operands& inputs) {
    Builder& builder = walk.builder;
    const std::vector<GraphId> blocks = subgraphs(walk.model, node);
    const bool isOnnx = walk.operatorAt(node).name != "prim::Loop";
    const auto fits = [&](const Graph& body) {
        return isOnnx ? body.outputs.size() >= inputs.size() - 1
                      : body.outputs.size() == inputs.size() - 1 && body.inputs.size() == inputs.size() - 1;
    };
    if (blocks.size() != 1 || inputs.size() < 2 || !fits(walk.model[blocks[0]])) {
        fail("a loop needs a trip count, a condition, and a block that gives the next condition and carried values");
    }
    const GraphId body = blocks[0];
    if (isOnnx) {
        return lowerOnnxLoop(walk, node, body, walk.storage.read(Operand::tuple(inputs)).items());
    }
    const Operand trips = walk.storage.read(inputs[0]);
    Operand condition = walk.storage.read(inputs[1]);
    Operands carried(inputs.begin() + 2, inputs.end());
    std::int64_t done = 0;
    const auto iterate = [&](const Operand& counter, const Operands& values) {
        Operands next =
            walk.lowerGraph(body, joined({done == 0 ? counter : add(builder, counter, integer(done))}, values));
        builder.setSource(walk.model, node);
        return next;
    };

    bool unrolls = prefersUnrolling(walk, body, carried);
    for (;; ++done) {
        if ((trips.isConstant() && done >= trips.asInt()) || (condition.isConstant() && !condition.asBool())) {
            return carried;
        }
        const bool canUnroll = trips.isConstant() && condition.isConstant() && done < mostUnrolledIterations;
        if (!canUnroll || !unrolls) {
            const std::uint32_t nodeLimit = builder.writer().model.nodeLimit();
            try {
                return LoopWriter(walk, node, body, carried, iterate)
                    .write(done == 0 ? trips : subtract(builder, trips, integer(done)), condition, canUnroll);
            } catch (const Raised& raised) {
                if (!canUnroll) {
                    // Only a run that skips the loop gets past it.
                    walk.noteDropped(raised);
                    return carried;
                }
            } catch (const Error&) {
                if (!canUnroll) {
                    throw;
                }
            }
            // Often only the first iteration is unlike the others, as where a sum starts with an integer 0.
            unrolls = done > 0;
            walk.startAgain(nodeLimit);
        }
        carried = iterate(integer(0), carried);
        condition = walk.storage.read(carried[0]);
        carried.erase(carried.begin());
    }
}

} // namespace graphloupe::aten
