#pragma once

#include <QString>

class QWidget;

/// Message boxes, which wait for the answer and show their text as it is.
namespace graphloupe {

bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& verb);

enum class UnsavedChoice : std::uint8_t { Save, Discard, Cancel };
UnsavedChoice askAboutUnsaved(QWidget* parent, const QString& title);

void tell(QWidget* parent, const QString& heading, const QString& details);

} // namespace graphloupe
