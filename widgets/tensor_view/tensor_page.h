#pragma once

#include "widgets/tensor_view/tensor_source.h"

#include <QWidget>

namespace graphloupe {

/// The elements that a page shows: a slice of one tensor, with at least one element.
struct TensorSubject {
    std::shared_ptr<TensorSource> source;
    std::vector<std::uint32_t> item;
    DType dtype = DType::Unknown;
    /// Of the whole tensor.
    Sizes sizes;
    TensorSlice slice;
    /// Of the slice.
    Statistics statistics;

    TensorQuery query(TensorQuery::Kind kind) const { return {.kind = kind, .item = item, .slice = slice}; }
    /// Whether the same positions are meant, whatever they hold.
    bool hasLayoutOf(const TensorSubject& other) const;
    /// `[0, 3] = 1.5`, where the element at `position` is the `index`th of `elements`.
    QString readout(std::int64_t position, const Tensor& elements, std::int64_t index) const;
};

/// One way to look at a subject.
class TensorPage : public QWidget {
    Q_OBJECT

public:
    void present(TensorSubject subject);
    virtual bool isBusy() const { return channel_.isBusy(); }

Q_SIGNALS:
    /// What is under the cursor.
    void readoutChanged(const QString& text);
    /// The user wants to see the element at this flat position among its neighbours.
    void elementPicked(std::int64_t position);
    void failed(const QString& message);

protected:
    /// Asks the new subject for what is in sight. With `sameLayout`, the user's place is to be kept.
    virtual void refresh(bool sameLayout) = 0;
    QueryChannel makeChannel();

    TensorSubject subject_;
    QueryChannel channel_ = makeChannel();
};

} // namespace graphloupe
