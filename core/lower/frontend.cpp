#include "core/lower/frontend.h"

#include "core/base/text.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"

namespace graphloupe::lower {

std::string nodeText(const Model& source, NodeId id) {
    const Node& node = source[id];
    return fmt::format("node '{}' ({}{})", printable(nodeLabel(source, id)), printable(node.op),
                       node.span.line > 0 ? fmt::format(", line {}", node.span.line) : "");
}

void atNode(const Model& source, NodeId node, const std::function<void()>& work) {
    try {
        work();
    } catch (const NodeError&) {
        throw;
    } catch (const Error& error) {
        throw NodeError(node, fmt::format("cannot export {}: {}", nodeText(source, node), error.what()));
    }
}

} // namespace graphloupe::lower
