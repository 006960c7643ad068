#pragma once

#include "widgets/tensor_view/tensor_source.h"

#include <QWidget>

namespace graphloupe {

/// Shows one value of any kind and size: its statistics, and its elements as a table, a picture or a distribution.
class TensorView : public QWidget {
    Q_OBJECT

public:
    enum class Page : std::uint8_t { Table, HeatMap, Channels, Rgb, Histogram, Top, Value };

    /// A word beside the name, such as "replaced".
    struct Badge {
        QString text;
        QString explanation;
    };

    explicit TensorView(QWidget* parent = nullptr);
    ~TensorView() override;

    /// Opens the page that suits the value. Slice, scroll position and zoom stay where the shape is the same.
    void setSource(std::shared_ptr<TensorSource> source, const QString& name, const QList<Badge>& badges = {});
    /// In place of a value. `action`, if given, is offered as a button.
    void showMessage(const QString& name, const QString& message, QAction* action = nullptr);
    /// Greys out what is shown and marks it as out of date, until the next source has answered.
    void markStale();

    Page page() const;
    /// As the user's choice: it holds for this value, and for later ones of the same sort.
    void setPage(Page page);
    /// Brings the first NaN or infinity into sight, once the source has answered.
    void revealNonFinite();
    /// Adds a button beside Copy and Export.
    void addTool(QWidget* tool);
    /// As .npy, .npz, .pb or .csv, of the slice where there is one. It happens in the background.
    void exportTo(const QString& path);

    /// Whether what is shown lags behind the source.
    bool isBusy() const;

Q_SIGNALS:
    /// For the user, in passing: a finished export or a failed one.
    void notice(const QString& message, bool isError);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace graphloupe
