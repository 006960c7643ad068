#include "core/lower/frontend.h"

#include "core/base/text.h"
#include "core/ir/error.h"
#include "core/ir/lookup.h"

namespace graphloupe::lower {
void atNode(const Model& source, NodeId id, const std::function<void()>& work) {
    try {
        work();
    } catch (const NodeError&) {
        throw;
    } catch (const Error& error) {
        const Node& node = source[id];
        throw NodeError(
            id, fmt::format("cannot export node '{}' ({}{}): {}", printable(nodeLabel(source, id)), printable(node.op),
                            node.span.line > 0 ? fmt::format(", line {}", node.span.line) : "", error.what()));
    }
}

} // namespace graphloupe::lower
