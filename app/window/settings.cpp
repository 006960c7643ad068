#include "app/window/settings.h"

#include "widgets/common/plain_text.h"

#include <QFileInfo>
#include <QSettings>

namespace graphloupe::settings {
namespace {

/// A version of the window that stores other things starts a group of its own.
const QString group = QStringLiteral("window.1/");
constexpr qsizetype mostRecentFiles = 9;

} // namespace

QVariant value(const QString& key, const QVariant& fallback) {
    return QSettings().value(group + key, fallback);
}

void setValue(const QString& key, const QVariant& value) {
    QSettings().setValue(group + key, value);
}

theme::Mode themeMode() {
    const QString name = value("theme").toString();
    return name == "light" ? theme::Mode::Light : name == "dark" ? theme::Mode::Dark : theme::Mode::System;
}

void setThemeMode(theme::Mode mode) {
    setValue("theme", mode == theme::Mode::Light ? "light" : mode == theme::Mode::Dark ? "dark" : "system");
    theme::apply(mode);
}

QStringList recentFiles() {
    return value("recent").toStringList();
}

void addRecentFile(const std::filesystem::path& path) {
    QStringList files = recentFiles();
    files.prepend(QFileInfo(toQString(path)).absoluteFilePath());
    files.removeDuplicates();
    setValue("recent", files.mid(0, mostRecentFiles));
}

void clearRecentFiles() {
    setValue("recent", QStringList());
}

} // namespace graphloupe::settings
