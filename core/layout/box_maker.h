#pragma once

#include "core/layout/scene.h"

namespace graphloupe {

/// Gives boxes their text and their size.
class BoxMaker {
public:
    /// The scene needs no panels yet.
    BoxMaker(const Scene& scene, const TextMetrics& metrics) : scene_(scene), model_(*scene.model), metrics_(metrics) {}

    Box node(NodeId id) const;
    Box folded(GroupId id) const;
    /// Sized for its header alone.
    Box open(GroupId id) const;
    Box input(ValueId id) const;
    Box output(ValueId id, std::uint32_t slot) const;
    Box stub(ValueId id, const QString& caption = {}) const;

    const TextMetrics& metrics() const { return metrics_; }

private:
    void addOperandRows(Box& box) const;
    void addAttributeRows(Box& box) const;
    QString operandName(NodeId node, std::uint32_t slot) const;
    Box::Row borderRow(const QString& name, const std::vector<ValueId>& values) const;
    Box terminal(Box::Kind kind, ValueId id) const;
    double headerWidth(const Box& box) const;
    void fit(Box& box, double smallestWidth) const;

    const Scene& scene_;
    const Model& model_;
    const TextMetrics& metrics_;
};

} // namespace graphloupe
