#pragma once

#include "widgets/theme/theme.h"

#include <QVariant>

#include <filesystem>

/// What the window remembers between starts.
namespace graphloupe::settings {

QVariant value(const QString& key, const QVariant& fallback = {});
void setValue(const QString& key, const QVariant& value);

theme::Mode themeMode();
void setThemeMode(theme::Mode mode);

/// The latest first.
QStringList recentFiles();
void addRecentFile(const std::filesystem::path& path);
void clearRecentFiles();

} // namespace graphloupe::settings
