#include "core/analysis/tensor_query.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/elements.h"
#include "core/ir/slice_reader.h"

#include <algorithm>
#include <cmath>

namespace graphloupe {
namespace {

constexpr std::size_t listedItems = 10'000;

const Datum& itemAt(const Datum& value, const std::vector<std::uint32_t>& path) {
    const Datum* item = &value;
    for (const std::uint32_t index : path) {
        if (!item->hasItems() || index >= item->items().size()) {
            fail("{} has no item {}", typeText(item->type()), index);
        }
        item = &item->items()[index];
    }
    return *item;
}

std::string whyUnreadable(const Tensor& tensor) {
    try {
        tensor.loadedRange(0, tensor.isMissing() ? 0 : std::min<std::int64_t>(1, tensor.elementCount()));
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

void listItems(const Datum& container, TensorAnswer& answer) {
    const bool keyed = container.is(Datum::Kind::Dict) || container.is(Datum::Kind::Object);
    answer.itemCount = std::ssize(container.items());
    for (std::size_t i = 0; i < std::min(container.items().size(), listedItems); ++i) {
        answer.items.push_back(
            {keyed ? datumText(container.keys()[i]) : std::to_string(i), datumText(container.items()[i])});
    }
}

Statistics sliceStatistics(const Tensor& tensor, const TensorSlice& slice, Progress& progress) {
    if (tensor.dtype == DType::String) {
        return {.count = slice.count()};
    }
    Statistics result;
    forEachRun(tensor, slice, progress,
               [&](std::int64_t, std::span<const double> run) { result.append(computeStatistics(run)); });
    for (std::int64_t* first : {&result.firstNan, &result.firstInf}) {
        *first = *first < 0 ? *first : slice.position(*first);
    }
    return result;
}

TensorAnswer summarize(const Datum& value, const std::optional<TensorSlice>& slice, Progress& progress) {
    TensorAnswer answer{.kind = value.kind(), .type = value.type(), .text = datumText(value)};
    if (value.hasItems()) {
        listItems(value, answer);
        answer.statistics = computeStatistics(value, progress);
    } else if (const auto tensor = asTensor(value)) {
        answer.type = tensor->type();
        answer.unreadable = whyUnreadable(*tensor);
        if (answer.unreadable.empty()) {
            answer.statistics =
                slice ? sliceStatistics(*tensor, *slice, progress) : computeStatistics(*tensor, progress);
        }
    }
    return answer;
}

Tensor cells(const Tensor& tensor, const TensorSlice& slice, const TensorQuery& query, Progress& progress) {
    const std::int64_t rows = std::min(query.rows, slice.rows() - query.firstRow);
    const std::int64_t columns = std::min(query.columns, slice.columns() - query.firstColumn);
    const auto position = [&](std::int64_t i) {
        return slice.position((query.firstRow + i / columns) * slice.columns() + query.firstColumn + i % columns);
    };
    return gatherElements(tensor, {rows, columns}, position, progress);
}

/// Keeps whichever would be the worse to overlook.
void pool(double& cell, double number) {
    if (!(std::abs(number) <= std::abs(cell)) && !std::isnan(cell)) {
        cell = number;
    }
}

Tensor tile(const Tensor& tensor, TensorSlice slice, const TensorQuery& query, Progress& progress) {
    if (slice.axes.size() != 3 || query.rows < 1 || query.columns < 1) {
        fail("a tile needs planes, rows and columns");
    }
    const Sizes sizes{slice.axes[0].size, std::min(query.rows, slice.axes[1].size),
                      std::min(query.columns, slice.axes[2].size)};
    std::vector<double> pooled(elementCount(sizes));
    // The order of pooling is free, so the tensor is read in the order it is stored.
    const TensorSlice target = TensorSlice::whole(sizes);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        slice.axes[axis].source = static_cast<std::int64_t>(axis);
    }
    std::ranges::stable_sort(slice.axes, std::greater(), [](const TensorSlice::Axis& axis) {
        return axis.size == 1 ? INT64_MAX : std::abs(axis.stride);
    });
    const auto cellOffset = [&](const TensorSlice::Axis& axis, std::int64_t index) {
        return index * sizes[axis.source] / axis.size * target.axes[axis.source].stride;
    };
    const TensorSlice::Axis& inner = slice.axes[2];
    const std::int64_t innerCells = sizes[inner.source];
    forEachRun(tensor, slice, progress, [&](std::int64_t index, std::span<const double> run) {
        while (!run.empty()) {
            const std::int64_t line = index / inner.size;
            const std::int64_t along = index % inner.size;
            double& cell = pooled[cellOffset(slice.axes[0], line / slice.axes[1].size) +
                                  cellOffset(slice.axes[1], line % slice.axes[1].size) + cellOffset(inner, along)];
            const std::int64_t nextCell =
                ((along * innerCells / inner.size + 1) * inner.size + innerCells - 1) / innerCells;
            const auto count = std::min<std::size_t>(run.size(), nextCell - along);
            for (const double number : run.first(count)) {
                pool(cell, number);
            }
            run = run.subspan(count);
            index += static_cast<std::int64_t>(count);
        }
    });
    const auto fill = [&](std::span<std::byte> out) {
        std::ranges::copy(std::as_bytes(std::span(pooled)), out.data());
    };
    return Tensor::fromBytes(DType::Float64, sizes, Bytes::build(pooled.size() * sizeof(double), fill));
}

std::vector<std::int64_t> histogram(const Tensor& tensor, const TensorSlice& slice, const TensorQuery& query,
                                    Progress& progress) {
    std::vector<std::int64_t> bins(std::max<std::int64_t>(query.count, 1));
    // In halves, so that no difference overflows.
    const double halfRange = query.high / 2 - query.low / 2;
    const double scale = halfRange > 0 ? std::min(static_cast<double>(bins.size()) / halfRange, 1e308) : 0;
    forEachRun(tensor, slice, progress, [&](std::int64_t, std::span<const double> run) {
        for (const double number : run) {
            if (number >= query.low && number <= query.high) {
                const auto bin = static_cast<std::int64_t>((number / 2 - query.low / 2) * scale);
                ++bins[std::min(bin, std::ssize(bins) - 1)];
            }
        }
    });
    return bins;
}

double deviation(const Tensor& tensor, const TensorSlice& slice, const TensorQuery& query, Progress& progress) {
    // In units of the largest magnitude, no square overflows or vanishes.
    const double unit = std::max(query.high, std::numeric_limits<double>::min());
    const double mean = query.low / unit;
    double squares = 0;
    double count = 0;
    forEachRun(tensor, slice, progress, [&](std::int64_t, std::span<const double> run) {
        for (const double number : run) {
            if (std::isfinite(number)) {
                const double distance = number / unit - mean;
                squares += distance * distance;
                ++count;
            }
        }
    });
    return unit * std::sqrt(squares / count);
}

/// Higher comes first; NaN does not come at all.
double score(TensorQuery::Order order, double number) {
    switch (order) {
    case TensorQuery::Order::Largest: return number;
    case TensorQuery::Order::Smallest: return -number;
    case TensorQuery::Order::Magnitude: return std::abs(number);
    case TensorQuery::Order::NonFinite: break;
    }
    return std::isfinite(number) ? std::numeric_limits<double>::quiet_NaN() : 0;
}

std::vector<std::int64_t> topPositions(const Tensor& tensor, const TensorSlice& slice, const TensorQuery& query,
                                       Progress& progress) {
    // A heap of (-score, index), whose front is the first to drop out.
    std::vector<std::pair<double, std::int64_t>> best;
    const auto wanted = static_cast<std::size_t>(std::max<std::int64_t>(query.count, 1));
    forEachRun(tensor, slice, progress, [&](std::int64_t index, std::span<const double> run) {
        for (const double number : run) {
            const double key = -score(query.order, number);
            if (best.size() < wanted ? !std::isnan(key) : key < best.front().first) {
                best.emplace_back(key, index);
                std::ranges::push_heap(best);
                if (best.size() > wanted) {
                    std::ranges::pop_heap(best);
                    best.pop_back();
                }
            }
            ++index;
        }
    });
    std::ranges::sort_heap(best);
    std::vector<std::int64_t> positions;
    for (const auto& [key, index] : best) {
        positions.push_back(slice.position(index));
    }
    return positions;
}

Tensor tensorToRead(const Datum& value) {
    const auto tensor = asTensor(value);
    if (!tensor) {
        fail("{} has no elements", typeText(value.type()));
    }
    // Each read of a sparse tensor goes through all its indices.
    const bool densify = std::holds_alternative<SparseData>(tensor->storage) && tensor->byteCount() < (1U << 28);
    return densify ? tensor->loaded() : *tensor;
}

} // namespace

TensorAnswer answerQuery(const Datum& value, const TensorQuery& query, Progress& progress) {
    using Kind = TensorQuery::Kind;
    const Datum& item = itemAt(value, query.item);
    if (query.kind == Kind::Summary) {
        return summarize(item, query.slice, progress);
    }
    if (query.kind == Kind::Whole && !query.slice) {
        return {.data = item};
    }
    const Tensor tensor = tensorToRead(item);
    const TensorSlice slice = query.slice.value_or(TensorSlice::whole(tensor.sizes));
    switch (query.kind) {
    case Kind::Cells: return {.data = Datum::ofTensor(cells(tensor, slice, query, progress))};
    case Kind::Tile: return {.data = Datum::ofTensor(tile(tensor, slice, query, progress))};
    case Kind::Histogram: return {.numbers = histogram(tensor, slice, query, progress)};
    case Kind::Deviation: return {.data = Datum::ofFloat(deviation(tensor, slice, query, progress))};
    case Kind::Top: {
        const std::vector<std::int64_t> positions = topPositions(tensor, slice, query, progress);
        const Tensor elements =
            gatherElements(tensor, {std::ssize(positions)}, [&](std::int64_t i) { return positions[i]; });
        return {.data = Datum::ofTensor(elements), .numbers = positions};
    }
    default: return {.data = Datum::ofTensor(gatherSlice(tensor, slice, progress))};
    }
}

} // namespace graphloupe
