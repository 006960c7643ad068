#include "app/window/welcome_page.h"

#include "app/window/settings.h"
#include "app/window/workspace.h"
#include "core/ir/format.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/parts.h"

#include <QBoxLayout>
#include <QDir>
#include <QLabel>
#include <QPushButton>

namespace graphloupe {
namespace {

QLayout* heading() {
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/logo.svg").pixmap(QSize(60, 60), logo->devicePixelRatio()));
    QLabel* name = plainLabel("Graphloupe");
    QFont font = name->font();
    font.setPointSize(22);
    font.setWeight(QFont::Medium);
    name->setFont(font);
    auto* texts = new QVBoxLayout;
    texts->setSpacing(0);
    texts->addWidget(name);
    texts->addWidget(
        paragraph(WelcomePage::tr("Read a neural network, step through it, and fix it."), theme::Look::Muted));
    auto* row = new QHBoxLayout;
    row->setSpacing(14);
    row->addWidget(logo);
    row->addLayout(texts, 1);
    return row;
}

QPushButton* addOffer(QBoxLayout* column, const QString& title, const QString& details, const QString& verb) {
    auto* card = new QFrame;
    theme::setLook(card, theme::Look::Card);
    QLabel* name = plainLabel(title);
    theme::setLook(name, theme::Look::Title);
    auto* texts = new QVBoxLayout;
    texts->setSpacing(4);
    texts->addWidget(name);
    texts->addWidget(paragraph(details, theme::Look::Muted));
    auto* button = new QPushButton(verb);
    button->setMinimumWidth(132);
    auto* row = new QHBoxLayout(card);
    row->setContentsMargins(18, 14, 18, 14);
    row->setSpacing(24);
    row->addLayout(texts, 1);
    row->addWidget(button);
    column->addWidget(card);
    return button;
}

} // namespace

WelcomePage::WelcomePage(Workspace& workspace) : workspace_(workspace), recent_(new QVBoxLayout) {
    theme::setLook(this, theme::Look::Panel);
    QBoxLayout* column = centeredColumn(this, 600);
    column->setSpacing(10);
    column->addLayout(heading());
    column->addSpacing(16);
    QPushButton* example =
        addOffer(column, tr("Find a NaN in ten seconds"), tr("A small model with a real bug, to try the debugger on."),
                 tr("Open the Example"));
    QPushButton* open =
        addOffer(column, tr("Open a model"), tr("%1. Or drop a file here.").arg(QString::fromStdString(dialectNames())),
                 tr("Open…"));
    QPushButton* paste =
        addOffer(column, tr("Paste a dump"),
                 tr("Straight from a log or a web page, also with line numbers or log prefixes."), tr("Paste"));
    column->addSpacing(10);
    recent_->setSpacing(2);
    column->addLayout(recent_);

    QPushButton* first = settings::recentFiles().empty() ? example : open;
    theme::setLook(first, theme::Look::Primary);
    connect(example, &QPushButton::clicked, &workspace, &Workspace::openExample);
    connect(open, &QPushButton::clicked, &workspace, &Workspace::openWithDialog);
    connect(paste, &QPushButton::clicked, &workspace, &Workspace::openClipboard);
}

void WelcomePage::showEvent(QShowEvent*) {
    constexpr qsizetype mostFiles = 5;
    clearLayout(recent_);
    const QStringList files = settings::recentFiles().mid(0, mostFiles);
    if (!files.empty()) {
        recent_->addWidget(paragraph(tr("Recent"), theme::Look::Heading));
    }
    for (const QString& file : files) {
        const QFileInfo info(file);
        auto* link = new LinkButton(
            {theme::icon("file", theme::Color::MutedText), info.fileName(), QDir::toNativeSeparators(info.path())});
        connect(link, &LinkButton::clicked, this, [this, file] { workspace_.open({.path = toPath(file)}); });
        recent_->addWidget(link);
    }
}

} // namespace graphloupe
