#pragma once

#include "core/ir/model.h"

#include <unordered_map>

namespace graphloupe::edits {

/// Gives out names that nothing in the model has, in any scope: `wanted`, or else `wanted_1`, `wanted_2`.
class FreshNames {
public:
    explicit FreshNames(const Model& model);

    /// An empty name stays empty.
    std::string forValue(const std::string& wanted) { return take(values_, wanted); }
    std::string forNode(const std::string& wanted) { return take(nodes_, wanted); }

private:
    /// Each name that is taken, with the last suffix that was tried after it.
    using Taken = std::unordered_map<std::string, std::size_t>;
    static std::string take(Taken& taken, const std::string& wanted);

    Taken values_;
    Taken nodes_;
};

/// Refuses a name that a value of `graph` would share with one that it can see or that can see it.
void requireFreeName(const Model& model, GraphId graph, const std::string& name, ValueId except = {});

} // namespace graphloupe::edits
