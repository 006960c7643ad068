#pragma once

#include "widgets/tensor_view/mosaic.h"
#include "widgets/tensor_view/tensor_page.h"

class QHBoxLayout;
class QLabel;
class QToolButton;

namespace graphloupe {

/// The elements as colours, with a choice of what each axis is for.
class PicturePage : public TensorPage {
    Q_OBJECT

public:
    enum class Mode : std::uint8_t { HeatMap, Channels, Rgb };

    explicit PicturePage(Mode mode);

    static bool suits(Mode mode, const TensorSubject& subject);
    /// Moves the axes that are held at one index to where the element at this flat position is.
    void reveal(std::int64_t position);
    bool isBusy() const override { return channel_.isBusy() || hovering_.isBusy(); }

protected:
    void refresh(bool sameLayout) override;

private:
    enum Role : std::uint8_t { Planes, Rows, Columns };
    static constexpr int noAxis = -1;

    void chooseAxes();
    void assign(Role role, int axis);
    void buildControls();
    QWidget* axisChooser(Role role);
    QWidget* indexChooser(int axis);
    void showPlanes();
    void fetch();
    void readOut(Mosaic::Place place);
    std::int64_t positionOf(Mosaic::Place place) const;

    Mode mode_;
    Mosaic* mosaic_;
    QWidget* controls_ = nullptr;
    QToolButton* fitColors_;
    QLabel* note_;
    QHBoxLayout* bar_;
    QueryChannel hovering_ = makeChannel();
    /// By role, an axis of the subject's slice.
    std::array<int, 3> axes_{noAxis, noAxis, noAxis};
    /// Where each of the other axes is held.
    Sizes indices_;
    TensorSlice planes_;
};

} // namespace graphloupe
