#include "core/lower/frontend.h"

#include "core/ir/error.h"
#include "core/ir/lookup.h"
#include "core/ir/text.h"

namespace graphloupe::lower {
namespace {

class PlacedError : public Error {
public:
    using Error::Error;
};

} // namespace

std::string nodeText(const Model& source, NodeId id) {
    const Node& node = source[id];
    return fmt::format("node '{}' ({}{})", printable(nodeLabel(source, id)), printable(node.op),
                       node.span.line > 0 ? fmt::format(", line {}", node.span.line) : "");
}

void atNode(const Model& source, NodeId node, const std::function<void()>& work) {
    try {
        work();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        throw PlacedError(fmt::format("cannot export {}: {}", nodeText(source, node), error.what()));
    }
}

} // namespace graphloupe::lower
