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

void atNode(const Model& source, NodeId id, const std::function<void()>& work) {
    try {
        work();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        const Node& node = source[id];
        throw PlacedError(
            fmt::format("cannot export node '{}' ({}{}): {}", printable(nodeLabel(source, id)), printable(node.op),
                        node.span.line > 0 ? fmt::format(", line {}", node.span.line) : "", error.what()));
    }
}

} // namespace graphloupe::lower
