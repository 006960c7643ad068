#include "core/layout/scene.h"

#include "core/ir/dialect.h"
#include "core/layout/folds.h"
#include "core/layout/panel_builder.h"

namespace graphloupe {
namespace {

std::shared_ptr<const std::vector<GroupSummary>> summarize(const Scene& scene, Progress& progress) {
    const GroupTree& tree = *scene.tree;
    std::vector<GroupSummary> summaries(tree.size());
    // A node lies in several groups, so those without a cost are left out once for all.
    std::vector<NodeId> costly;
    std::ranges::copy_if(tree.order(), std::back_inserter(costly),
                         [&](NodeId node) { return mayHaveCost(*scene.model, node); });
    const auto costlyFrom = [&](std::uint32_t position) {
        return std::ranges::lower_bound(costly, position, {}, [&](NodeId node) { return tree.positionOf(node); });
    };
    for (GroupId id{tree.size()}; id.index-- > 1;) {
        progress.throwIfCancelled();
        GroupSummary& summary = summaries[id.index];
        for (const Member& member : tree[id].members) {
            if (member.node) {
                ++summary.kinds[static_cast<std::size_t>(operatorKind(*scene.model, (*scene.model)[member.node]))];
            } else {
                std::ranges::transform(summary.kinds, summaries[member.group.index].kinds, summary.kinds.begin(),
                                       std::plus{});
            }
        }
        summary.cost = costOf(*scene.model, *scene.shapes, {costlyFrom(tree[id].first), costlyFrom(tree[id].last)});
    }
    return std::make_shared<const std::vector<GroupSummary>>(std::move(summaries));
}

/// From those of the same groups under other shapes, which change only the count of multiply-adds.
std::shared_ptr<const std::vector<GroupSummary>> withNewShapes(std::vector<GroupSummary> summaries, const Scene& scene,
                                                               Progress& progress) {
    const GroupTree& tree = *scene.tree;
    for (GroupId id{1}; id.index < tree.size(); ++id.index) {
        progress.throwIfCancelled();
        if (Cost& cost = summaries[id.index].cost; cost.multiplyAdds != 0 || cost.uncounted > 0) {
            cost = costOf(*scene.model, *scene.shapes,
                          std::span(tree.order()).subspan(tree[id].first, tree[id].last - tree[id].first));
        }
    }
    return std::make_shared<const std::vector<GroupSummary>>(std::move(summaries));
}

std::vector<bool> foldsFor(const SceneRequest& request, const GroupTree& tree) {
    const Scene* previous = request.previous.get();
    std::vector<bool> open = request.unfoldAll               ? std::vector<bool>(tree.size(), true)
                             : previous == nullptr           ? defaultFolds(*request.model, tree)
                             : previous->tree.get() == &tree ? request.open
                                                             : carryFolds(*previous->tree, request.open, tree);
    open.front() = true;
    unfoldTo(tree, tree.groupOf(request.unfoldTo), open);
    return open;
}

/// The recursion here goes as deep as groups nest, which the tree bounds.
class SceneBuilder {
public:
    SceneBuilder(Scene& scene, const TextMetrics& metrics, layout::LayoutCache& cache, Progress& progress)
        : scene_(scene), tree_(*scene.tree), maker_(scene, metrics), cache_(cache), progress_(progress) {
        scene_.panels.resize(tree_.size());
    }

    /// Takes over the panels in which no group was folded or unfolded.
    void reuse(const Scene& previous) {
        std::vector<bool> changed(tree_.size());
        for (GroupId id{tree_.size()}; id.index-- > 0;) {
            const bool isOpen = scene_.open[id.index];
            if (isOpen && !changed[id.index] && !outermostFolded(tree_, scene_.open, id)) {
                scene_.panels[id.index] = previous.panels[id.index];
            }
            if (tree_[id].parent && (isOpen != previous.open[id.index] || (isOpen && changed[id.index]))) {
                changed[tree_[id].parent.index] = true;
            }
        }
    }

    void build(GroupId id, PanelBuilder::Values stubbed) {
        if (scene_.panels[id.index]) {
            done_ += tree_[id].last - tree_[id].first;
            return;
        }
        PanelBuilder builder(scene_, maker_, id, std::move(stubbed));
        for (const Member& member : tree_[id].members) {
            if (member.group && scene_.open[member.group.index]) {
                build(member.group, builder.stubbedIn(member.group));
            } else {
                done_ += member.node ? 1 : tree_[member.group].last - tree_[member.group].first;
            }
        }
        progress_.report(done_, static_cast<double>(tree_.order().size()));
        scene_.panels[id.index] = builder.build(cache_);
    }

private:
    Scene& scene_;
    const GroupTree& tree_;
    BoxMaker maker_;
    layout::LayoutCache& cache_;
    Progress& progress_;
    double done_ = 0;
};

} // namespace

const Type& Scene::typeOf(ValueId value) const {
    const Type& inferred = shapes->typeOf(value);
    return inferred.isKnown() ? inferred : (*model)[value].type;
}

std::shared_ptr<const Scene> buildScene(const SceneRequest& request, layout::LayoutCache& cache, Progress& progress) {
    static const auto noShapes = std::make_shared<const InferredShapes>();
    auto scene =
        std::make_shared<Scene>(Scene{request.model, request.shapes ? request.shapes : noShapes, request.options});
    const Scene* previous = request.previous.get();
    const bool sameTree =
        previous != nullptr && previous->model == scene->model && previous->options.grouping == scene->options.grouping;
    const bool sameTypes = sameTree && previous->shapes == scene->shapes;
    scene->tree =
        sameTree ? previous->tree
                 : std::make_shared<const GroupTree>(*request.model, request.graph, request.options.grouping, progress);
    scene->summaries = sameTypes  ? previous->summaries
                       : sameTree ? withNewShapes(*previous->summaries, *scene, progress)
                                  : summarize(*scene, progress);
    scene->open = foldsFor(request, *scene->tree);

    SceneBuilder builder(*scene, request.metrics, cache, progress);
    if (sameTypes && previous->options == scene->options) {
        builder.reuse(*previous);
    }
    builder.build(GroupTree::root, {});
    return scene;
}

} // namespace graphloupe
