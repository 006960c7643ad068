#include "core/base/csv.h"

#include <QByteArray>

namespace graphloupe {

std::string csvField(const std::string& text) {
    // A spreadsheet would take text that starts like this for a formula.
    const bool formula = text.find_first_of("=+-@\t\r") == 0;
    return (formula ? "\"'" : "\"") + QByteArray::fromStdString(text).replace('"', "\"\"").toStdString() + '"';
}

} // namespace graphloupe
