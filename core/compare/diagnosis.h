#pragma once

#include "core/ir/model.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe {

/// How one side of a comparison fares against the other, from good to bad.
enum class Agreement : std::uint8_t { Same, Different, Failed };

/// What more runs tell about a back end that gives only outputs.
struct BackEndDiagnosis {
    struct Level {
        std::string backEnd;
        Agreement agreement = Agreement::Same;
        /// Why it failed.
        std::string message;
    };

    /// The one that the back end ran.
    Snapshot model;
    /// Those that were tried, from the one without optimisations up to the one that was asked for.
    std::vector<Level> levels;
    /// Disabling all the optimisers of any one of these cures what the optimisations do. None is needless in its set.
    std::vector<std::vector<std::string>> cures;
    /// The model up to the first node with which the back end goes wrong. Null where there is no such node.
    Snapshot beginning;
    NodeId node;
    /// The output of `beginning` that differs. None where the back end fails on it.
    ValueId value;
    /// The outputs agree only as far as the precision of a quantised or float16 model goes.
    bool isExcusedByPrecision = false;
    /// `value` has joined the pairs, as the first divergence.
    bool isAmongPairs = false;
    /// The two sides are other models, and the back end runs its own as the default one does.
    bool blamesModels = false;

    /// Whether it fares worse with the optimisations than without.
    bool blamesOptimizations() const { return levels.back().agreement > levels.front().agreement; }
    /// Without their full stops.
    std::vector<std::string> sentences() const;
    /// `optimizers`, `cures`, `levels` and `first_wrong`.
    void addTo(nlohmann::json& report) const;
};

/// What stays of a runtime's error as nodes are cut away: not the numbers and paths in the names that it makes.
std::string gistOfMessage(const std::string& message);

/// `disabling A cures it, and so does disabling B and C`
std::string curesText(const std::vector<std::vector<std::string>>& cures);

} // namespace graphloupe
