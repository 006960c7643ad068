#include "widgets/tensor_view/tensor_view.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tensor_files/tensor_files.h"
#include "widgets/common/job.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/elided_label.h"
#include "widgets/controls/parts.h"
#include "widgets/tensor_view/fitting_page.h"
#include "widgets/tensor_view/histogram_page.h"
#include "widgets/tensor_view/number_text.h"
#include "widgets/tensor_view/picture_page.h"
#include "widgets/tensor_view/scalar_page.h"
#include "widgets/tensor_view/summary_header.h"
#include "widgets/tensor_view/table_page.h"
#include "widgets/tensor_view/top_page.h"

#include <QtWidgets>

namespace graphloupe {
namespace {

QString typeLine(const TensorAnswer& summary) {
    QStringList parts{displayText(typeText(summary.type))};
    if (summary.itemCount > 0) {
        parts << TensorView::tr("%1 items").arg(countText(summary.itemCount));
        if (summary.itemCount > std::ssize(summary.items)) {
            parts << TensorView::tr("the first %1 are listed").arg(countText(std::ssize(summary.items)));
        }
    } else if (summary.kind != Datum::Kind::Tensor) {
        return summary.type.isTensor() ? TensorView::tr("scalar · %1").arg(displayText(dtypeName(summary.type.dtype)))
                                       : parts[0];
    } else if (summary.statistics.count > 1 && summary.type.dtype != DType::String) {
        parts << displayText(byteCountText(byteCount(summary.type.dtype, summary.statistics.count)));
    }
    return parts.join(" · ");
}

} // namespace

struct TensorView::Parts {
    explicit Parts(TensorView& owner);
    QWidget* buildMessage();
    QWidget* buildElements();
    void connectPages();

    void summarize();
    void showSummary(TensorAnswer answer);
    void showItems();
    void showText(const QString& text, QAction* action = nullptr);
    /// In place of the header's facts too.
    void showPlaceholder(const QString& title, const QString& text, QAction* action = nullptr);
    void applySlice();
    void showTabs();
    void present();
    Page pageToShow();
    void showDeviation();
    void makeDetour(Page page);
    bool suits(Page page) const;
    void pick(std::int64_t position);
    void chooseExport();
    QString fullName() const { return name + itemLabels.join(QString()); }
    bool isSliced() const { return body->currentWidget() == elements && !slice->text().trimmed().isEmpty(); }

    TensorView& view;
    QLineEdit* slice = new QLineEdit;
    SummaryHeader* header = new SummaryHeader(slice);
    QToolButton* up = iconButton("up", tr("Back to the container"));
    QToolButton* copy = iconButton("copy", tr("Copy"));
    QToolButton* save = iconButton("export", tr("Export…"));
    QStackedWidget* body = new QStackedWidget;
    QLabel* message = plainLabel();
    QPushButton* offer = new QPushButton;
    QWidget* messagePane = buildMessage();
    QTreeWidget* items = new QTreeWidget;

    QLabel* sliceError = plainLabel();
    QTabBar* tabs = new QTabBar;
    QStackedWidget* pages = new QStackedWidget;
    TablePage* table = new TablePage;
    PicturePage* heatMap = new PicturePage(PicturePage::Mode::HeatMap);
    ElidedLabel* readout = new ElidedLabel;
    QWidget* elements = buildElements();

    std::shared_ptr<TensorSource> source;
    QString name;
    QList<Badge> badges;
    std::vector<std::uint32_t> item;
    QStringList itemLabels;
    TensorAnswer summary;
    TensorSubject subject;
    std::vector<Page> tabPages;
    /// What the user chose, and the page that would have been shown otherwise.
    std::optional<Page> chosenPage;
    std::optional<Page> chosenInsteadOf;
    /// For this value alone, to show one of its elements.
    std::optional<Page> detour;
    bool wantsNonFinite = false;
    QPointer<QAction> offered;

    QueryChannel channel{[this](const QString& error) { showPlaceholder(fullName(), error); }};
    QueryChannel fetching{[this](const QString& error) { Q_EMIT view.notice(error, true); }};
    QueryChannel measuring{[](const QString&) {}};
    Job writing;
    /// A quick answer replaces the last value without a flicker; for a slow one, that value must not stand in.
    QTimer patience;
};

TensorView::Parts::Parts(TensorView& owner) : view(owner) {
    for (QToolButton* tool : {up, copy, save}) {
        header->addTool(tool);
    }
    items->setHeaderLabels({tr("Item"), tr("Value")});
    items->setRootIsDecorated(false);
    items->setUniformRowHeights(true);
    items->setAccessibleName(tr("Items"));
    for (QWidget* pane : std::initializer_list<QWidget*>{messagePane, items, elements}) {
        body->addWidget(pane);
    }
    auto* layout = new QVBoxLayout(&view);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(header);
    layout->addWidget(body, 1);

    patience.setSingleShot(true);
    patience.setInterval(120);
    connect(&patience, &QTimer::timeout, &view, [this] { showPlaceholder(fullName(), tr("Reading…")); });
    const auto enter = [this](QTreeWidgetItem* row) {
        if (!channel.isBusy()) {
            item.push_back(items->indexOfTopLevelItem(row));
            itemLabels << '[' + row->text(0) + ']';
            summarize();
        }
    };
    connect(items, &QTreeWidget::itemClicked, &view, enter);
    connect(items, &QTreeWidget::itemActivated, &view, enter);
    connect(up, &QToolButton::clicked, &view, [this] {
        if (!item.empty()) {
            item.pop_back();
            itemLabels.pop_back();
            summarize();
        }
    });
    connect(save, &QToolButton::clicked, &view, [this] { chooseExport(); });
    connect(header, &SummaryHeader::elementPicked, &view, [this](std::int64_t position) { pick(position); });
    connectPages();
}

QWidget* TensorView::Parts::buildMessage() {
    message->setWordWrap(true);
    message->setAlignment(Qt::AlignCenter);
    message->setObjectName("tensorMessage");
    theme::setLook(message, theme::Look::Muted);
    connect(offer, &QPushButton::clicked, &view, [this] {
        if (offered) {
            offered->trigger();
        }
    });
    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins(20, 8, 20, 8);
    layout->addStretch(2);
    layout->addWidget(message);
    layout->addWidget(offer, 0, Qt::AlignHCenter);
    layout->addStretch(3);
    return pane;
}

QWidget* TensorView::Parts::buildElements() {
    slice->setPlaceholderText(tr("Slice: 0, :4"));
    slice->setToolTip(tr("A slice, as in NumPy"));
    slice->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    slice->setAccessibleName(tr("Slice"));
    slice->setObjectName("tensorSlice");
    slice->setClearButtonEnabled(true);
    sliceError->setObjectName("sliceError");
    sliceError->setWordWrap(true);
    theme::setLook(sliceError, theme::Look::Error);
    readout->setFont(theme::monospaceFont());
    readout->setObjectName("tensorReadout");
    tabs->setExpanding(false);
    tabs->setAccessibleName(tr("Views of the tensor"));
    // In the order of Page.
    for (const auto& [title, page] : std::initializer_list<std::pair<QString, TensorPage*>>{
             {tr("Table"), table},
             {tr("Heat map"), heatMap},
             {tr("Grid"), new PicturePage(PicturePage::Mode::Channels)},
             {tr("RGB"), new PicturePage(PicturePage::Mode::Rgb)},
             {tr("Histogram"), new HistogramPage},
             {tr("Top"), new TopPage},
             {tr("Value"), new ScalarPage}}) {
        page->setWindowTitle(title);
        pages->addWidget(page);
    }
    pages->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    pages->setMinimumHeight(80);
    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins(0, 0, 0, 1);
    layout->setSpacing(0);
    const auto addInset = [&](QWidget* widget, int inset) {
        auto* row = new QHBoxLayout;
        row->setContentsMargins(inset, 0, inset, 0);
        row->addWidget(widget);
        layout->addLayout(row);
    };

    addInset(sliceError, 8);
    addInset(tabs, 3);
    layout->addWidget(pages, 1);
    addInset(readout, 8);
    return pane;
}

void TensorView::Parts::connectPages() {
    connect(body, &QStackedWidget::currentChanged, slice,
            [this] { slice->setVisible(body->currentWidget() == elements); });
    slice->hide();
    connect(slice, &QLineEdit::textEdited, &view, [this] { applySlice(); });
    connect(tabs, &QTabBar::currentChanged, &view, [this](int index) { view.setPage(tabPages.at(index)); });
    connect(copy, &QToolButton::clicked, &view, [this] {
        if (pages->currentWidget() != table) {
            table->present(subject);
        }
        table->copy(true);
    });
    for (int index = 0; index < pages->count(); ++index) {
        auto* page = static_cast<TensorPage*>(pages->widget(index));
        connect(page, &TensorPage::readoutChanged, readout, &ElidedLabel::setText);
        connect(page, &TensorPage::failed, &view, [this](const QString& error) { Q_EMIT view.notice(error, true); });
        connect(page, &TensorPage::elementPicked, &view, [this, index](std::int64_t position) {
            makeDetour(static_cast<Page>(index) == Page::Channels ? Page::HeatMap : Page::Table);
            pick(position);
        });
    }
}

void TensorView::Parts::summarize() {
    channel.cancel();
    measuring.cancel();
    detour.reset();
    patience.start();
    channel.ask(source, {.item = item}, [this](const TensorAnswer& answer) { showSummary(answer); });
}

void TensorView::Parts::showSummary(TensorAnswer answer) {
    if (answer.type.shape != summary.type.shape) {
        slice->clear();
    }
    summary = std::move(answer);
    patience.stop();
    header->setName(fullName(), badges);
    header->setType(typeLine(summary));
    header->setStatistics(summary.statistics);
    header->show();
    body->setEnabled(true);
    if (summary.itemCount > 0) {
        showItems();
    } else if (!summary.unreadable.empty()) {
        showText(tr("Nothing to show: %1.").arg(displayText(summary.unreadable)));
    } else if (!summary.type.isTensor()) {
        showText(displayText(summary.text));
    } else if (summary.statistics.count == 0) {
        showText(tr("This tensor has no elements."));
    } else {
        body->setCurrentWidget(elements);
        applySlice();
    }
    up->setVisible(!item.empty());
    copy->setEnabled(body->currentWidget() == elements);
    save->setEnabled(summary.unreadable.empty());
}

void TensorView::Parts::showItems() {
    items->clear();
    for (const TensorAnswer::Item& listed : summary.items) {
        new QTreeWidgetItem(items, {displayText(listed.label), displayText(listed.text)});
    }
    items->resizeColumnToContents(0);
    body->setCurrentWidget(items);
}

void TensorView::Parts::showText(const QString& text, QAction* action) {
    patience.stop();
    body->setEnabled(true);
    message->setText(text);
    offered = action;
    offer->setVisible(action != nullptr);
    offer->setText(action ? action->iconText() : QString());
    body->setCurrentWidget(messagePane);
    copy->setEnabled(false);
    save->setEnabled(false);
}

void TensorView::Parts::showPlaceholder(const QString& title, const QString& text, QAction* action) {
    header->setName(title, {});
    header->setType({});
    header->setStatistics({});
    header->setVisible(!title.isEmpty());
    up->setVisible(channel.isBusy() && !item.empty());
    showText(text, action);
}

void TensorView::Parts::applySlice() {
    TensorSubject next{
        source, item, summary.type.dtype, summary.type.fixedSizes().value_or(Sizes()), {}, summary.statistics};
    try {
        next.slice = TensorSlice::parse(slice->text().toStdString(), next.sizes);
        if (next.slice.count() == 0) {
            fail("this slice has no elements");
        }
    } catch (const Error& error) {
        sliceError->setText(displayText(error.what()));
        sliceError->show();
        if (subject.source == source && subject.item == item) {
            return;
        }
        next.slice = TensorSlice::whole(next.sizes);
        subject = next;
        present();
        return;
    }
    sliceError->hide();
    channel.cancel();
    if (!isSliced()) {
        header->setType(typeLine(summary));
        subject = next;
        present();
        return;
    }
    pages->setEnabled(subject.source == source);
    channel.ask(source, next.query(TensorQuery::Kind::Summary), [this, next](const TensorAnswer& answer) {
        header->setType(
            tr("%1 of %2").arg(displayText(sizesText(next.slice.sizes())), displayText(typeText(summary.type))));
        subject = next;
        subject.statistics = answer.statistics;
        present();
    });
}

bool TensorView::Parts::suits(Page page) const {
    if (const bool isScalar = elementCount(subject.sizes) == 1; isScalar || page == Page::Value) {
        return isScalar && page == Page::Value;
    }
    switch (page) {
    case Page::Table: return true;
    case Page::Channels: return PicturePage::suits(PicturePage::Mode::Channels, subject);
    case Page::Rgb: return PicturePage::suits(PicturePage::Mode::Rgb, subject);
    default: return subject.dtype != DType::String;
    }
}

// A tab that is merely hidden keeps its margins.
void TensorView::Parts::showTabs() {
    std::vector<Page> suitable;
    for (int index = 0; index < pages->count(); ++index) {
        if (suits(static_cast<Page>(index))) {
            suitable.push_back(static_cast<Page>(index));
        }
    }
    if (std::exchange(tabPages, suitable) == suitable) {
        return;
    }
    while (tabs->count() > 0) {
        tabs->removeTab(0);
    }
    for (const Page page : tabPages) {
        tabs->addTab(pages->widget(static_cast<int>(page))->windowTitle());
    }
}

TensorView::Page TensorView::Parts::pageToShow() {
    const Page fitting = fittingPage(subject, name);
    if (chosenPage && !chosenInsteadOf) {
        chosenInsteadOf = fitting;
    }
    const bool suitsAnySort = chosenPage == Page::Histogram || chosenPage == Page::Top;
    for (const std::optional<Page>& wanted :
         {detour, suitsAnySort || chosenInsteadOf == fitting ? chosenPage : std::nullopt}) {
        if (wanted && suits(*wanted)) {
            return *wanted;
        }
    }
    return suits(fitting) ? fitting : Page::Table;
}

// It takes a second pass over the elements, so the other figures do not wait for it.
void TensorView::Parts::showDeviation() {
    measuring.cancel();
    if (subject.statistics.finiteCount > 0) {
        TensorQuery query = subject.query(TensorQuery::Kind::Deviation);
        query.low = subject.statistics.mean;
        query.high = subject.statistics.largestMagnitude();
        measuring.ask(subject.source, query,
                      [this](const TensorAnswer& answer) { header->setDeviation(answer.data.asFloat()); });
    }
}

void TensorView::Parts::makeDetour(Page page) {
    detour = page;
    if (pages->currentIndex() != static_cast<int>(page)) {
        present();
    }
}

void TensorView::Parts::present() {
    const QSignalBlocker quiet(tabs);
    showTabs();
    const Page page = pageToShow();
    tabs->setVisible(page != Page::Value);
    slice->setVisible(page != Page::Value);
    tabs->setCurrentIndex(static_cast<int>(std::ranges::find(tabPages, page) - tabPages.begin()));
    pages->setCurrentIndex(static_cast<int>(page));
    pages->setEnabled(true);
    readout->setText({});
    header->setStatistics(page == Page::Value ? Statistics() : subject.statistics);
    static_cast<TensorPage*>(pages->currentWidget())->present(subject);
    showDeviation();
    if (std::exchange(wantsNonFinite, false)) {
        pick(subject.statistics.nanCount > 0 ? subject.statistics.firstNan : subject.statistics.firstInf);
    }
}

void TensorView::Parts::pick(std::int64_t position) {
    if (position < 0 || body->currentWidget() != elements || !suits(Page::Table)) {
        return;
    }
    if (pages->currentWidget() == heatMap) {
        heatMap->reveal(position);
    } else {
        makeDetour(Page::Table);
        table->reveal(position);
    }
}

void TensorView::Parts::chooseExport() {
    QStringList filters{tr("NumPy archive (*.npz)"), tr("ONNX value (*.pb)")};
    if (summary.type.isTensor()) {
        filters.prepend(tr("NumPy array (*.npy)"));
        filters.append(tr("Comma-separated values (*.csv)"));
    }
    const QString stem = fullName().replace(QRegularExpression("[^\\w-]+"), " ").trimmed().replace(' ', '_');
    auto* dialog =
        new QFileDialog(&view, isSliced() ? tr("Export Slice") : tr("Export Value"), stem, filters.join(";;"));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    const auto useSuffixOf = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section('.', -1).chopped(1));
    };
    useSuffixOf(filters[0]);
    connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
    connect(dialog, &QFileDialog::fileSelected, &view, &TensorView::exportTo);
    dialog->open();
}

TensorView::TensorView(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>(*this)) {
    showMessage({}, {});
}

// The pages report to the parts, so they must go first.
TensorView::~TensorView() {
    delete parts_->body;
}

void TensorView::setSource(std::shared_ptr<TensorSource> source, const QString& name, const QList<Badge>& badges) {
    parts_->source = std::move(source);
    parts_->name = name;
    parts_->badges = badges;
    parts_->item.clear();
    parts_->itemLabels.clear();
    parts_->wantsNonFinite = false;
    parts_->summarize();
}

void TensorView::showMessage(const QString& name, const QString& message, QAction* action) {
    parts_->channel.cancel();
    parts_->showPlaceholder(name, message, action);
}

void TensorView::markStale() {
    parts_->channel.cancel();
    parts_->patience.stop();
    if (parts_->body->currentWidget() != parts_->messagePane) {
        parts_->header->setName(parts_->fullName(),
                                {{tr("out of date"), tr("The run has moved on, or the model has changed.")}});
        parts_->header->setStatistics({});
        for (QWidget* part : std::initializer_list<QWidget*>{parts_->body, parts_->copy, parts_->save}) {
            part->setEnabled(false);
        }
    }
}

TensorView::Page TensorView::page() const {
    return static_cast<Page>(parts_->pages->currentIndex());
}

void TensorView::setPage(Page page) {
    parts_->chosenPage = page;
    parts_->chosenInsteadOf.reset();
    parts_->detour.reset();
    if (parts_->body->currentWidget() == parts_->elements && parts_->subject.source && !parts_->channel.isBusy()) {
        parts_->present();
    }
}

void TensorView::revealNonFinite() {
    parts_->wantsNonFinite = true;
    if (!parts_->channel.isBusy() && parts_->body->currentWidget() == parts_->elements) {
        parts_->present();
    }
}

void TensorView::addTool(QWidget* tool) {
    parts_->header->addTool(tool);
}

void TensorView::exportTo(const QString& path) {
    TensorQuery query{.kind = TensorQuery::Kind::Whole, .item = parts_->item};
    if (parts_->isSliced()) {
        query.slice = parts_->subject.slice;
    }
    parts_->fetching.ask(parts_->source, query, [this, path, name = parts_->name](const TensorAnswer& answer) {
        parts_->writing.start(
            [=, value = answer.data](Progress& progress) {
                writeTensorFile(toPath(path), name.toStdString(), value, progress);
                return path;
            },
            [this](const QString& written) { Q_EMIT notice(tr("Exported %1").arg(written), false); },
            [this](const QString& error) { Q_EMIT notice(error, true); });
    });
}

bool TensorView::isBusy() const {
    return parts_->channel.isBusy() || parts_->measuring.isBusy() || parts_->fetching.isBusy() ||
           parts_->writing.isRunning() || parts_->table->isBusy() ||
           static_cast<TensorPage*>(parts_->pages->currentWidget())->isBusy();
}

} // namespace graphloupe
