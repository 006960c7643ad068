#include "app/window/exporting.h"

#include "app/window/file_filters.h"
#include "app/window/questions.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/lower/export.h"
#include "core/workflows/conversion.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/banner.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/editing/form_dialog.h"
#include "widgets/theme/theme.h"

#include <QCheckBox>
#include <QDir>
#include <QFileDialog>
#include <QLineEdit>

#include <fmt/ranges.h>

namespace graphloupe {
namespace {

struct ExportRequest {
    std::filesystem::path path;
    RunChoices choices;
    bool verifies = false;
    bool makesUpWeights = false;
};

TaskQueue::Outcome carryOut(const ExportRequest& request, const Model& model, Progress& progress) {
    const ConversionOutcome outcome =
        convertModel(model,
                     {request.path, exportFormat().format, requireSetup(model, request.choices), request.makesUpWeights,
                      request.verifies},
                     progress);
    if (!outcome.refusal.empty()) {
        throw Error(outcome.refusal);
    }
    QString done = QObject::tr("Exported %1.").arg(toQString(request.path.filename()));
    for (const UnusedDataFile& file : outcome.unusedData) {
        done += QObject::tr(" It no longer uses %1 (%2).")
                    .arg(toQString(file.path.filename()), displayText(byteCountText(file.size)));
    }
    Severity severity = outcome.losses.empty() ? Severity::Note : Severity::Warning;
    if (outcome.verification) {
        done += ' ' + displayText(outcome.verification->text);
        severity = outcome.verification->verdict == Verification::Verdict::Matches ? severity : Severity::Warning;
    }
    for (const std::vector<std::string>* remarks : {&outcome.losses, &outcome.notes}) {
        for (const std::string& remark : *remarks) {
            done += QObject::tr(" Note: %1.").arg(displayText(remark));
        }
    }
    return {done, severity};
}

QLineEdit* addFileField(FormDialog& dialog, const Document& document) {
    const QDir folder(document.storage().path().empty() ? QDir::homePath()
                                                        : toQString(document.storage().path().parent_path()));
    QLineEdit* field =
        dialog.addField(QObject::tr("File"), folder.filePath(QFileInfo(document.title()).completeBaseName() +
                                                             displayText(exportFormat().extension)));
    QAction* browse = field->addAction(theme::icon("open"), QLineEdit::TrailingPosition);
    browse->setText(QObject::tr("Browse…"));
    QObject::connect(browse, &QAction::triggered, field, [field] {
        const QString path = QFileDialog::getSaveFileName(field, {}, field->text(), fileFilter(exportFormat()), nullptr,
                                                          QFileDialog::DontConfirmOverwrite);
        field->setText(path.isEmpty() ? field->text() : path);
    });
    return field;
}

} // namespace

void askToExport(DocumentView& view) {
    Document& document = view.document();
    if (const std::vector<std::string> lacking = operatorsWithoutRule(document.model()); !lacking.empty()) {
        const QString operators = displayText(fmt::to_string(fmt::join(lacking, ", ")));
        return view.banner().showMessage(
            QObject::tr("It cannot be exported: there is no export rule for %1.").arg(operators), Severity::Error);
    }
    auto* dialog = new FormDialog(QObject::tr("Export as %1").arg(displayText(exportFormat().title)),
                                  QObject::tr("Export"), &view);
    QLineEdit* file = addFileField(*dialog, document);
    QCheckBox* verify = dialog->addCheckBox(QObject::tr("Verify: run both on the same inputs"), true);
    const bool lacksWeights = !weightsStillMissing(document.model()).empty();
    QCheckBox* makeUp =
        lacksWeights ? dialog->addCheckBox(QObject::tr("Use random numbers for missing weights"), false) : nullptr;
    dialog->addNote(QObject::tr("Shapes and weights that the file leaves out come from the Inputs panel."));
    dialog->ask([&view, dialog, file, verify, makeUp] {
        if (file->text().isEmpty()) {
            fail("the export needs a file name");
        }
        if (QFileInfo::exists(file->text()) &&
            !confirm(dialog, QObject::tr("%1 exists.").arg(file->text()), QObject::tr("Exporting replaces it."),
                     QObject::tr("Replace"))) {
            fail("choose another file");
        }
        const ExportRequest request{toPath(file->text()), view.debugger().session().choices(), verify->isChecked(),
                                    makeUp && makeUp->isChecked()};
        view.document().tasks().run(QObject::tr("Exporting"), [request](const Snapshot& model, Progress& progress) {
            return carryOut(request, *model, progress);
        });
    });
}

} // namespace graphloupe
