#include "core/formats/ssa/value_scopes.h"

#include "core/ir/traversal.h"

#include <algorithm>

namespace graphloupe {

void ValueScopes::beginFunction(GraphId function) {
    function_ = function;
    // Not clear(), whose cost follows the largest function so far.
    visible_ = decltype(visible_)();
    awaited_ = decltype(awaited_)();
    hidden_.clear();
    marks_.clear();
}

void ValueScopes::leave() {
    for (; hidden_.size() > marks_.back(); hidden_.pop_back()) {
        visible_[hidden_.back().first] = hidden_.back().second;
    }
    marks_.pop_back();
}

ValueId ValueScopes::find(std::string_view name) const {
    const ValueId* found = visible_.find(name);
    return found ? *found : ValueId();
}

ValueId ValueScopes::use(std::string_view name) {
    if (const ValueId value = find(name)) {
        return value;
    }
    if (const auto found = awaited_.find(name); found != awaited_.end()) {
        return found->second;
    }
    const ValueId value = model_.addUndefined(function_, std::string(name));
    awaited_.emplace(model_[value].name, value);
    return value;
}

ValueId ValueScopes::declare(GraphId graph, std::string_view name, Type type, SourceSpan span) {
    const auto canSeeIt = [&](Use use) { return isWithin(model_, use.graph, graph); };
    const auto found = awaited_.empty() ? awaited_.end() : awaited_.find(name);
    ValueId value;
    if (found != awaited_.end() && std::ranges::all_of(model_[found->second].uses, canSeeIt)) {
        value = found->second;
        awaited_.erase(found);
    } else {
        value = model_.addUndefined(graph, std::string(name));
    }
    Value& declared = model_.edit(value);
    declared.type = std::move(type);
    declared.span = span;
    ValueId& meaning = visible_[declared.name];
    if (graph != function_) {
        hidden_.emplace_back(declared.name, meaning);
    }
    meaning = value;
    return value;
}

} // namespace graphloupe
