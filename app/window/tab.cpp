#include "app/window/tab.h"

#include "app/window/document_view.h"
#include "widgets/controls/parts.h"
#include "widgets/document/paste_name.h"
#include "widgets/weights/weight_browser.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

namespace graphloupe {
namespace {

using TabContents = std::variant<Model, WeightFile>;

TabContents readContents(const Origin& origin, Progress& progress) {
    const bool isPlainFile = !origin.path.empty() && origin.copy.empty() && !origin.bytes && !origin.history;
    if (auto weights = isPlainFile ? readWeightFile(origin.path, progress) : std::nullopt) {
        return std::move(*weights);
    }
    return origin.read(progress);
}

} // namespace

Tab::Tab(Origin origin, QWidget* parent) : QFrame(parent), origin_(std::move(origin)) {
    theme::setLook(this, theme::Look::Panel);
    tightColumn(this);
    load();
}

const Origin& Tab::origin() const {
    return view_ ? view_->document().storage().origin() : origin_;
}

void Tab::load() {
    error_.clear();
    weights_ = nullptr;
    clearLayout(layout());
    job_.start([origin = origin_](Progress& progress) { return readContents(origin, progress); },
               [this](TabContents contents) {
                   clearLayout(layout());
                   if (auto* model = std::get_if<Model>(&contents)) {
                       showModel(std::move(*model));
                   } else {
                       showWeights(std::get<WeightFile>(std::move(contents)));
                   }
               },
               [this](const QString& message) {
                   error_ = message;
                   showFailure();
                   Q_EMIT failed();
               });
    // Most models are open before a progress bar could do more than flicker.
    QTimer::singleShot(std::chrono::milliseconds(200), this, [this] {
        if (job_.isRunning()) {
            showProgress();
        }
    });
}

void Tab::showModel(Model model) {
    if (origin_.path.empty() && origin_.name.isEmpty()) {
        origin_.name = pasteName(model);
    }
    view_ = new DocumentView(std::move(model), origin_);
    layout()->addWidget(view_);
    setFocusProxy(view_);
    view_->show();
    Q_EMIT opened(view_);
}

void Tab::showWeights(WeightFile file) {
    weights_ = new WeightBrowser(std::move(file));
    layout()->addWidget(weights_);
    setFocusProxy(weights_);
    weights_->show();
    Q_EMIT weightsOpened();
}

QBoxLayout* Tab::showCard(const QString& heading) {
    clearLayout(layout());
    auto* page = new QWidget;
    layout()->addWidget(page);
    QBoxLayout* column = centeredColumn(page, 460);
    column->setSpacing(14);
    column->addWidget(paragraph(heading, theme::Look::Title));
    return column;
}

void Tab::showProgress() {
    QBoxLayout* column = showCard(tr("Opening %1…").arg(origin_.title()));
    column->addWidget(progressBar([this] { return job_.fraction(); }));
    auto* cancel = new QPushButton(tr("Cancel"));
    connect(cancel, &QPushButton::clicked, this, &Tab::closeRequested);
    column->addWidget(cancel, 0, Qt::AlignLeft);
}

void Tab::showFailure() {
    QBoxLayout* column = showCard(tr("%1 could not be opened").arg(origin_.title()));
    column->addWidget(paragraph(error_, theme::Look::Error));
    auto* buttons = new QHBoxLayout;
    column->addLayout(buttons);
    auto* close = new QPushButton(tr("Close Tab"));
    connect(close, &QPushButton::clicked, this, &Tab::closeRequested);
    buttons->addWidget(close);
    if (!origin_.bytes) {
        auto* retry = new QPushButton(tr("Try Again"));
        connect(retry, &QPushButton::clicked, this, &Tab::load);
        buttons->addWidget(retry);
    }
    buttons->addStretch(1);
}

} // namespace graphloupe
