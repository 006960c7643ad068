#include "app/window/saving.h"

#include "app/window/questions.h"
#include "core/formats/save.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/document.h"

#include <QFileDialog>

namespace graphloupe {
namespace {

QString extensionOf(Format format) {
    return displayText(formatInfo(format).extension).remove('.');
}

bool acceptsLosses(const std::vector<std::string>& found, Format format, QWidget* parent) {
    constexpr qsizetype mostLosses = 12;
    QStringList losses;
    for (const std::string& loss : found) {
        losses.append("•  " + displayText(loss));
    }
    if (losses.size() > mostLosses) {
        losses = losses.first(mostLosses) << QObject::tr("and %1 more").arg(losses.size() - mostLosses);
    }
    return confirm(parent,
                   QObject::tr("%1 cannot hold all of this model exactly.").arg(displayText(formatInfo(format).title)),
                   losses.join('\n'), QObject::tr("Save Anyway"));
}

void saveTellingLosses(Document& document, const std::filesystem::path& path, Format format, QWidget* parent) {
    document.save(path, format,
                  [=](const std::vector<std::string>& losses) { return acceptsLosses(losses, format, parent); });
}

} // namespace

bool save(Document& document, QWidget* parent) {
    finishTyping();
    const std::vector<Format> formats = saveFormats(document.model());
    // Writing one dump over the log that it came from would lose all the others.
    const bool isLog = document.model().dumps.size() > 1 && document.path() == document.model().path;
    if (document.path().empty() || isLog || std::ranges::find(formats, document.saveFormat()) == formats.end()) {
        return saveAs(document, parent);
    }
    if (document.hasChangedOnDisk() && QFileInfo::exists(toQString(document.path())) &&
        !confirm(parent, QObject::tr("%1 has changed on disk.").arg(document.title()),
                 QObject::tr("Saving replaces what is there now."), QObject::tr("Replace"))) {
        return false;
    }
    saveTellingLosses(document, document.path(), document.saveFormat(), parent);
    return true;
}

bool saveAs(Document& document, QWidget* parent) {
    const std::vector<Format> formats = saveFormats(document.model());
    if (formats.empty()) {
        Q_EMIT document.notice(QObject::tr("There is no format that this model can be saved in."), Severity::Error);
        return false;
    }
    QStringList filters;
    for (const Format format : formats) {
        filters.append(QStringLiteral("%1 (*.%2)").arg(displayText(formatInfo(format).title), extensionOf(format)));
    }
    QFileDialog dialog(parent, QObject::tr("Save As"), toQString(document.path().parent_path()));
    const auto filtered = [&] {
        return formats[static_cast<std::size_t>(std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter())))];
    };
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    dialog.setDefaultSuffix(extensionOf(formats.front()));
    dialog.selectFile(QFileInfo(document.title()).completeBaseName() + '.' + extensionOf(formats.front()));
    QObject::connect(&dialog, &QFileDialog::filterSelected, [&] { dialog.setDefaultSuffix(extensionOf(filtered())); });
    if (dialog.exec() != QDialog::Accepted) {
        return false;
    }
    const std::filesystem::path path = toPath(dialog.selectedFiles().front());
    saveTellingLosses(document, path, saveFormatFor(document.model(), path).value_or(filtered()), parent);
    return true;
}

} // namespace graphloupe
