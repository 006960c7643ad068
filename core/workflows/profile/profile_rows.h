#pragma once

#include "core/base/progress.h"
#include "core/ir/model.h"
#include "core/run/profile.h"

/// The tables of a profile, for the window and the command line. Rows come with the slowest first.
namespace graphloupe {

struct ProfileRow {
    /// The node's label, the operator, or the group's label.
    std::string name;
    /// Its `node` is none where the row is a sum. Its `kernel` is "several" where they differ.
    NodeProfile sum;
    /// How many nodes it covers.
    std::uint64_t nodes = 0;
    std::vector<ProfileRow> parts;
};

std::vector<ProfileRow> rowsByNode(const Model& model, const RunProfile& profile);
std::vector<ProfileRow> rowsByOperator(const Model& model, const RunProfile& profile);
/// The groups of the canvas, with groups and nodes as their parts. A branch or a loop has its graphs as parts, and a
/// call includes the time of its function, so the rows add up to the whole run.
std::vector<ProfileRow> rowsByGroup(const Model& model, const RunProfile& profile,
                                    Progress& progress = Progress::unwatched());

} // namespace graphloupe
