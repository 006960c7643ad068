#include "core/run/same_stored.h"

#include "core/base/source_file.h"

#include <algorithm>

namespace graphloupe {

bool isSameStored(const Datum& a, const Datum& b) {
    if (!a.isTensor() || !b.isTensor()) {
        if (a.hasItems() && a.kind() == b.kind() && !a.items().empty()) {
            return (a.is(Datum::Kind::List) || a.is(Datum::Kind::Tuple) || a.keys() == b.keys()) &&
                   std::ranges::equal(a.items(), b.items(), isSameStored);
        }
        return a == b;
    }
    const auto* first = std::get_if<FileData>(&a.tensor().storage);
    const auto* second = std::get_if<FileData>(&b.tensor().storage);
    if (!first || !second) {
        return !first && !second && a == b;
    }
    return a.tensor().dtype == b.tensor().dtype && a.tensor().sizes == b.tensor().sizes &&
           first->offset == second->offset && first->file->stamp() == second->file->stamp();
}

bool areSameStored(const std::map<std::string, Datum>& a, const std::map<std::string, Datum>& b) {
    return std::ranges::equal(a, b, [](const auto& first, const auto& second) {
        return first.first == second.first && isSameStored(first.second, second.second);
    });
}

} // namespace graphloupe
