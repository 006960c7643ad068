#pragma once

#include <fmt/format.h>

#include <string>
#include <unordered_map>

namespace graphloupe {

/// Hands out each name once.
class UniqueNames {
public:
    /// `wanted`, or if that is taken `wanted_2`, `wanted_3` and so on.
    std::string claim(const std::string& wanted) {
        std::string name = wanted;
        while (!lastSuffixes_.try_emplace(name, 1).second) {
            name = fmt::format("{}_{}", wanted, ++lastSuffixes_[wanted]);
        }
        return name;
    }
    void release(const std::string& name) { lastSuffixes_.erase(name); }

private:
    std::unordered_map<std::string, int> lastSuffixes_;
};

} // namespace graphloupe
