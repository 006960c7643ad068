#pragma once

#include "core/layout/scene_query.h"
#include "widgets/canvas/wanted_folds.h"
#include "widgets/common/job.h"

#include <QObject>

namespace graphloupe {

/// What a canvas is asked to show, the scene that it shows now, and the background job that leads from one to the
/// other. Only CanvasNavigator changes it; the setters start no layout.
class SceneLayout : public QObject {
    Q_OBJECT

public:
    using Done = std::function<void(std::shared_ptr<const Scene>)>;

    const Snapshot& model() const { return model_; }
    void setModel(Snapshot model) { model_ = std::move(model); }
    GraphId graph() const { return graph_; }
    void setGraph(GraphId graph) { graph_ = graph; }
    const std::shared_ptr<const InferredShapes>& shapes() const { return shapes_; }
    void setShapes(std::shared_ptr<const InferredShapes> shapes) { shapes_ = std::move(shapes); }
    const ViewOptions& options() const { return options_; }
    void setOptions(const ViewOptions& options) { options_ = options; }
    bool isNeighbourhoodOnly() const { return !options_.grouping.only.empty(); }
    /// No nodes stand for the whole graph.
    void setNeighbourhood(std::vector<NodeId> nodes) { options_.grouping.only = std::move(nodes); }
    const WantedFolds& folds() const { return folds_; }
    WantedFolds& folds() { return folds_; }

    /// Null before the first layout. After an edit it shows the earlier model until the next layout is done.
    const std::shared_ptr<const Scene>& scene() const { return scene_; }
    /// Also resets the wanted folds to those of `scene`.
    void setScene(std::shared_ptr<const Scene> scene);
    bool hasBoxes() const { return scene_ && !scene_->root().boxes.empty(); }
    /// As `findBox`, but safe without a scene.
    template <typename Element>
    Placed boxOf(Element element) const {
        return scene_ ? findBox(*scene_, element) : Placed{};
    }

    bool canStart() const { return model_ && model_->contains(graph_); }
    /// Replaces the layout that is running. The groups around `unfoldTo`, if it is given, are opened.
    void start(NodeId unfoldTo, Done done, Job::Failed failed);
    void cancel() { job_.cancel(); }
    bool isRunning() const { return job_.isRunning(); }
    /// From 0 to 1, or negative where unknown.
    double fractionDone() const { return job_.fraction(); }

Q_SIGNALS:
    /// Pointers into the previous scene are no longer valid.
    void sceneChanged();

private:
    Snapshot model_;
    GraphId graph_;
    std::shared_ptr<const InferredShapes> shapes_;
    ViewOptions options_;
    WantedFolds folds_;
    std::shared_ptr<const Scene> scene_;
    std::shared_ptr<layout::LayoutCache> cache_ = std::make_shared<layout::LayoutCache>();
    Job job_;
};

} // namespace graphloupe
