#include "widgets/common/plain_text.h"

#include "core/base/text.h"

#include <QLabel>
#include <QTextDocument>

namespace graphloupe {

QString displayText(std::string_view bytes) {
    return QString::fromStdString(printable(bytes));
}

QLabel* plainLabel(const QString& text, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text : Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

QString toQString(const std::filesystem::path& path) {
    return QString::fromStdU16String(path.u16string());
}

std::filesystem::path toPath(const QString& path) {
    return path.toStdU16String();
}

} // namespace graphloupe
