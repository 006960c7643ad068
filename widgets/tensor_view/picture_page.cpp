#include "widgets/tensor_view/picture_page.h"

#include "core/ir/elements.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/flow_layout.h"
#include "widgets/controls/parts.h"
#include "widgets/tensor_view/number_text.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QSpinBox>
#include <QToolButton>

namespace graphloupe {
namespace {

constexpr std::int64_t planeLimit = 4096;

/// Those that have more than one index.
std::vector<int> longAxes(const TensorSlice& slice) {
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(slice.axes); ++axis) {
        if (slice.axes[axis].size > 1) {
            axes.push_back(axis);
        }
    }
    return axes;
}

bool couldBeColors(const TensorSlice::Axis& axis) {
    return axis.size == 3 || axis.size == 4;
}

} // namespace

PicturePage::PicturePage(Mode mode)
    : mode_(mode), mosaic_(new Mosaic), fitColors_(iconButton("fit", tr("Fit the colours to the visible values"))),
      note_(plainLabel()), bar_(new QHBoxLayout) {
    fitColors_->setCheckable(true);
    theme::setLook(note_, theme::Look::Muted);
    note_->setIndent(8);
    bar_->setContentsMargins(8, 3, 6, 0);
    bar_->setSpacing(2);
    bar_->addWidget(fitColors_, 0, Qt::AlignTop);
    QBoxLayout* layout = tightColumn(this);
    layout->addLayout(bar_);
    layout->addWidget(note_);
    layout->addWidget(mosaic_, 1);
    connect(fitColors_, &QToolButton::toggled, this, &PicturePage::fetch);
    connect(mosaic_, &Mosaic::viewChanged, this, &PicturePage::fetch);
    connect(mosaic_, &Mosaic::hovered, this, &PicturePage::readOut);
    connect(mosaic_, &Mosaic::activated, this,
            [this](Mosaic::Place place) { Q_EMIT elementPicked(positionOf(place)); });
}

bool PicturePage::suits(Mode mode, const TensorSubject& subject) {
    const std::size_t rank = longAxes(subject.slice).size();
    return subject.dtype != DType::String &&
           (mode == Mode::HeatMap ||
            (rank >= 3 && (mode == Mode::Channels || std::ranges::any_of(subject.slice.axes, couldBeColors))));
}

void PicturePage::refresh(bool sameLayout) {
    hovering_.cancel();
    if (!sameLayout) {
        chooseAxes();
    }
    buildControls();
    showPlanes();
}

void PicturePage::chooseAxes() {
    std::vector<int> unused = longAxes(subject_.slice);
    const auto takeLast = [&] {
        const int axis = unused.empty() ? noAxis : unused.back();
        std::erase(unused, axis);
        return axis;
    };
    axes_[Planes] = noAxis;
    if (mode_ == Mode::Rgb) {
        // Channels first is the most common layout, then channels last.
        std::vector<int> candidates{unused[unused.size() - 3], unused.back()};
        candidates.insert(candidates.end(), unused.begin(), unused.end());
        axes_[Planes] =
            *std::ranges::find_if(candidates, [&](int axis) { return couldBeColors(subject_.slice.axes[axis]); });
        std::erase(unused, axes_[Planes]);
    }
    const auto sizeFromEnd = [&](int place) { return subject_.slice.axes[unused.end()[-place]].size; };
    // Feature maps are mostly square, which tells channels last from channels first.
    if (mode_ == Mode::Channels && sizeFromEnd(3) == sizeFromEnd(2) && sizeFromEnd(2) != sizeFromEnd(1)) {
        axes_[Planes] = takeLast();
    }
    axes_[Columns] = takeLast();
    axes_[Rows] = takeLast();
    if (mode_ == Mode::Channels && axes_[Planes] == noAxis) {
        axes_[Planes] = takeLast();
    }
    indices_.assign(subject_.slice.axes.size(), 0);
}

void PicturePage::assign(Role role, int axis) {
    if (const auto holder = std::ranges::find(axes_, axis); holder != axes_.end()) {
        *holder = axes_[role];
    }
    axes_[role] = axis;
    buildControls();
    showPlanes();
}

void PicturePage::reveal(std::int64_t position) {
    const Sizes coordinates = coordinatesOf(position, subject_.sizes);
    std::ranges::transform(subject_.slice.axes, indices_.begin(), [&](const TensorSlice::Axis& axis) {
        return (coordinates[axis.source] - axis.start) / axis.step;
    });
    buildControls();
    showPlanes();
}

QWidget* PicturePage::axisChooser(Role role) {
    auto* box = new QComboBox;
    for (const int axis : longAxes(subject_.slice)) {
        const TensorSlice::Axis& candidate = subject_.slice.axes[axis];
        const bool excluded =
            mode_ == Mode::Rgb && (role == Planes ? !couldBeColors(candidate) : axis == axes_[Planes]);
        if (!excluded) {
            box->addItem(std::array{tr("C: axis %1"), tr("Y: axis %1"), tr("X: axis %1")}[role].arg(candidate.source),
                         axis);
        }
    }
    box->setCurrentIndex(box->findData(axes_[role]));
    connect(box, &QComboBox::currentIndexChanged, this,
            [this, role, box] { assign(role, box->currentData().toInt()); });
    return box;
}

QWidget* PicturePage::indexChooser(int axis) {
    const TensorSlice::Axis held = subject_.slice.axes[axis];
    auto* box = new QSpinBox;
    const auto index = [&](std::int64_t within) { return static_cast<int>(held.at(within)); };
    box->setRange(std::min(index(0), index(held.size - 1)), std::max(index(0), index(held.size - 1)));
    box->setPrefix(tr("axis %1 = ").arg(held.source));
    box->setSingleStep(static_cast<int>(std::abs(held.step)));
    box->setValue(index(indices_[axis]));
    connect(box, &QSpinBox::valueChanged, this, [this, axis, held](int value) {
        indices_[axis] = (value - held.start) / held.step;
        showPlanes();
    });
    return box;
}

void PicturePage::buildControls() {
    if (controls_) {
        controls_->hide();
        controls_->setParent(nullptr);
        controls_->deleteLater();
    }
    controls_ = new QWidget;
    auto* flow = new FlowLayout(controls_, {3, 3});
    const auto add = [&](const QString& title, QWidget* chooser) {
        chooser->setAccessibleName(title);
        chooser->setToolTip(title);
        flow->addWidget(chooser);
    };
    if (axes_[Rows] != noAxis) {
        add(tr("Rows"), axisChooser(Rows));
        add(tr("Columns"), axisChooser(Columns));
    }
    if (axes_[Planes] != noAxis) {
        add(tr("Channels"), axisChooser(Planes));
    }
    for (const int axis : longAxes(subject_.slice)) {
        if (std::ranges::find(axes_, axis) == axes_.end()) {
            add(tr("Index along axis %1").arg(subject_.slice.axes[axis].source), indexChooser(axis));
        }
    }
    bar_->insertWidget(0, controls_, 1);
}

void PicturePage::showPlanes() {
    const TensorSlice& slice = subject_.slice;
    planes_ = {slice.offset, {}};
    for (int axis = 0; axis < std::ssize(slice.axes); ++axis) {
        if (std::ranges::find(axes_, axis) == axes_.end()) {
            planes_.offset += indices_[axis] * slice.axes[axis].stride;
        }
    }
    for (const int axis : axes_) {
        planes_.axes.push_back(axis == noAxis ? TensorSlice::Axis{} : slice.axes[axis]);
    }
    std::int64_t& planes = planes_.axes[Planes].size;
    note_->setText(planes > planeLimit         ? tr("First %1 channels").arg(countText(planeLimit))
                   : isComplex(subject_.dtype) ? tr("Magnitudes")
                                               : QString());
    note_->setVisible(!note_->text().isEmpty());
    planes = std::min(planes, mode_ == Mode::Rgb ? 3 : planeLimit);
    channel_.cancel();
    mosaic_->setPlanes(planes_, mode_ == Mode::Rgb);
}

void PicturePage::fetch() {
    const auto region = mosaic_->regionInSight();
    if (!region) {
        return;
    }
    TensorQuery query = subject_.query(TensorQuery::Kind::Tile);
    query.slice = planes_.narrowed(Planes, region->first.plane, region->count.plane)
                      .narrowed(Rows, region->first.row, region->count.row)
                      .narrowed(Columns, region->first.column, region->count.column);
    query.rows = region->cells.height();
    query.columns = region->cells.width();
    channel_.ask(subject_.source, query, [this, region](const TensorAnswer& answer) {
        const Statistics range = fitColors_->isChecked() ? computeStatistics(answer.data) : subject_.statistics;
        mosaic_->setTile(*region, answer.data.tensor(), range.min, range.max);
    });
}

std::int64_t PicturePage::positionOf(Mosaic::Place place) const {
    return planes_.position((place.plane * planes_.axes[Rows].size + place.row) * planes_.axes[Columns].size +
                            place.column);
}

void PicturePage::readOut(Mosaic::Place place) {
    const std::int64_t position = positionOf(place);
    TensorQuery query = subject_.query(TensorQuery::Kind::Cells);
    query.rows = 1;
    query.columns = 3;
    query.slice = {position, {mode_ == Mode::Rgb ? planes_.axes[Planes] : TensorSlice::Axis{}}};
    hovering_.ask(subject_.source, query, [this, position](const TensorAnswer& answer) {
        const Tensor& elements = answer.data.tensor();
        QString text = subject_.readout(position, elements, 0);
        for (std::int64_t channel = 1; channel < elements.elementCount(); ++channel) {
            text += ", " + QString::fromStdString(elementText(elements, channel));
        }
        Q_EMIT readoutChanged(text);
    });
}

} // namespace graphloupe
