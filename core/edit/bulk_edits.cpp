#include "core/edit/bulk_edits.h"

#include "core/base/text.h"
#include "core/edit/command_text.h"
#include "core/edit/entry.h"
#include "core/formats/literal.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace graphloupe::edits {

nlohmann::json selectorOf(const Model& model, std::span<const NodeId> nodes) {
    Selectors selectors(model, {});
    nlohmann::json list = nlohmann::json::array();
    for (const NodeId node : nodes) {
        const nlohmann::json selector = selectors.of(node);
        const bool looksLikePattern = selector.is_string() && textFromJson(selector).find('*') != std::string::npos;
        list.push_back(looksLikePattern ? nlohmann::json::object({{"id", node.index}}) : selector);
    }
    return list;
}

Edit forEachOf(const Model& model, std::span<const NodeId> nodes, const Edit& ofOne, std::string_view description) {
    nlohmann::json fields = parseJson(*ofOne.json);
    fields.erase("graph");
    fields.erase("node");
    fields["select"] = selectorOf(model, nodes);
    return {printable(fmt::format("{} {} nodes", description, nodes.size())), editFromFields(fields).json};
}

Edit renameNodes(const Model& model, std::span<const NodeId> nodes, std::string_view from, std::string_view to) {
    const nlohmann::json fields{{"op", "rename"}, {"from", textToJson(from)}, {"to", textToJson(to)}};
    return forEachOf(model, nodes, editFromFields(fields), "Rename");
}

} // namespace graphloupe::edits
