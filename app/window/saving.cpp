#include "app/window/saving.h"

#include "app/window/file_filters.h"
#include "app/window/questions.h"
#include "core/formats/save.h"
#include "core/ir/lookup.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"
#include "widgets/document/document.h"

#include <QFileDialog>

namespace graphloupe {
namespace {

QString extensionOf(Format format) {
    return displayText(formatInfo(format).extension).remove('.');
}

QString bulleted(const std::vector<std::string>& sentences) {
    constexpr qsizetype mostShown = 12;
    QStringList lines;
    for (const std::string& sentence : sentences) {
        lines.append("•  " + displayText(sentence));
    }
    if (lines.size() > mostShown) {
        lines = lines.first(mostShown) << QObject::tr("and %1 more").arg(lines.size() - mostShown);
    }
    return lines.join('\n');
}

bool acceptsReview(const SaveReview& review, const Model& model, Format format, QWidget* parent) {
    std::vector<std::string> problems;
    for (const Diagnostic& problem : review.newProblems) {
        problems.push_back((problem.node ? nodeLabel(model, problem.node) + ": " : "") + problem.message);
    }
    const QString saveAnyway = QObject::tr("Save Anyway");
    if (review.breaksModel &&
        !confirm(parent, QObject::tr("Your edits have made the model invalid."), bulleted(problems), saveAnyway)) {
        return false;
    }
    const QString heading =
        QObject::tr("%1 cannot hold all of this model exactly.").arg(displayText(formatInfo(format).title));
    return review.losses.empty() || confirm(parent, heading, bulleted(review.losses), saveAnyway);
}

void saveAfterReview(Document& document, const std::filesystem::path& path, Format format, QWidget* parent) {
    document.storage().save(path, format, [=](const SaveReview& review, const Model& model) {
        return acceptsReview(review, model, format, parent);
    });
}

} // namespace

bool save(Document& document, QWidget* parent) {
    finishTyping();
    const std::vector<Format> formats = saveFormats(document.model());
    // Writing one dump over the log that it came from would lose all the others.
    const bool isLog = document.model().sourceText && document.model().dumps.size() > 1 &&
                       document.storage().path() == document.model().path;
    if (document.storage().path().empty() || isLog ||
        std::ranges::find(formats, document.storage().format()) == formats.end()) {
        return saveAs(document, parent);
    }
    if (document.storage().hasChangedOnDisk() && QFileInfo::exists(toQString(document.storage().path())) &&
        !confirm(parent, QObject::tr("%1 has changed on disk.").arg(document.title()),
                 QObject::tr("Saving replaces what is there now."), QObject::tr("Replace"))) {
        return false;
    }
    saveAfterReview(document, document.storage().path(), document.storage().format(), parent);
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
        filters.append(fileFilter(formatInfo(format)));
    }
    QFileDialog dialog(parent, QObject::tr("Save As"), toQString(document.storage().path().parent_path()));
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
    saveAfterReview(document, path, saveFormatFor(document.model(), path).value_or(filtered()), parent);
    return true;
}

} // namespace graphloupe
