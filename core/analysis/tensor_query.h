#pragma once

#include "core/analysis/statistics.h"
#include "core/ir/tensor_slice.h"

#include <optional>

/// Questions about a value whose answers are small however large the value is. Both cross the wire, so the same code
/// answers in the worker for computed values and on a background thread for weights.
namespace graphloupe {

struct TensorQuery {
    enum class Kind : std::uint8_t {
        Summary,   ///< Type, statistics, and a container's items.
        Whole,     ///< The value itself, or the slice of it.
        Cells,     ///< `rows` by `columns` elements of the slice as a table, from `firstRow` and `firstColumn`.
        Tile,      ///< The planes of a slice of rank 3, each shrunk to `rows` by `columns`.
        Histogram, ///< `count` bins from `low` to `high`.
        Top,       ///< The first `count` elements in `order`.
        Deviation, ///< The standard deviation of the finite elements, whose mean is `low` and largest magnitude `high`.
    };
    enum class Order : std::uint8_t { Largest, Smallest, Magnitude, NonFinite };

    Kind kind = Kind::Summary;
    /// The way down through lists, tuples, dicts and objects.
    std::vector<std::uint32_t> item;
    /// Absent for all elements.
    std::optional<TensorSlice> slice;
    std::int64_t firstRow = 0;
    std::int64_t firstColumn = 0;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t count = 0;
    double low = 0;
    double high = 0;
    Order order = Order::Largest;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.item, self.slice, self.firstRow, self.firstColumn, self.rows, self.columns,
                        self.count, self.low, self.high, self.order);
    }
};

struct TensorAnswer {
    struct Item {
        /// Its index, key or field name.
        std::string label;
        std::string text;

        static auto fields(auto& self) { return std::tie(self.label, self.text); }
    };

    // Summary.
    Datum::Kind kind = Datum::Kind::None;
    /// A number is a tensor of rank 0 to all other queries.
    Type type;
    std::string text;
    /// Why a tensor's elements cannot be read, or empty.
    std::string unreadable;
    Statistics statistics;
    /// The first 10,000 of `itemCount`.
    std::vector<Item> items;
    std::int64_t itemCount = 0;

    /// Deviation: a number. Whole, Cells and Top: the elements in their own dtype. Tile: float64, where a cell that
    /// stands for several elements is NaN if any is, and otherwise the one of the largest magnitude.
    Datum data;
    /// Top: flat positions in the tensor. Histogram: the count in each bin.
    std::vector<std::int64_t> numbers;

    static auto fields(auto& self) {
        return std::tie(self.kind, self.type, self.text, self.unreadable, self.statistics, self.items, self.itemCount,
                        self.data, self.numbers);
    }
};

/// Throws an Error where the query does not fit the value, or its data cannot be read.
TensorAnswer answerQuery(const Datum& value, const TensorQuery& query, Progress& progress = Progress::unwatched());

} // namespace graphloupe
