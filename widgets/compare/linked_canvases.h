#pragma once

#include "widgets/canvas/canvas.h"
#include "widgets/compare/comparison.h"

#include <QSplitter>

namespace graphloupe {

/// A's canvas and B's. Selecting, folding or moving in one does the same in the other.
class LinkedCanvases : public QSplitter {
    Q_OBJECT

public:
    LinkedCanvases(const Comparison& comparison, const QString& titleOfA, const QString& titleOfB);

    Canvas& canvas(bool ofB) const { return *canvases_[ofB]; }
    /// Selects and reveals. Either may be none.
    void reveal(NodeId ofA, NodeId ofB);
    void reveal(ValueId ofA, ValueId ofB);

Q_SIGNALS:
    /// The user selected something in that canvas.
    void picked(bool inB);
    void failed(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void goUp();
    void showStructure();
    void showErrors();
    void followSelection(bool fromB);
    void followMovement(bool fromB);
    void followFolds(bool fromB);

    const Comparison& comparison_;
    Canvas* canvases_[2];
    /// Each canvas's view before its user's latest movement.
    Viewport lastViews_[2];
};

} // namespace graphloupe
