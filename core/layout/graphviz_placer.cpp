#include "core/base/error.h"
#include "core/layout/placer.h"

#include <graphviz/gvc.h>

#include <memory>
#include <mutex>

// Linked in, so that Graphviz has no plug-in folder to find and no configuration to read.
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace graphloupe::layout {
namespace {

constexpr double pointsPerInch = 72;

GVC_t* context() {
    static const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
                                           {nullptr, nullptr}};
    static GVC_t* const shared = gvContextPlugins(plugins, 0);
    return shared;
}

Agsym_t* declare(Agraph_t* graph, int kind, std::string name, const char* value) {
    return agattr_text(graph, kind, name.data(), value);
}

} // namespace

std::vector<double> placeWithGraphviz(const Rows& rows) {
    static std::mutex oneAtATime;
    const std::scoped_lock lock(oneAtATime);
    GVC_t* const graphviz = context();
    std::string name = "piece";
    const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> owner(agopen(name.data(), Agdirected, nullptr), agclose);
    Agraph_t* const graph = owner.get();
    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGRAPH, "nodesep", "0.02");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "fixedsize", "true");
    Agsym_t* const width = declare(graph, AGNODE, "width", "1");
    Agsym_t* const weight = declare(graph, AGEDGE, "weight", "1");

    std::vector<Agnode_t*> nodes;
    for (const Rows::Cell& cell : rows.cells) {
        nodes.push_back(agnode(graph, std::to_string(nodes.size()).data(), 1));
        // With an exponent for a decimal point, the number reads the same in every locale.
        agxset(nodes.back(), width, fmt::format("{:.0f}e-4", cell.width / pointsPerInch * 1e4).c_str());
    }
    for (const Rows::Edge& edge : rows.edges) {
        agxset(agedge(graph, nodes[edge.from], nodes[edge.to], nullptr, 1), weight,
               std::to_string(edge.weight).c_str());
    }
    if (gvLayout(graphviz, graph, "dot") != 0) {
        fail("Graphviz could not lay out a group of {} boxes", rows.cells.size());
    }
    std::vector<double> centers;
    centers.reserve(nodes.size());
    for (Agnode_t* node : nodes) {
        centers.push_back(ND_coord(node).x);
    }
    gvFreeLayout(graphviz, graph);
    return centers;
}

} // namespace graphloupe::layout
