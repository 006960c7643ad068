#include "widgets/canvas/scene_layout.h"

#include "widgets/canvas/picture_style.h"

namespace graphloupe {

void SceneLayout::setScene(std::shared_ptr<const Scene> scene) {
    scene_ = std::move(scene);
    folds_.resetTo(scene_.get());
    Q_EMIT sceneChanged();
}

void SceneLayout::start(NodeId unfoldTo, Done done, Job::Failed failed) {
    SceneRequest request{.model = model_,
                         .graph = graph_,
                         .shapes = shapes_,
                         .options = options_,
                         .metrics = pictureMetrics(),
                         .previous = scene_,
                         .unfoldTo = unfoldTo};
    folds_.addTo(request);
    if (isNeighbourhoodOnly()) {
        request.options.grouping.byScope = false;
    }
    job_.start([request, cache = cache_](Progress& progress) { return buildScene(request, *cache, progress); },
               std::move(done), std::move(failed));
}

} // namespace graphloupe
