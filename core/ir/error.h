#pragma once

#include "core/base/error.h"
#include "core/ir/ids.h"

#include <string>

namespace graphloupe {

/// An Error that one node is to blame for. Its message names the node too.
class NodeError : public Error {
public:
    NodeError(NodeId culprit, const std::string& message) : Error(message), node(culprit) {}

    NodeId node;
};

} // namespace graphloupe
