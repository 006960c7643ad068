#include "widgets/tensor_view/tensor_page.h"

#include "core/ir/elements.h"

namespace graphloupe {

bool TensorSubject::hasLayoutOf(const TensorSubject& other) const {
    const auto sameAxis = [](const TensorSlice::Axis& a, const TensorSlice::Axis& b) {
        return a.source == b.source && a.size == b.size;
    };
    return source && other.source && std::ranges::equal(slice.axes, other.slice.axes, sameAxis);
}

QString TensorSubject::readout(std::int64_t position, const Tensor& elements, std::int64_t index) const {
    const std::string text = elementText(elements, index);
    return QString::fromStdString(coordinatesText(position, sizes) + " = " +
                                  (text == "-nan" && isFloat(dtype) ? "nan" : text));
}

void TensorPage::present(TensorSubject subject) {
    const bool sameLayout = subject.hasLayoutOf(subject_);
    subject_ = std::move(subject);
    channel_.cancel();
    refresh(sameLayout);
}

QueryChannel TensorPage::makeChannel() {
    return QueryChannel([this](const QString& message) { Q_EMIT failed(message); });
}

} // namespace graphloupe
