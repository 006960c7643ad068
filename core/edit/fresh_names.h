#pragma once

#include "core/ir/model.h"

#include <unordered_map>

namespace graphloupe::edits {

/// Gives out names that nothing in the model has, in any scope: `wanted`, or else `wanted_1`, `wanted_2`.
class NameSupply {
public:
    virtual ~NameSupply() = default;

    /// An empty name stays empty.
    virtual std::string forValue(const std::string& wanted) = 0;
    virtual std::string forNode(const std::string& wanted) = 0;
};

/// For a rewrite of a whole model: it reads all names at the start, and gives out none twice.
class FreshNames final : public NameSupply {
public:
    explicit FreshNames(const Model& model);

    std::string forValue(const std::string& wanted) override { return take(values_, wanted); }
    std::string forNode(const std::string& wanted) override { return take(nodes_, wanted); }

private:
    /// Each name that is taken, with the last suffix that was tried after it.
    using Taken = std::unordered_map<std::string, std::size_t>;
    static std::string take(Taken& taken, const std::string& wanted);

    Taken values_;
    Taken nodes_;
};

} // namespace graphloupe::edits
