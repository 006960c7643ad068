#include "core/run/reuse.h"

#include "core/ir/lookup.h"
#include "core/ir/traversal.h"
#include "core/run/same_stored.h"

namespace graphloupe {
namespace {

bool areSame(const std::vector<Attribute>& first, const std::vector<Attribute>& second) {
    return std::ranges::equal(first, second, [](const Attribute& a, const Attribute& b) {
        return a.name == b.name && a.reference == b.reference && isSameStored(a.value, b.value);
    });
}

bool areSame(const Bindings& a, const Bindings& b) {
    return a == b || (a && b && areSame(*a, *b));
}

bool isUnedited(const Model& before, const Model& now, NodeId id) {
    if (&before == &now) {
        return true;
    }
    const Node& a = before[id];
    const Node& b = now[id];
    // A provider may go by declared types, as that of torch-MLIR does.
    const auto isDeclaredAlike = [&](ValueId value) { return !value || before[value].type == now[value].type; };
    return a.op == b.op && a.domain == b.domain && a.callee == b.callee && a.outputs == b.outputs &&
           a.inputs.size() == b.inputs.size() && areSame(a.attributes, b.attributes) &&
           std::ranges::all_of(a.outputs, isDeclaredAlike) && subgraphs(now, id).empty() &&
           opsetVersion(before, a.graph, a.domain) == opsetVersion(now, b.graph, b.domain);
}

bool isSameValue(const RecordPtr& a, const RecordPtr& b) {
    if (!a || !b || a->hasChanged()) {
        return false;
    }
    return a == b || (a->isResident && b->isResident && a->value.live == b->value.live &&
                      a->value.madeUp == b->value.madeUp && a->value.datum == b->value.datum);
}

} // namespace

const RecordPtr& computedOutput(const Trace& trace, const Frame& frame, ValueId output) {
    const RecordPtr& record = trace.find(frame, output);
    return record && record->isReplacement ? record->original : record;
}

void reuseLiveInput(const Trace& earlier, const Model& now, ValueId input, RunValue& value) {
    const Model& before = earlier.program().model();
    const Scope frame = earlier.frame(now.entry, 0);
    // The module of a dump holds attributes that were made from the declarations of the earlier model.
    if (!value.live || !frame || !before.contains(input) || before[input].type != now[input].type ||
        (value.datum.is(Datum::Kind::Object) && &before != &now)) {
        return;
    }
    const RecordPtr& old = earlier.find(*frame, input);
    if (old && old->value.live && !old->isReplacement && !old->hasChanged() && old->value.madeUp == value.madeUp &&
        old->value.datum == value.datum) {
        value = old->value;
    }
}

Location findReusableStep(const Trace& earlier, const Trace& current, const Location& next) {
    const Model& before = earlier.program().model();
    const Model& now = current.program().model();
    const NodeId id = next.node();
    if (!before.contains(id) || before[id].graph != now[id].graph) {
        return {};
    }
    Location old{earlier.frame(now[id].graph, next.frame->ordinal), earlier.program().stepOf(id)};
    if (!old || !old.hasBegun() || !old.step().isPure || !old.step().kernel->captures.empty() ||
        !isUnedited(before, now, id) || !areSame(old.frame->table->bindings, next.frame->table->bindings)) {
        return {};
    }
    const auto isSameInput = [&](ValueId a, ValueId b) {
        return (!a && !b) || isSameValue(earlier.find(*old.frame, a), current.find(*next.frame, b));
    };
    const auto isIntact = [&](ValueId output) {
        const RecordPtr& record = computedOutput(earlier, *old.frame, output);
        // A constant node makes up its numbers from the name.
        return !output ||
               (record && !record->hasChanged() && !record->lostLive &&
                (!record->value.madeUp || !now[id].inputs.empty() || before[output].name == now[output].name));
    };
    if (!std::ranges::equal(before[id].inputs, now[id].inputs, isSameInput) ||
        !std::ranges::all_of(now[id].outputs, isIntact)) {
        return {};
    }
    return old;
}

} // namespace graphloupe
