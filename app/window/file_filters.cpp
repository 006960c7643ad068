#include "app/window/file_filters.h"

#include "core/ir/dialect.h"
#include "widgets/common/plain_text.h"

#include <QObject>
#include <QStringList>

namespace graphloupe {

QString fileFilter(const FormatInfo& format) {
    return QStringLiteral("%1 (*%2)").arg(displayText(format.title), displayText(format.extension));
}

QString openFilters() {
    QStringList filters{QObject::tr("All files (*)")};
    for (const FormatInfo& first : allFormats()) {
        QStringList patterns;
        for (const FormatInfo& format : allFormats()) {
            if (format.dialect == first.dialect) {
                patterns << '*' + displayText(format.extension);
                for (const std::string_view extension : format.otherExtensions) {
                    patterns << '*' + displayText(extension);
                }
            }
        }
        filters << QStringLiteral("%1 (%2)").arg(displayText(first.dialect->conventions.name), patterns.join(' '));
    }
    filters.removeDuplicates();
    filters << QObject::tr("Weights (*.pt *.pth *.bin *.safetensors *.ckpt *.npz *.npy)");
    return filters.join(";;");
}

} // namespace graphloupe
