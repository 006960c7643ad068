#pragma once

#include "core/layout/scene.h"

#include <QWidget>

#include <memory>
#include <vector>

namespace graphloupe {

/// Says which kind of operator each colour stands for, in the bars of folded groups and on nodes.
class KindLegend : public QWidget {
public:
    explicit KindLegend(QWidget* parent);

    /// Lists the kinds that the scene's folded groups hold.
    void describe(const std::shared_ptr<const Scene>& scene);
    bool isEmpty() const { return kinds_.empty(); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::weak_ptr<const Scene> described_;
    std::vector<OperatorKind> kinds_;
};

} // namespace graphloupe
