#pragma once

#include "core/ir/model.h"

namespace graphloupe {

/// Hashes of a node and its surroundings in which no name and no order of nodes has a part.
struct Fingerprint {
    /// The operator, spelt so that formats agree where they can.
    std::uint64_t op = 0;
    /// The operator, the attributes and the constants that it reads.
    std::uint64_t own = 0;
    /// The shapes and first elements of its large weights; 0 without any.
    std::uint64_t weights = 0;
    /// `own` of the node and of all that it depends on, or that depends on it.
    std::uint64_t upstream = 0;
    std::uint64_t downstream = 0;
    /// The same with operators alone, whatever slots they are wired to: these survive a changed attribute or weight.
    std::uint64_t upstreamOps = 0;
    std::uint64_t downstreamOps = 0;
};

/// By node index. `inputKeys` tells the entry graph's inputs apart, by position; equal keys are the same input.
std::vector<Fingerprint> fingerprints(const Model& model, std::span<const std::uint64_t> inputKeys);

std::uint64_t mixHashes(std::uint64_t a, std::uint64_t b);

} // namespace graphloupe
