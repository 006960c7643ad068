#include "widgets/tensor_view/fitting_page.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace graphloupe {

namespace {

bool looksLikeAttention(const TensorSubject& subject, const Sizes& sizes, const QString& name) {
    const Statistics& statistics = subject.statistics;
    const auto keys = static_cast<double>(sizes.back());
    const bool rowsSumToOne = statistics.min >= 0 && statistics.max <= 1 && std::abs(statistics.mean * keys - 1) < 0.01;
    const bool isNamedSo =
        name.contains("attn", Qt::CaseInsensitive) || name.contains("attention", Qt::CaseInsensitive);
    return rowsSumToOne || (isNamedSo && sizes.back() == sizes.end()[-2]);
}

bool looksLikeImage(const Sizes& sizes) {
    constexpr std::int64_t smallestSide = 8;
    const auto last = std::span(sizes).last(3);
    return last[1] >= smallestSide &&
           ((last[0] == 3 && last[2] >= smallestSide) || ((last[2] == 3 || last[2] == 4) && last[0] >= smallestSide));
}

} // namespace

TensorView::Page fittingPage(const TensorSubject& subject, const QString& name) {
    using Page = TensorView::Page;
    constexpr std::int64_t mostForTable = 64;
    if (elementCount(subject.sizes) == 1) {
        return Page::Value;
    }
    const Sizes sizes = subject.slice.sizes();
    const auto longAxes = std::ranges::count_if(sizes, [](std::int64_t size) { return size > 1; });
    const bool holdsSignal = isFloat(subject.dtype) || bitsPerElement(subject.dtype) == 8;
    if (!holdsSignal || longAxes < 2 || sizes.size() < 3 || subject.slice.count() <= mostForTable) {
        return Page::Table;
    }
    if (looksLikeAttention(subject, sizes, name)) {
        return Page::HeatMap;
    }
    if (sizes.size() <= 4 && looksLikeImage(sizes)) {
        return Page::Rgb;
    }
    if (sizes.size() < 4 || sizes.back() == 1) {
        return Page::Table;
    }
    return longAxes > 2 ? Page::Channels : Page::HeatMap;
}

} // namespace graphloupe
