#pragma once

#include "core/compare/numeric.h"

namespace graphloupe {

/// What compareRuns sends to the worker.
struct NumericRequest {
    struct Side {
        Model model;
        RunSetup setup;
        std::string backEnd;
        /// A node of the entry graph that is known to kill the worker.
        NodeId stopBefore;

        static auto fields(auto& self) { return std::tie(self.model, self.setup, self.backEnd, self.stopBefore); }
    };

    Side a;
    Side b;
    std::vector<ValuePair> candidates;
    NumericOptions options;
    /// One model on two back ends.
    bool isSameModel = false;

    static auto fields(auto& self) { return std::tie(self.a, self.b, self.candidates, self.options, self.isSameModel); }
};

} // namespace graphloupe
