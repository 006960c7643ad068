#include "core/edit/declared_types.h"

#include "core/ir/dialect.h"

#include <utility>

namespace graphloupe {

struct Retyping {
    struct Change {
        ValueId value;
        Type before;
        Type after;
    };

    Model baseline;
    std::unordered_set<ValueId> kept;
    std::vector<Change> changes;
};

} // namespace graphloupe

namespace graphloupe::edits {

DeclaredTypes::DeclaredTypes(Model& model) : earlier_(std::exchange(model.retyping, nullptr)) {
    if (earlier_) {
        for (const Retyping::Change& change : earlier_->changes) {
            if (model[change.value].type == change.after) {
                model.edit(change.value).type = change.before;
            }
        }
        kept_ = earlier_->kept;
    }
    start_ = model;
    baseline_ = earlier_ ? earlier_->baseline : model;
}

void DeclaredTypes::keep(const Model& model, ValueId value) {
    // What was said of other values was said for the input as it was.
    if (model[value].role == Value::Role::Input && model[value].graph == model.entry) {
        kept_.clear();
    } else {
        kept_.insert(value);
    }
    earlier_.reset();
}

void DeclaredTypes::update(Model& model, Progress& progress) {
    model.dialect().followEdits(baseline_, model, kept_, progress);
    baseline_ = model;
    earlier_.reset();
}

void DeclaredTypes::restart(const Model& model) {
    baseline_ = model;
    kept_.clear();
    earlier_.reset();
}

void DeclaredTypes::finish(Model& model, Progress& progress) {
    if (earlier_ && typesAlike(start_, model)) {
        for (const Retyping::Change& change : earlier_->changes) {
            model.edit(change.value).type = change.after;
        }
        model.retyping = earlier_;
        return;
    }
    const Model unfollowed = model;
    model.dialect().followEdits(baseline_, model, kept_, progress);
    Retyping retyping{baseline_, kept_};
    for (ValueId id{0}; id.index < model.valueLimit(); ++id.index) {
        if (&model[id] != &unfollowed[id] && model[id].type != unfollowed[id].type) {
            retyping.changes.push_back({id, unfollowed[id].type, model[id].type});
        }
    }
    model.retyping = std::make_shared<const Retyping>(std::move(retyping));
}

/// Untouched elements share their memory, which makes this quick.
bool typesAlike(const Model& before, const Model& after) {
    if (before.nodeLimit() != after.nodeLimit() || before.valueLimit() != after.valueLimit() ||
        before.graphLimit() != after.graphLimit()) {
        return false;
    }
    for (NodeId id{0}; id.index < after.nodeLimit(); ++id.index) {
        const Node& old = before[id];
        const Node& now = after[id];
        if (&old != &now && (old.removed != now.removed || !haveSameOperator(old, now) || old.inputs != now.inputs ||
                             old.outputs != now.outputs)) {
            return false;
        }
    }
    for (ValueId id{0}; id.index < after.valueLimit(); ++id.index) {
        const Value& old = before[id];
        const Value& now = after[id];
        if (&old != &now && (old.removed != now.removed || old.role != now.role || old.type != now.type ||
                             !tellTheSame(old.constant, now.constant))) {
            return false;
        }
    }
    return std::ranges::all_of(after.graphs(), [&](GraphId id) {
        return before[id].inputs == after[id].inputs && before[id].outputs == after[id].outputs;
    });
}

bool haveSameOperator(const Node& a, const Node& b) {
    const auto isSame = [](const Attribute& x, const Attribute& y) { return x.name == y.name && x.value == y.value; };
    return &a == &b || (a.op == b.op && a.domain == b.domain && std::ranges::equal(a.attributes, b.attributes, isSame));
}

bool tellTheSame(const std::optional<Datum>& a, const std::optional<Datum>& b) {
    constexpr std::int32_t mostElementsRead = 1024;
    if (!a || !b) {
        return !a && !b;
    }
    const auto isSmall = [](const Datum& datum) {
        return datum.isTensor() && datum.tensor().isSmallAndWhole(mostElementsRead);
    };
    return a->type() == b->type() && (!isSmall(*a) || !isSmall(*b) || *a == *b);
}

} // namespace graphloupe::edits
