#include "widgets/document/origin.h"

#include "core/base/error.h"
#include "widgets/common/plain_text.h"

#include <QObject>

namespace graphloupe {

Origin Origin::ofBytes(std::string bytes, QString name) {
    return {.bytes = std::make_shared<const std::string>(std::move(bytes)), .name = std::move(name)};
}

QString Origin::title() const {
    if (!path.empty()) {
        return toQString(path.filename());
    }
    return name.isEmpty() ? QObject::tr("Pasted text") : name;
}

Model Origin::read(Progress& progress) const {
    if (history) {
        return *history->current();
    }
    if (!bytes && copy.empty() && path.empty()) {
        fail("{} has not been saved yet", name.toStdString());
    }
    return bytes ? readModelFromMemory(*bytes, options, progress)
                 : readModel(copy.empty() ? path : copy, options, progress);
}

} // namespace graphloupe
