#pragma once

#include "core/formats/flat_map.h"
#include "core/ir/model.h"

#include <string_view>
#include <unordered_map>

namespace graphloupe {

/// Which value a name stands for while a function is read, in formats whose nested graphs see the names around them.
class ValueScopes {
public:
    explicit ValueScopes(Model& model) : model_(model) {}

    /// Forgets all names.
    void beginFunction(GraphId function);
    void enter() { marks_.push_back(hidden_.size()); }
    void leave();

    /// None where the name is not in scope.
    ValueId find(std::string_view name) const;
    /// A name that is not in scope gives an undefined value, which a later definition may take up.
    ValueId use(std::string_view name);
    /// A value for the caller to define in `graph`.
    ValueId declare(GraphId graph, std::string_view name, Type type, SourceSpan span);

private:
    Model& model_;
    GraphId function_;
    // The keys are the names inside the model's values.
    FlatMap<std::string_view, ValueId> visible_;
    std::unordered_map<std::string_view, ValueId> awaited_;
    /// For each name declared in a nested graph, what it stood for before.
    std::vector<std::pair<std::string_view, ValueId>> hidden_;
    std::vector<std::size_t> marks_;
};

} // namespace graphloupe
