#pragma once

#include "widgets/compare/comparison.h"

#include <QWidget>

namespace graphloupe {

class Banner;
class FindingsPanel;
class LinkedCanvases;
class PairTensors;

/// Two models side by side, with their differences in structure and in numbers. It deletes itself when it closes.
class CompareWindow : public QWidget {
    Q_OBJECT

public:
    CompareWindow(std::function<Comparison::Models(Progress&)> load, const QString& titleOfA, const QString& titleOfB,
                  QWidget* parent = nullptr);
    ~CompareWindow() override;

    Comparison& comparison() { return comparison_; }
    /// Runs first, unless the last run had the present options.
    void goToFirstDivergence();
    /// As CSV where the path says so, and otherwise as JSON.
    void saveReport(const QString& path);

private:
    QWidget* buildToolBar();
    QWidget* buildRunControls();
    void showOutcome();
    void showPair(const ValuePair& pair);
    void followCanvas(bool inB);
    /// The value that is selected in that canvas, or the first result of the selected node.
    ValueId selectedValue(bool inB) const;

    Comparison comparison_;
    Banner* banner_;
    LinkedCanvases* canvases_;
    FindingsPanel* findings_;
    PairTensors* tensors_;
    bool isRunCurrent_ = false;
};

} // namespace graphloupe
