#include "core/catalog/catalog.h"
#include "core/edit/rewriter.h"
#include "tests/extensions/toys.h"

namespace graphloupe::test {
namespace {

void dropOperator(Rewriter& rewriter, const PassArguments& arguments) {
    const Model& model = rewriter.model();
    std::vector<NodeId> dropped;
    for (const NodeId node : model[rewriter.graph()].nodes) {
        if (model[node].op == arguments.at("operator").text() && std::ssize(dropped) < arguments.at("most").asInt()) {
            dropped.push_back(node);
        }
    }
    for (const NodeId node : dropped) {
        rewriter.replaceUses(model[node].outputs.at(0), model[node].inputs.at(0));
    }
    rewriter.removeNodes(dropped);
}

} // namespace

void registerToyPass() {
    registerPass(
        {.name = "drop-operator",
         .title = "Drop an Operator",
         .summary = "Take out the nodes of one operator.",
         .options = {{.key = "operator", .label = "Operator", .help = "Its name.", .kind = Type::Kind::String},
                     {.key = "most", .label = "At most", .help = "How many.", .fallback = Datum::ofInt(9), .most = 9}},
         .run = dropOperator});
}

} // namespace graphloupe::test
