#include "app/window/comparing.h"

#include "core/workflows/recording_binding.h"
#include "widgets/common/plain_text.h"
#include "widgets/compare/compare_window.h"
#include "widgets/controls/picker.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"
#include "widgets/document/rows.h"

#include <QFileDialog>

namespace graphloupe {
namespace {

CompareWindow* open(DocumentView& view, const Origin& other, const QString& otherTitle, bool otherIsA) {
    const auto load = [shown = view.document().snapshot(), choices = view.debugger().session().choices(), other,
                       otherIsA](Progress& progress) {
        const RunSetup setup = requireSetup(*shown, choices);
        const ComparedModel own{shown, setup};
        if (!other.path.empty() && isRecording(other.path)) {
            const auto [a, b] = bindRecording(own, readRecording(other.path, 0, progress), !otherIsA, progress);
            return Comparison::Models{a, b};
        }
        ComparedModel opened{std::make_shared<const Model>(other.read(progress)), setup};
        opened.setup.inputs.clear();
        return otherIsA ? Comparison::Models{opened, own} : Comparison::Models{own, opened};
    };
    const QString title = view.document().title();
    auto* window = new CompareWindow(load, otherIsA ? otherTitle : title, otherIsA ? title : otherTitle, view.window());
    // A recording has no structure of its own to look at first.
    QObject::connect(
        &window->comparison(), &Comparison::structureReady, window,
        [window] {
            if (window->comparison().models().b.recording) {
                window->goToFirstDivergence();
            }
        },
        Qt::QueuedConnection);
    window->show();
    return window;
}

} // namespace

CompareWindow* compareWith(DocumentView& view, const Origin& other) {
    // An export and its earlier version often have one name.
    return open(view, other,
                other.title() == view.document().title() && !other.path.empty() ? toQString(other.path) : other.title(),
                false);
}

void compareWithFile(DocumentView& view) {
    const QString folder = toQString(view.document().storage().path().parent_path());
    if (const QString file = QFileDialog::getOpenFileName(&view, QObject::tr("Compare With"), folder);
        !file.isEmpty()) {
        compareWith(view, {.path = toPath(file)});
    }
}

void compareWithFolder(DocumentView& view) {
    const QString start = toQString(view.document().storage().path().parent_path());
    if (const QString folder =
            QFileDialog::getExistingDirectory(&view, QObject::tr("Compare With Recorded Tensors"), start);
        !folder.isEmpty()) {
        compareWith(view, {.path = toPath(folder)});
    }
}

void compareWithDump(DocumentView& view) {
    const std::vector<Row> rows = dumpRows(view.document().model());
    auto* picker = new Picker(QObject::tr("Compare With Dump"), rows, &view);
    picker->setCurrent(std::min(view.document().model().dumpIndex + 1, rows.size() - 1));
    QObject::connect(picker, &Picker::chosen, &view, [&view, rows](std::size_t row) {
        Origin other = view.document().storage().origin();
        other.options = {.dumpIndex = row};
        open(view, other, rows[row].text, false);
    });
    picker->open();
}

CompareWindow* compareWithSaved(DocumentView& view) {
    return open(view, view.document().storage().origin(), QObject::tr("%1, as saved").arg(view.document().title()),
                true);
}

CompareWindow* compareWithBackEnd(DocumentView& view, const BackEnd& backEnd) {
    const auto load = [shown = view.document().snapshot(), choices = view.debugger().session().choices(),
                       name = std::string(backEnd.name)](Progress&) {
        const RunSetup setup = requireSetup(*shown, choices);
        return Comparison::Models{{shown, setup}, {shown, setup, name}};
    };
    const QString title = view.document().title();
    auto* window =
        new CompareWindow(load, title, QObject::tr("%1 on %2").arg(title, displayText(backEnd.title)), view.window());
    window->show();
    return window;
}

} // namespace graphloupe
