#include "core/run/map_tensors.h"

namespace graphloupe {

Datum mapItems(const Datum& datum, const std::function<Datum(const Datum&, std::size_t)>& change) {
    if (!datum.hasItems() || datum.itemsInPlace().empty()) {
        return datum;
    }
    std::vector<Datum> items;
    for (const Datum& item : datum.itemsInPlace()) {
        items.push_back(change(item, items.size()));
    }
    switch (datum.kind()) {
    case Datum::Kind::List: return Datum::ofList(std::move(items), datum.itemType());
    case Datum::Kind::Tuple: return Datum::ofTuple(std::move(items));
    case Datum::Kind::Dict: return Datum::ofDict(datum.keys(), std::move(items));
    default: return Datum::ofObject(datum.text(), datum.keys(), std::move(items));
    }
}

Datum mapTensors(const Datum& datum, const std::function<Tensor(const Tensor&)>& change) {
    if (datum.isTensor()) {
        return Datum::ofTensor(change(datum.tensor()));
    }
    return mapItems(datum, [&](const Datum& item, std::size_t) { return mapTensors(item, change); });
}

} // namespace graphloupe
