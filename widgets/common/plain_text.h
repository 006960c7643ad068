#pragma once

#include <QString>

#include <filesystem>
#include <string_view>

class QLabel;
class QWidget;

/// Qt takes text that looks like HTML for HTML. Whatever comes from a model goes through these.
namespace graphloupe {

/// Bytes from a model as one printable line.
QString displayText(std::string_view bytes);
/// A label that never interprets its text.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// A tooltip that shows exactly this text.
QString plainToolTip(const QString& text);

QString toQString(const std::filesystem::path& path);
std::filesystem::path toPath(const QString& path);

} // namespace graphloupe
