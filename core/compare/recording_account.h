#pragma once

#include "core/compare/matching.h"

#include <nlohmann/json_fwd.hpp>

namespace graphloupe {

/// What became of each tensor of a recording.
struct RecordingAccount {
    struct Entry {
        /// As recorded.
        std::string name;
        /// None where it has no partner. It may be an input or a weight, which are not compared.
        ValueId value;
        Evidence evidence = Evidence::Name;
        /// How its bytes were read, where the file does not say or differs from the model: `float16, channels-last`.
        std::string assumed;
    };

    std::vector<Entry> entries;
    /// Sentences without their full stops: what was assumed or left out, and why no difference would prove nothing.
    std::vector<std::string> notes;
    std::vector<std::string> doubts;
    bool isOfB = true;

    /// Under the key `recorded`. `model` is the other side's.
    void addTo(nlohmann::json& report, const Model& model) const;
};

} // namespace graphloupe
