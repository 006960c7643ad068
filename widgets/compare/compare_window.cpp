#include "widgets/compare/compare_window.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/lookup.h"
#include "core/run/input_sizes.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sentence.h"
#include "widgets/compare/compare_prompts.h"
#include "widgets/compare/findings_panel.h"
#include "widgets/compare/linked_canvases.h"
#include "widgets/compare/pair_tensors.h"
#include "widgets/compare/run_controls.h"
#include "widgets/controls/banner.h"
#include "widgets/controls/parts.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QProgressBar>
#include <QToolBar>

#include <fmt/ranges.h>

#include <ranges>

namespace graphloupe {
namespace {

constexpr std::size_t mostSentences = 3;

QString nothingShown(const ComparisonReport& report) {
    const std::vector<std::string> doubts = report.doubts();
    return QObject::tr("Nothing could be compared: %1.")
        .arg(displayText(fmt::to_string(fmt::join(doubts | std::views::take(mostSentences), "; "))));
}

/// Of the output that is furthest off. Empty where all are exact.
QString outputError(const ComparisonReport& report) {
    const ValuePair* worst = nullptr;
    for (const ValuePair& pair : report.numbers->pairs) {
        const bool isOutput = std::ranges::count(report.b[report.b.entry].outputs, pair.b) > 0;
        worst = isOutput && !pair.error.isExact() && (!worst || pair.error.snr < worst->error.snr) ? &pair : worst;
    }
    return worst ? QObject::tr("Output %1: %2.")
                       .arg(displayText(report.b[worst->b].name), displayText(errorText(worst->error)))
                 : QString();
}

} // namespace

CompareWindow::CompareWindow(std::function<Comparison::Models(Progress&)> load, const QString& titleOfA,
                             const QString& titleOfB, QWidget* parent)
    : QWidget(parent, Qt::Window), comparison_(std::move(load)), banner_(new Banner),
      canvases_(new LinkedCanvases(comparison_, titleOfA, titleOfB)), findings_(new FindingsPanel(comparison_)),
      tensors_(new PairTensors(comparison_)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("%1 and %2").arg(titleOfA, titleOfB));
    resize(parent ? parent->window()->size() : QSize(1360, 740));
    auto* details = new QSplitter;
    details->addWidget(findings_);
    details->addWidget(tensors_);
    details->setSizes({1000, 1000});
    auto* rows = new QSplitter(Qt::Vertical);
    rows->addWidget(canvases_);
    rows->addWidget(details);
    rows->setSizes({1100, 900});
    for (QSplitter* splitter : std::initializer_list<QSplitter*>{details, rows, canvases_}) {
        splitter->setHandleWidth(1);
    }
    QBoxLayout* column = tightColumn(this);
    auto* strip = new QFrame;
    theme::setLook(strip, theme::Look::Bar);
    tightColumn(strip)->addWidget(buildToolBar());
    strip->layout()->addWidget(buildRunControls());
    strip->layout()->setSpacing(4);
    strip->layout()->setContentsMargins(8, 5, 8, 5);
    column->addWidget(strip);
    column->addWidget(banner_);
    column->addWidget(rows, 1);
    canvases_->canvas(true).setFocus();

    connect(&comparison_, &Comparison::structureReady, this, [this] {
        if (comparison_.report().verdict() == ComparisonReport::Verdict::NothingShown) {
            banner_->showMessage(nothingShown(comparison_.report()), Severity::Warning);
        }
    });
    connect(&comparison_, &Comparison::numbersReady, this, &CompareWindow::showOutcome);
    connect(&comparison_, &Comparison::failed, this, [this](const QString& message) {
        banner_->showMessage(message, Severity::Error);
        if (comparison_.isReady()) {
            banner_->addButton(tr("Map Inputs…"), [this] { askForInputMapping(comparison_, this); });
        }
    });
    // A run that is cancelled or fails leaves the numbers of other pairs or inputs.
    connect(&comparison_, &Comparison::busyChanged, this, [this] { isRunCurrent_ &= !comparison_.isBusy(); });
    connect(canvases_, &LinkedCanvases::failed, this,
            [this](const QString& message) { banner_->showMessage(message, Severity::Error); });
    connect(tensors_, &PairTensors::notice, this, [this](const QString& message, bool isError) {
        banner_->showMessage(message, isError ? Severity::Error : Severity::Note);
    });
    connect(canvases_, &LinkedCanvases::picked, this, &CompareWindow::followCanvas);
    connect(findings_, &FindingsPanel::pairPicked, this, &CompareWindow::showPair);
    connect(findings_, &FindingsPanel::changePicked, this, [this](const Change& change) {
        if (change.nodeOfA || change.nodeOfB) {
            canvases_->reveal(change.nodeOfA, change.nodeOfB);
        } else {
            canvases_->reveal(change.valueOfA, change.valueOfB);
        }
    });
}

CompareWindow::~CompareWindow() {
    // The views refer to the comparison, which as a member would go before them.
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

QWidget* CompareWindow::buildToolBar() {
    auto* bar = new QToolBar;
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->setIconSize({18, 18});
    bar->addAction(theme::icon("up"), tr("Previous"), Qt::SHIFT | Qt::Key_F3, this, [this] { findings_->step(-1); });
    bar->addAction(theme::icon("down"), tr("Next"), Qt::Key_F3, this, [this] { findings_->step(1); });
    bar->addSeparator();
    bar->addAction(theme::icon("run", theme::Color::Accent), tr("Go to First Divergence"), Qt::Key_F5, this,
                   &CompareWindow::goToFirstDivergence)
        ->setToolTip(tr("Run both models on the same inputs, and show where their values first differ (F5)"));
    bar->addSeparator();
    bar->addAction(tr("Map Inputs…"), this, [this] { askForInputMapping(comparison_, this); });
    bar->addAction(tr("Pair With…"), this, [this] {
        const ValueId value = selectedValue(true);
        if (value) {
            askForPartner(comparison_, value, this);
        } else {
            banner_->showMessage(tr("Select the node or value of B to pair."), Severity::Note);
        }
    });
    bar->addAction(theme::icon("export"), tr("Save Report…"), QKeySequence::Save, this, [this] {
        const QString filters = tr("JSON (*.json);;CSV (*.csv)");
        if (const QString path = QFileDialog::getSaveFileName(this, {}, "comparison.json", filters); !path.isEmpty()) {
            saveReport(path);
        }
    });
    const QList<QAction*> commands = bar->actions();
    QProgressBar* progress = progressBar([this] { return comparison_.fraction(); });
    progress->setFixedWidth(100);
    const QList<QAction*> whileBusy{bar->addWidget(progress), bar->addAction(tr("Cancel"), this, [this] {
                                        if (comparison_.isReady()) {
                                            comparison_.cancel();
                                        } else {
                                            close();
                                        }
                                    })};
    const auto update = [this, commands, whileBusy] {
        for (QAction* action : commands) {
            action->setEnabled(comparison_.isReady() && !comparison_.isBusy());
        }
        for (QAction* action : whileBusy) {
            action->setVisible(comparison_.isBusy());
        }
    };
    update();
    connect(&comparison_, &Comparison::busyChanged, bar, update);
    addAction(tr("Close"), QKeySequence::Close, this, &QWidget::close);
    return bar;
}

QWidget* CompareWindow::buildRunControls() {
    auto* controls = new RunControls(comparison_);
    connect(controls, &RunControls::changed, this, [this] { isRunCurrent_ = false; });
    connect(controls, &RunControls::failed, this,
            [this](const QString& message) { banner_->showMessage(message, Severity::Error); });
    connect(&comparison_, &Comparison::busyChanged, controls,
            [this, controls] { controls->setEnabled(!comparison_.isBusy()); });
    return controls;
}

void CompareWindow::goToFirstDivergence() {
    if (isRunCurrent_) {
        return showOutcome();
    }
    banner_->hide();
    comparison_.run();
}

void CompareWindow::showOutcome() {
    isRunCurrent_ = true;
    const NumericComparison& numbers = *comparison_.numbers();
    const ComparisonReport report = comparison_.report();
    QStringList sentences;
    if (const ValuePair* first = numbers.firstDivergence()) {
        const std::string fault = faultText(first->fault);
        sentences << tr("First divergence %1: %2.")
                         .arg(displayText(report.placeOf(*first)), displayText(errorText(first->error)));
        if (!fault.empty()) {
            sentences << asSentence(fault);
        }
        findings_->showResults();
        findings_->markPair(first - numbers.pairs.data());
        showPair(*first);
    } else if (numbers.diagnosis && numbers.b.node) {
        canvases_->reveal(comparison_.matching().nodes.inA(numbers.b.node), numbers.b.node);
    } else if (report.verdict() == ComparisonReport::Verdict::NothingShown) {
        sentences << nothingShown(report);
    } else if (report.differs() && report.failures().empty()) {
        sentences << tr("The outputs differ.");
    } else {
        const QString pairs = counted(numbers.pairs.size(), tr("pair"));
        const QString all =
            numbers.samples.empty() ? pairs : tr("%1 and %2 samples").arg(pairs).arg(numbers.samples.size());
        sentences << (numbers.isByPrecision ? tr("No divergence in %1, beyond what rounding explains.")
                                            : tr("No divergence in %1."))
                         .arg(all);
        sentences << outputError(report);
        sentences.removeAll(QString());
    }
    for (const std::vector<std::string>& notes : {report.failures(), report.backEndNotes(), report.outputNotes()}) {
        for (const std::string& note : notes | std::views::take(mostSentences)) {
            sentences << asSentence(note);
        }
    }
    if (!comparison_.inputTrial().empty()) {
        sentences << tr("The usual inputs gave only NaNs or empty outputs, so these are %1.")
                         .arg(displayText(comparison_.inputTrial()));
    } else if (!comparison_.generatedInputs().empty()) {
        const ComparedModel& a = comparison_.models().a;
        const auto isSampled = [&](ValueId input) { return takesSample(*a.model, input, a.setup); };
        sentences << (std::ranges::any_of((*a.model)[a.model->entry].inputs, isSampled)
                          ? tr("The inputs are the samples in the file.")
                          : tr("The inputs were generated."));
    }
    if (!numbers.a.madeUpWeights.empty() || !numbers.b.madeUpWeights.empty()) {
        sentences << tr("Random weights were used where a file has none.");
    }
    banner_->showMessage(sentences.join(' '), report.differs() ? Severity::Warning : Severity::Note);
}

void CompareWindow::showPair(const ValuePair& pair) {
    const NodeId ofA = comparison_.a()[pair.a].producer;
    const NodeId ofB = comparison_.b()[pair.b].producer;
    if (ofA && ofB) {
        canvases_->reveal(ofA, ofB);
    } else {
        canvases_->reveal(pair.a, pair.b);
    }
    tensors_->showPair(pair);
}

ValueId CompareWindow::selectedValue(bool inB) const {
    const Selection& selection = canvases_->canvas(inB).selection();
    const Model& model = inB ? comparison_.b() : comparison_.a();
    const bool hasResult = selection.node() && !model[selection.node()].outputs.empty();
    return hasResult ? model[selection.node()].outputs[0] : selection.value();
}

void CompareWindow::followCanvas(bool inB) {
    const std::vector<Change>& changes = comparison_.changes();
    const NodeId node = canvases_->canvas(inB).selection().node();
    const auto change = std::ranges::find(changes, node, inB ? &Change::nodeOfB : &Change::nodeOfA);
    if (node && change != changes.end()) {
        findings_->markChange(change - changes.begin());
    }
    if (const ValuePair* pair = comparison_.pairOf(selectedValue(inB), inB)) {
        findings_->markPair(pair - comparison_.numbers()->pairs.data());
        tensors_->showPair(*pair);
    }
}

void CompareWindow::saveReport(const QString& path) {
    try {
        const ComparisonReport report = comparison_.report();
        writeFileAtomically(toPath(path), path.endsWith(".csv", Qt::CaseInsensitive) ? report.csv() : report.json());
    } catch (const Error& error) {
        banner_->showMessage(displayText(error.what()), Severity::Error);
    }
}

} // namespace graphloupe
