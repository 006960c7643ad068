#pragma once

#include "core/ir/model.h"

#include <array>
#include <map>

namespace graphloupe {

/// Gathers losses of the same kind into one sentence.
class Losses {
public:
    /// `what` is a sentence without its full stop; `subject` names what it applies to.
    void add(std::string_view what, std::string subject);
    /// A name or a scope, in a format that has no place for them.
    void addNodeLabels(const Model& model, NodeId node, bool holdsName, bool holdsScope);
    /// The model's own, in a format that has no place for it.
    void addMetadata(const Model& model);
    std::vector<std::string> sentences() const;

private:
    std::map<std::string, std::vector<std::string>, std::less<>> subjects_;
};

/// What a format has no place for, though its reader supplies it. Only an edit to it is therefore a loss.
struct DroppedEdits {
    bool types = false;
    bool dimensionNames = false;
    bool resultNames = false;
    bool nodeNames = false;
    bool properties = false;
    std::array<std::string_view, 2> exceptProperties;
};

/// A sentence for each kind. Ids mean the same in both models.
std::vector<std::string> describeDroppedEdits(const Model& original, const Model& edited, DroppedEdits dropped);

} // namespace graphloupe
