#include "app/window/shrinking.h"

#include "app/window/document_view.h"
#include "app/window/questions.h"
#include "app/window/workspace.h"
#include "core/base/error.h"
#include "core/workflows/shrink/shrink.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sentence.h"
#include "widgets/controls/banner.h"
#include "widgets/controls/parts.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/editing/form_dialog.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include <cmath>

namespace graphloupe {
namespace {

/// Has the Inputs panel of the saved model start with the saved inputs.
void storeSavedInputs(const ShrinkResult& result, RunChoices choices) {
    choices.inputs.clear();
    choices.dims.clear();
    choices.weights.clear();
    for (std::size_t index = 0; index < result.inputs.size(); ++index) {
        choices.inputs[result.inputs[index]] = {.source = ValueChoice::Source::File,
                                                .file = result.saved.data / fmt::format("input_{}.pb", index)};
    }
    Model saved;
    saved.path = result.saved.model;
    choices.store(saved);
}

/// Shows a search while it goes on. Stopping it, or closing this, saves the smallest model so far.
class ShrinkProgress : public QDialog {
public:
    ShrinkProgress(DocumentView& view, Workspace& workspace, ShrinkRequest request)
        : QDialog(&view), view_(view), workspace_(workspace), choices_(view.debugger().session().choices()),
          status_(paragraph(tr("Trying the whole model…"))) {
        setWindowTitle(tr("Shrinking %1").arg(view.document().title()));
        setAttribute(Qt::WA_DeleteOnClose);
        setMinimumWidth(420);
        auto* buttons = new QDialogButtonBox;
        buttons->addButton(tr("Stop and Save"), QDialogButtonBox::RejectRole);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(18, 16, 18, 16);
        column->setSpacing(14);
        column->addWidget(status_);
        column->addWidget(progressBar([shared = shared_] { return shared->fraction(); }));
        column->addWidget(buttons);
        auto* timer = new QTimer(this);
        connect(timer, &QTimer::timeout, this, &ShrinkProgress::showCount);
        timer->start(100);
        start(std::move(request));
    }
    ~ShrinkProgress() override { shared_->progress.cancel(); }

    void reject() override {
        shared_->progress.cancel();
        status_->setText(tr("Saving the smallest model so far…"));
    }

private:
    /// With a Progress of its own, since cancelling a Job drops its result.
    struct Shared {
        Progress progress;
        std::atomic<std::size_t> nodesBefore = 0;
        std::atomic<std::size_t> nodes = 0;

        /// Each halving takes about as long.
        double fraction() const {
            return nodesBefore > 1 && nodes > 0 ? 1 - std::log(nodes.load()) / std::log(nodesBefore.load()) : -1;
        }
    };

    void start(ShrinkRequest request) {
        request.onSmaller = [shared = shared_](std::size_t nodes) {
            shared->nodesBefore = std::max(shared->nodesBefore.load(), nodes);
            shared->nodes = nodes;
        };
        job_.start(
            [request = std::move(request), choices = choices_, shared = shared_](Progress&) mutable {
                request.test.setup = requireSetup(*request.test.model, choices);
                return shrinkModel(request, shared->progress);
            },
            [this](const ShrinkResult& result) {
                showResult(result);
                accept();
            },
            [this](const QString& message) {
                const bool isEarlyStop = shared_->progress.cancelled() && shared_->nodes == 0;
                view_.banner().showMessage(isEarlyStop
                                               ? tr("Stopped before the model had failed, so nothing was saved.")
                                               : asSentence(message.toStdString()),
                                           isEarlyStop ? Severity::Note : Severity::Error);
                accept();
            });
    }

    void showCount() {
        if (shared_->nodes > 0 && !shared_->progress.cancelled()) {
            status_->setText(
                tr("The smallest model that fails so far has %1.").arg(counted(shared_->nodes, tr("node"))));
        }
    }

    void showResult(const ShrinkResult& result) {
        storeSavedInputs(result, choices_);
        QStringList sentences{asSentence(result.summary()),
                              tr("Saved with its inputs in %1.").arg(toQString(result.saved.model.parent_path()))};
        std::ranges::transform(result.notes, std::back_inserter(sentences), asSentence);
        view_.banner().showMessage(sentences.join(' '), result.notes.empty() ? Severity::Note : Severity::Warning);
        view_.banner().addButton(tr("Open the Result"), [&workspace = workspace_, path = result.saved.model] {
            workspace.open({.path = path});
        });
    }

    DocumentView& view_;
    Workspace& workspace_;
    RunChoices choices_;
    QLabel* status_;
    std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
    Job job_;
};

QLineEdit* addFolderField(FormDialog& dialog, const Document& document) {
    const std::filesystem::path& path = document.storage().path();
    const QDir parent = path.empty() ? QDir::home() : QFileInfo(toQString(path)).absoluteDir();
    QLineEdit* field = dialog.addField(QObject::tr("Folder"),
                                       parent.filePath(QFileInfo(document.title()).completeBaseName() + "_small"));
    field->deselect();
    QAction* browse = field->addAction(theme::icon("open"), QLineEdit::TrailingPosition);
    browse->setText(QObject::tr("Browse…"));
    QObject::connect(browse, &QAction::triggered, field, [field] {
        const QString path = QFileDialog::getExistingDirectory(field, {}, field->text());
        field->setText(path.isEmpty() ? field->text() : path);
    });
    return field;
}

/// The fields that say what counts as failing.
class SymptomFields {
public:
    SymptomFields(FormDialog& dialog, const Model& model) : kind_(new QComboBox), backEnd_(new QComboBox) {
        for (const BackEnd& backEnd : allBackEnds()) {
            if (!backEnd.isRecording && backEnd.appliesTo(model)) {
                backEnd_->addItem(displayText(backEnd.title), displayText(backEnd.name));
            }
        }
        addKind(QObject::tr("The run fails or crashes"), Kind::Fails);
        addKind(QObject::tr("NaN is computed"), Kind::Nan);
        addKind(QObject::tr("Inf is computed"), Kind::Inf);
        if (backEnd_->count() > 1) {
            addKind(QObject::tr("Another back end gives another result"), Kind::Differs);
        }
        addKind(QObject::tr("Your own command fails"), Kind::Check);
        dialog.addRow(QObject::tr("While"), kind_);
        dialog.addRow(QObject::tr("Back end"), backEnd_);
        command_ = dialog.addField(QObject::tr("Command"), {}, QObject::tr("compiler --model {}"));
        message_ =
            dialog.addField(QObject::tr("Message"), {}, QObject::tr("Optional: text that the error must contain"));
        QObject::connect(kind_, &QComboBox::currentIndexChanged, kind_, [*this] { followKind(); });
        followKind();
    }

    Symptom symptom() const {
        Symptom symptom{.kind = kind()};
        if (backEnd_->isEnabled()) {
            symptom.backEnd = backEnd_->currentData().toString().toStdString();
        }
        if (command_->isEnabled()) {
            symptom.command.emplace(command_->text().toStdString());
        }
        if (message_->isEnabled()) {
            symptom.message = message_->text().toStdString();
        }
        return symptom;
    }

private:
    using Kind = Symptom::Kind;

    void addKind(const QString& text, Kind kind) { kind_->addItem(text, static_cast<int>(kind)); }
    Kind kind() const { return static_cast<Kind>(kind_->currentData().toInt()); }
    void followKind() const {
        backEnd_->setEnabled(kind() != Kind::Check);
        backEnd_->setCurrentIndex(kind() == Kind::Differs ? 1 : 0);
        command_->setEnabled(kind() == Kind::Check);
        message_->setEnabled(kind() == Kind::Check || kind() == Kind::Fails);
    }

    QComboBox* kind_;
    QComboBox* backEnd_;
    QLineEdit* command_ = nullptr;
    QLineEdit* message_ = nullptr;
};

} // namespace

void askToShrink(DocumentView& view, Workspace& workspace) {
    auto* dialog = new FormDialog(QObject::tr("Shrink a Failing Model"), QObject::tr("Shrink"), &view);
    const SymptomFields fields(*dialog, view.document().model());
    QLineEdit* folder = addFolderField(*dialog, view.document());
    dialog->addNote(
        QObject::tr("Finds the fewest nodes that fail in the same way on the inputs of the Inputs panel, and "
                    "saves them with their real inputs for a bug report."));
    dialog->ask([&view, &workspace, dialog, fields, folder] {
        if (folder->text().isEmpty()) {
            fail("the result needs a folder");
        }
        ShrinkRequest request{
            {view.document().snapshot()}, fields.symptom(), std::filesystem::absolute(toPath(folder->text()))};
        const QString target = toQString(casePaths(request.folder, caseFormat(*request.test.model)).model);
        if (QFileInfo::exists(target) && !confirm(dialog, QObject::tr("%1 exists.").arg(target),
                                                  QObject::tr("Shrinking replaces it."), QObject::tr("Replace"))) {
            fail("choose another folder");
        }
        (new ShrinkProgress(view, workspace, std::move(request)))->show();
    });
}

} // namespace graphloupe
