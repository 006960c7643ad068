#include "core/run/long_list.h"

namespace graphloupe {

bool isLongList(const Datum& datum) {
    return datum.is(Datum::Kind::List) && datum.itemsInPlace().size() >= shortestLongList;
}

std::uint64_t bytesOf(const Datum& datum) {
    std::uint64_t bytes = 0;
    if (datum.hasItems()) {
        for (const Datum& item : datum.itemsInPlace()) {
            bytes += bytesOf(item);
        }
    } else if (!datum.isTensor()) {
        return 0;
    } else if (const auto* data = std::get_if<Bytes>(&datum.tensor().storage)) {
        bytes = data->size();
    } else if (const auto* strings = std::get_if<StringData>(&datum.tensor().storage)) {
        for (const std::string& text : **strings) {
            bytes += text.size();
        }
    }
    return bytes;
}

std::uint64_t ListTotals::bytesOf(const Datum& list) {
    const std::span<const Datum> items = list.itemsInPlace();
    while (bytes_.size() <= items.size()) {
        bytes_.push_back(bytes_.back() + graphloupe::bytesOf(items[bytes_.size() - 1]));
    }
    return bytes_[items.size()];
}

const Statistics& ListTotals::statisticsOf(const Datum& list) {
    const std::span<const Datum> items = list.itemsInPlace();
    while (statistics_.size() <= items.size()) {
        Statistics next = statistics_.back();
        next.append(computeStatistics(items[statistics_.size() - 1]));
        statistics_.push_back(next);
    }
    return statistics_[items.size()];
}

} // namespace graphloupe
