#include "widgets/inspector/inspector.h"

#include "widgets/controls/parts.h"
#include "widgets/controls/refresher.h"
#include "widgets/inspector/pages.h"

#include <QApplication>
#include <QBoxLayout>
#include <QFocusEvent>
#include <QLineEdit>
#include <QScrollBar>

namespace graphloupe {
namespace {

constexpr std::size_t firstRows = 16;

} // namespace

Inspector::Inspector(Document& document, Sources sources, QWidget* parent)
    : QScrollArea(parent), document_(document), sources_(std::move(sources)),
      refresher_(new Refresher(this, [this] { rebuild(); })), rowLimit_(firstRows) {
    setAccessibleName(tr("Inspector"));
    setWidgetResizable(true);
    auto* holder = new QWidget;
    tightColumn(holder);
    setWidget(holder);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    refresher_->follow(&document, &Document::selectionChanged, &Document::shownGraphChanged, &Document::modelChanged,
                       &Document::modelReplaced, &Document::analysisFinished, &Document::saveFinished);
    connect(&document, &Document::shapesChanged, refresher_, [this] {
        if (document_.analysis().isFinished()) {
            refresher_->request();
        }
    });
    // A combo box or check box still shows what a refused edit asked for.
    connect(&document, &Document::notice, refresher_, [this](const QString& message, Severity severity) {
        if (severity == Severity::Error && !(form_ && form_->showRefusal(message))) {
            refresher_->request();
        }
    });
    lull_.setSingleShot(true);
    lull_.setInterval(std::chrono::milliseconds(60));
    connect(&lull_, &QTimer::timeout, refresher_, &Refresher::request);
    connect(&document, &Document::modelReplaced, &lull_, &QTimer::stop);
    connect(&document, &Document::modelChanged, &lull_, &QTimer::stop);

    connect(&document, &Document::modelReplaced, this, &Inspector::dropTyping);
    connect(&document, &Document::modelChanged, this, [this] {
        const auto exists = [&](auto id) { return document_.model().contains(id); };
        if (!std::ranges::all_of(shown_.nodes, exists) || !std::ranges::all_of(shown_.values, exists)) {
            dropTyping();
        }
    });
}

// A field applies its text when it loses the focus, which must not happen once its element has gone.
void Inspector::dropTyping() {
    for (QLineEdit* field : widget()->findChildren<QLineEdit*>()) {
        field->blockSignals(true);
        field->setModified(false);
    }
}

void Inspector::waitForLull() {
    lull_.start();
}

void Inspector::refreshKernel() {
    if (const NodeId node = document_.navigation().selection().node(); node && sources_.kernelOf(node) != kernel_) {
        refresher_->request();
    }
}

void Inspector::focusInEvent(QFocusEvent* event) {
    if (event->reason() == Qt::ShortcutFocusReason) {
        focusNextChild();
    }
}

Form* Inspector::buildForm() {
    auto* form = new Form;
    widget()->layout()->addWidget(form);
    form->rowLimit = rowLimit_;
    form->showMore = [this] {
        rowLimit_ *= 4;
        refresher_->request();
    };
    const Page page{document_, *form, this, sources_.selectionMenu};
    if (const NodeId node = shown_.node()) {
        kernel_ = sources_.kernelOf(node);
        fillNodePage(page, node, kernel_);
    } else if (const ValueId value = shown_.value()) {
        fillValuePage(page, value);
    } else if (shown_.isEmpty()) {
        fillModelPage(page);
    } else {
        fillSelectionPage(page, sources_.selectedGroup());
    }
    return form;
}

void Inspector::rebuild() {
    if (lull_.isActive() && form_) {
        return;
    }
    const bool same = std::exchange(shown_, document_.navigation().selection()) == document_.navigation().selection();
    rowLimit_ = same ? rowLimit_ : firstRows;
    const int scrolled = same ? verticalScrollBar()->value() : 0;

    // The analysis may finish while the user is typing, so the new page takes over the focus and the unfinished text.
    QWidget* focused = widget()->isAncestorOf(QApplication::focusWidget()) ? QApplication::focusWidget() : nullptr;
    auto* typing = same ? qobject_cast<QLineEdit*>(focused) : nullptr;
    if (typing) {
        typing->blockSignals(true);
    }
    if (focused) {
        setFocus();
    }
    // Forms keep their parent, since a new one would have every widget in them styled again.
    if (Form* old = std::exchange(form_, nullptr)) {
        old->hide();
        old->deleteLater();
    }
    Form* form = form_ = buildForm();
    form->show();
    verticalScrollBar()->setValue(scrolled);

    for (QWidget* heir : same&& focused ? form->findChildren<QWidget*>() : QWidgetList()) {
        if (heir->accessibleName() == focused->accessibleName() && heir->metaObject() == focused->metaObject()) {
            heir->setFocus();
            if (auto* field = qobject_cast<QLineEdit*>(heir); field && typing->isModified()) {
                field->selectAll();
                field->insert(typing->text());
                field->setCursorPosition(typing->cursorPosition());
            }
            break;
        }
    }
}

} // namespace graphloupe
