#pragma once

#include "core/ir/model.h"
#include "widgets/common/job.h"

namespace graphloupe {

class Document;
struct InferredShapes;

/// The inferred types and the problems of a document's model, found in the background after every change.
class Analysis {
public:
    explicit Analysis(Document& document) : document_(document) {}

    /// As inferred, or as declared until the analysis has got that far.
    const Type& typeOf(ValueId value) const;
    /// Null until first inferred. Just after an edit they are those of the model before it.
    std::shared_ptr<const InferredShapes> shapes() const { return shapes_; }
    /// The reader's diagnostics and, once the analysis has finished, its findings.
    const std::vector<Diagnostic>& problems() const { return problems_; }
    bool isFinished() const { return isFinished_; }
    /// Whether a run in the background has yet to give the shapes that a traced module does not record.
    bool isMeasuringShapes() const { return measuring_.isRunning(); }

    /// After an edit. The old results stay on show meanwhile.
    void update();
    /// For another model.
    void restart();

private:
    void useInferred(std::shared_ptr<const InferredShapes> inferred);
    void setShapes(std::shared_ptr<const InferredShapes> shapes);
    void check(std::shared_ptr<const InferredShapes> inferred);
    void giveUp(const QString& reason);
    void finish(std::vector<Diagnostic> problems);

    Document& document_;
    std::shared_ptr<const InferredShapes> shapes_;
    std::vector<Diagnostic> problems_;
    bool isFinished_ = false;
    Job job_;
    Job measuring_;
};

} // namespace graphloupe
