#pragma once

#include <QSplitter>

#include <array>

namespace graphloupe {

class PanelStack;

/// The stacks of panels around the canvas. Their sizes, and which are shown, are remembered.
class PanelLayout : public QSplitter {
    Q_OBJECT

public:
    /// Tensor is the lower part of the right side.
    enum class Side : std::uint8_t { Left, Right, Bottom, Tensor };

    /// Source text needs a wider left side, so that has a size of its own.
    PanelLayout(QWidget* center, bool hasSource, QWidget* parent = nullptr);

    PanelStack& stack(Side side) const { return *stacks_[static_cast<std::size_t>(side)]; }
    bool isShown(Side side) const;
    /// As the user's choice, for later documents too.
    void setShown(Side side, bool shown);
    /// Null where no stack has such a panel.
    QWidget* bringUp(const QString& panel);
    /// For a run that has stopped. Where the right side is too short for two panels, the upper one folds away, unless
    /// the user has brought it back since the tensor was last hidden.
    void makeRoomForTensor();
    /// Back to the defaults.
    void reset();

Q_SIGNALS:
    void changed();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void restoreSizes();
    void rememberSizes();
    QWidget* paneOf(Side side) const;
    QString sizeKey(Side side) const;

    std::array<PanelStack*, 4> stacks_;
    QSplitter* middle_;
    QSplitter* right_;
    bool hasSource_;
    bool hasMadeRoom_ = false;
};

} // namespace graphloupe
