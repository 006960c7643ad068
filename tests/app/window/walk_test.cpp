#include "app/window/recovery.h"
#include "app/window/tab.h"
#include "core/formats/read.h"
#include "core/formats/save.h"
#include "tests/app/window/driver.h"
#include "widgets/common/plain_text.h"
#include "widgets/controls/picker.h"
#include "widgets/debugger/debug_session.h"
#include "widgets/debugger/debugger.h"

#include <QtWidgets>

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

using namespace graphloupe;
using test::eventually;

namespace {

const std::string onnxHeader = R"(<ir_version: 9, opset_import: ["" : 18, "mine" : 1]>)";

const std::string controlFlow = onnxHeader + R"(
flow (float[batch, 3] x, bool flag) => (float[batch, 3] y) <int64 n = {5}, bool go = {1}> {
    last = Loop(n, go, x) <body = body (int64 i, bool again, float[batch, 3] v) => (bool more, float[batch, 3] next) {
        more = Identity(again)
        next = mine.Twice(v)
    }>
    y = If(flag) <then_branch = yes () => (float[batch, 3] root) { root = Sqrt(last) },
                  else_branch = no () => (float[batch, 3] minus) { minus = Neg(last) }>
}
<domain: "mine", opset_import: ["" : 18]>
Twice (a) => (b) { b = Add(a, a) })";

const std::string endlessLoop = onnxHeader + R"(
endless (float x) => (float y) <int64 n = {1000000000000}, bool go = {1}> {
    y = Loop(n, go, x) <body = body (int64 i, bool again, float v) => (bool more, float next) {
        more = Identity(again)
        next = Cos(v)
    }>
})";

const std::string divisionByZero = onnxHeader + R"(
crash (int32[4] x) => (int32[4] y) { zero = Sub(x, x)  ratio = Div(x, zero)  y = Abs(ratio) })";

const std::string torchDump = R"(graph(%x : Float(2, 3), %flag : bool):
  %one : int = prim::Constant[value=1]()
  %a : Tensor = aten::relu(%x)
  %y : Tensor = prim::If(%flag)
    block0():
      %b : Tensor = aten::add_(%a, %x, %one)
      -> (%b)
    block1():
      -> (%a)
  return (%y)
)";

const std::string mindSporeDump = R"(# IR entry: @net
subgraph @net(%para1_x) {
  %0(y) = Add(%para1_x, %para1_x)
  %1(z) = ReLU(%0)
  Return(%1)
}
)";

std::string mlirLog() {
    std::string log;
    for (const char* op : {"relu", "tanh"}) {
        log += fmt::format("// -----// IR Dump After {0} //----- //\n"
                           "func.func @f(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {{\n"
                           "  %0 = torch.aten.{0} %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>\n"
                           "  return %0 : !torch.vtensor<[2],f32>\n}}\n\n",
                           op);
    }
    return log;
}

/// Large enough to open folded, with its weights in the file.
std::string layersFile(const test::TemporaryFolder& folder) {
    constexpr int layers = 60;
    std::string weights;
    std::string nodes;
    for (int layer = 0; layer < layers; ++layer) {
        weights += fmt::format("{}float[32, 32] w{} = {{{}}}", layer > 0 ? ", " : "", layer,
                               fmt::join(std::vector<double>(1024, 0.01 * layer), ","));
        nodes += fmt::format(R"(["/layers.{0}/mlp/MatMul"] m{0} = MatMul(x{0}, w{0})
                                ["/layers.{0}/mlp/Tanh"] t{0} = Tanh(m{0})
                                ["/layers.{0}/Add"] s{0} = Add(t{0}, x{0})
                                ["/layers.{0}/Softmax"] x{1} = Softmax(s{0})
                             )",
                             layer, layer + 1);
    }
    const std::string text = fmt::format("{} layers (float[1, 3, 4, 32] x0) => (float[1, 3, 4, 32] x{}) <{}> {{ {} }}",
                                         onnxHeader, layers, weights, nodes);
    saveModel(readModelFromMemory(text), folder / "layers.onnx", formatNamed("onnx"));
    return test::readFile(folder / "layers.onnx");
}

using Marks = std::set<std::string>;

/// The walk gives values names like `kept7`, as edits that can be recognised wherever they end up.
Marks marksOf(const Model& model) {
    Marks marks;
    for (ValueId value{0}; value.index < model.valueLimit(); ++value.index) {
        if (model.contains(value) && model[value].producer && model[value].name.starts_with("kept")) {
            marks.insert(model[value].name);
        }
    }
    return marks;
}

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}
    int below(std::ptrdiff_t limit) { return static_cast<int>(engine_() % std::max<std::ptrdiff_t>(limit, 1)); }
    bool oneIn(int count) { return below(count) == 0; }
    template <typename Range>
    auto among(const Range& range) {
        return *std::next(std::begin(range), below(std::ssize(range)));
    }
    QPoint within(const QWidget& widget) { return {below(widget.width()), below(widget.height())}; }
    QString text() {
        return among(std::array{"0", "1", "3", "-1", "0.5", "[1, 0]", "Relu", "Add", "x", "a", "batch, 3", ":, 1",
                                "op:Add", "(", "<b>x</b>", "a\"->b", "=1+1", "R&D"});
    }

private:
    std::mt19937 engine_;
};

/// Does random things to the window, mostly without waiting for the last one to take effect. The seed fixes the
/// actions, but not what the threads and the worker have finished by the time of each.
class Walk {
public:
    explicit Walk(unsigned seed) : dice_(seed), answers_(seed + 1) {
        // Whatever is typed into a file field stays in the test's folder.
        QDir::setCurrent(toQString(app_.folder.path()));
        files_ = {{"spotter.onnx", test::readFile(app_.copyOfExample())},
                  {"layers.onnx", layersFile(app_.folder)},
                  {"flow.onnxtxt", controlFlow},
                  {"endless.onnxtxt", endlessLoop},
                  {"crash.onnxtxt", divisionByZero},
                  {"torch.txt", torchDump},
                  {"net.ir", mindSporeDump},
                  {"passes.mlir", mlirLog()}};
        QObject::connect(&workspace(), &Workspace::viewOpened, &lifetime_,
                         [this](DocumentView* view) { audit(*view); });
        answerSoon();
    }
    Walk(const Walk&) = delete;
    Walk& operator=(const Walk&) = delete;
    ~Walk() {
        alarm(0);
        QDir::setCurrent(startFolder_);
        QSettings().clear();
    }

    void take(int count) {
        struct Action {
            const char* name;
            int weight;
            void (Walk::*run)();
            bool needsView = true;
        };
        const std::vector<Action> kinds{{"open", 3, &Walk::open, false},
                                        {"close while loading", 1, &Walk::closeWhileLoading, false},
                                        {"close", 1, &Walk::close, false},
                                        {"any command", 14, &Walk::anyCommand, false},
                                        {"any widget", 18, &Walk::anyWidget, false},
                                        {"canvas", 14, &Walk::pointAtCanvas},
                                        {"select", 8, &Walk::select},
                                        {"fold", 5, &Walk::fold},
                                        {"edit", 7, &Walk::edit},
                                        {"rename", 3, &Walk::rename},
                                        {"undo or redo", 7, &Walk::undo},
                                        {"save", 2, &Walk::save},
                                        {"run or stop", 14, &Walk::run},
                                        {"kill the worker", 2, &Walk::killWorkers, false},
                                        {"truncate the file", 1, &Walk::truncate},
                                        {"rest", 2, &Walk::rest, false}};
        std::vector<Action> urn;
        for (const Action& kind : kinds) {
            urn.insert(urn.end(), kind.weight, kind);
        }
        for (int step = 0; step < count; ++step) {
            // Nothing else could report a GUI thread that never comes back.
            alarm(180);
            const Action drawn = dice_.among(urn);
            const Action action = drawn.needsView && !view() ? kinds.front() : drawn;
            INFO("action " << step << ": " << action.name);
            (this->*action.run)();
            QTest::qWait(dice_.oneIn(4) ? dice_.below(30) : 0);
            REQUIRE(eventually([] { return !question(); }));
            app_.window.show();
            REQUIRE(faults_.join('\n').toStdString() == "");
        }
        rest();
    }

private:
    Workspace& workspace() const { return app_.window.workspace(); }
    DocumentView* view() const { return workspace().currentView(); }

    void press(std::initializer_list<const char*> keys) {
        app_.canvas().setFocus();
        app_.press(dice_.among(keys));
    }

    std::filesystem::path anyFile() {
        const auto [name, bytes] = dice_.among(files_);
        // In place, as an exporter would, also where it is open.
        if (!std::filesystem::exists(app_.folder / name) || dice_.oneIn(2)) {
            app_.folder.write(name, bytes);
        }
        return app_.folder / name;
    }

    void open() {
        if (workspace().tabs().size() >= 4) {
            close();
        }
        if (dice_.oneIn(5)) {
            QGuiApplication::clipboard()->setText(
                QString::fromStdString(dice_.among(std::array{torchDump, mindSporeDump, controlFlow, mlirLog()})));
            workspace().setFocus();
            app_.press("Ctrl+V");
        } else {
            workspace().open({.path = anyFile()});
        }
        if (!dice_.oneIn(4)) {
            waitForTabs();
        }
    }

    void closeWhileLoading() {
        workspace().open({.path = anyFile()});
        QTest::qWait(dice_.below(3));
        close();
    }

    void close() { app_.press("Ctrl+W"); }

    void anyCommand() {
        QList<QAction*> commands;
        for (QList<QAction*> pending = app_.window.menuBar()->actions(); !pending.empty();) {
            QAction* action = pending.takeLast();
            if (action->isEnabled() && !action->isSeparator()) {
                action->menu() ? pending.append(action->menu()->actions()) : commands.append(action);
            }
        }
        QAction* command = dice_.among(commands);
        INFO(command->text().toStdString());
        command->trigger();
    }

    void anyWidget() {
        QList<QWidget*> widgets = app_.window.findChildren<QWidget*>();
        widgets.removeIf([](const QWidget* widget) {
            return widget->visibleRegion().isEmpty() || qobject_cast<const QLabel*>(widget) ||
                   widget->metaObject() == &QFrame::staticMetaObject;
        });
        const QWidget* widget = dice_.among(widgets);
        const QPointer<QWindow> window = widget->window()->windowHandle();
        const QPoint point = widget->mapTo(widget->window(), dice_.within(*widget));
        dice_.oneIn(6) ? QTest::mouseDClick(window, Qt::LeftButton, {}, point)
                       : QTest::mouseClick(window, Qt::LeftButton, {}, point);
        if (window && !question() && qobject_cast<QLineEdit*>(QApplication::focusWidget())) {
            replaceText(QApplication::focusWidget(), dice_.text());
        }
        if (QWidget* focused = QApplication::focusWidget(); focused && !question() && dice_.oneIn(2)) {
            QTest::keyClick(focused, dice_.among(std::array{Qt::Key_Return, Qt::Key_Return, Qt::Key_Down, Qt::Key_End,
                                                            Qt::Key_Tab, Qt::Key_Delete, Qt::Key_F5}));
        }
    }

    NodeId anyNode() {
        const std::vector<NodeId>& nodes = app_.model()[app_.document().navigation().shownGraph()].nodes;
        return nodes.empty() ? NodeId() : dice_.among(nodes);
    }

    QPoint anyPoint() {
        const Canvas& canvas = app_.canvas();
        const NodeId node = anyNode();
        if (!node || dice_.oneIn(4)) {
            return dice_.within(canvas);
        }
        const std::vector<ValueId>& outputs = app_.model()[node].outputs;
        return dice_
            .among(std::array{canvas.rectOf(node).center(), canvas.portOf(Use{node, app_.model()[node].graph, 0}),
                              canvas.portOf(outputs.empty() ? ValueId() : outputs[0])})
            .toPoint();
    }

    void pointAtCanvas() {
        Canvas* canvas = &app_.canvas();
        const QPoint from = anyPoint();
        const QPoint to = anyPoint();
        const Qt::KeyboardModifier modifier = dice_.oneIn(5) ? Qt::ShiftModifier : Qt::NoModifier;
        switch (dice_.below(6)) {
        case 0: return QTest::mouseDClick(canvas, Qt::LeftButton, {}, from);
        case 1: {
            QContextMenuEvent menu(QContextMenuEvent::Mouse, from, canvas->mapToGlobal(from));
            QCoreApplication::sendEvent(canvas, &menu);
            return;
        }
        case 2:
            QTest::mousePress(canvas, Qt::LeftButton, modifier, from);
            QTest::mouseMove(canvas, to);
            return QTest::mouseRelease(canvas, Qt::LeftButton, modifier, to);
        case 3: return press({"Up", "Down", "Left", "End", "Return", "Esc", "N", "U", "Z", "Space", "Ctrl+Alt+1", "1"});
        default: return QTest::mouseClick(canvas, Qt::LeftButton, modifier, from);
        }
    }

    void select() {
        const NodeId node{static_cast<std::uint32_t>(dice_.below(app_.model().nodeLimit()))};
        const ValueId value{static_cast<std::uint32_t>(dice_.below(app_.model().valueLimit()))};
        dice_.oneIn(3) ? app_.document().navigation().goTo(value) : app_.document().navigation().goTo(node);
    }

    void fold() { press({"F", "F", "Ctrl+]", "Ctrl+[", "Alt+Up", "Alt+Down"}); }
    void edit() {
        press({"Del", "Shift+Del", "Ctrl+Shift+B", "Ctrl+Shift+O", "Ctrl+N", "Ctrl+Shift+N", "Ctrl+C", "Ctrl+V"});
    }
    void undo() { press({"Ctrl+Z", "Ctrl+Z", "Ctrl+Y"}); }
    void save() { press({"Ctrl+S"}); }
    void run() {
        press({"F5", "F5", "F10", "F10", "F11", "Shift+F11", "F7", "F8", "F9", "F6", "Shift+F5", "Ctrl+F10"});
    }

    void rename() {
        waitForTabs();
        app_.activate();
        const NodeId node = view() ? anyNode() : NodeId();
        if (!node || app_.model()[node].outputs.empty() || !app_.model()[node].outputs[0]) {
            return;
        }
        const std::string mark = fmt::format("kept{}_", ++markCount_);
        const QPointer<DocumentView> renamed = view();
        app_.document().navigation().goTo(app_.model()[node].outputs[0]);
        nextAnswer_ = QString::fromStdString(mark);
        // With no event in between, since a run that stops selects its node.
        app_.canvas().setFocus();
        QTest::keyClick(&app_.canvas(), Qt::Key_F2);
        REQUIRE(eventually([this] { return nextAnswer_.isEmpty(); }));
        waitForTabs();
        REQUIRE(renamed);
        INFO(renamed->document().title().toStdString()
             << ": " << app_.window.statusBar()->currentMessage().toStdString());
        REQUIRE(marksOf(renamed->document().model()).contains(mark));
        // Without its file there may be nothing to recover the edit into.
        REQUIRE(eventually([&] { return isRecoverable(mark) || renamed->document().storage().hasChangedOnDisk(); }));
    }

    static bool isRecoverable(const std::string& mark) {
        return std::ranges::any_of(
            QDirListing(LostWork::root(), QDirListing::IteratorFlag::Recursive | QDirListing::IteratorFlag::FilesOnly),
            [&](const QDirListing::DirEntry& entry) {
                QFile file(entry.filePath());
                return file.open(QIODevice::ReadOnly) && file.readAll().contains(mark);
            });
    }

    void killWorkers() {
        const QByteArray child = "PPid:\t" + QByteArray::number(getpid()) + '\n';
        for (const QString& process : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
            if (QFile status("/proc/" + process + "/status");
                status.open(QIODevice::ReadOnly) && status.readAll().contains(child)) {
                kill(process.toInt(), SIGKILL);
            }
        }
    }

    void truncate() {
        std::error_code gone;
        const std::filesystem::path path = app_.document().storage().path();
        if (const auto size = std::filesystem::file_size(path, gone); !gone) {
            std::filesystem::resize_file(path, dice_.below(static_cast<std::ptrdiff_t>(size)), gone);
        }
    }

    void waitForTabs() {
        const auto isQuiet = [&] {
            return !question() && std::ranges::all_of(workspace().tabs(), [](const Tab* tab) {
                return tab->view() ? tab->view()->isSettled() : !tab->error().isEmpty();
            });
        };
        // A close that waits for a save or an edit follows it by a turn of the event loop.
        do {
            REQUIRE(eventually(isQuiet));
            QTest::qWait(2);
        } while (!isQuiet());
    }

    /// All that was started comes to an end, and every run can be paused.
    void rest() {
        for (QWidget* other : app_.window.findChildren<QWidget*>()) {
            if (other->windowType() == Qt::Window) {
                other->close();
            }
        }
        waitForTabs();
        for (const Tab* tab : workspace().tabs()) {
            if (tab->view()) {
                tab->view()->debugger().action(Debugger::Action::Pause)->trigger();
            }
        }
        REQUIRE(eventually([&] {
            return std::ranges::none_of(workspace().tabs(), [](const Tab* tab) {
                return tab->view() && tab->view()->debugger().session().isRunning();
            });
        }));
        faults_ += test::namesTakenForMarkup(app_.window);
    }

    /// Unsaved edits may only go where the user has said Discard, and a save must hold them.
    void audit(DocumentView& view) {
        Document& document = view.document();
        const auto unsaved = std::make_shared<std::optional<Marks>>();
        const auto original = std::make_shared<Snapshot>(document.history().original());
        const auto lose = [this, unsaved, key = &view](const QString& how) {
            if (*unsaved && discarded_.erase(key) == 0) {
                faults_ << "unsaved edits were lost in " + how;
            }
        };
        QObject::connect(&document, &Document::stateChanged, &lifetime_, [&document, unsaved] {
            *unsaved = document.storage().isModified() ? std::optional(marksOf(document.model())) : std::nullopt;
        });
        QObject::connect(&document, &Document::modelReplaced, &lifetime_, [&document, unsaved, original, lose] {
            const bool reloaded = std::exchange(*original, document.history().original()) != *original;
            if (reloaded && !document.storage().isModified()) {
                lose("a reload");
            }
        });
        QObject::connect(&view, &QObject::destroyed, &lifetime_, [lose] { lose("closing"); });
        QObject::connect(&document, &Document::saveFinished, &lifetime_, [this, &document](const QString& error) {
            if (error.isEmpty() && !document.storage().hasChangedOnDisk() &&
                document.tasks().activity().name.isEmpty()) {
                checkSaved(document);
            }
        });
    }

    void checkSaved(const Document& document) {
        const std::string bytes = test::readFile(document.storage().path());
        for (const std::string& mark : marksOf(*document.storage().saved())) {
            if (bytes.find(mark) == std::string::npos) {
                faults_ << document.title() + " was saved without " + QString::fromStdString(mark);
            }
        }
        try {
            readModel(document.storage().path());
        } catch (const std::exception& error) {
            faults_ << document.title() + " was saved, and does not open: " + error.what();
        }
    }

    static QWidget* question() {
        return QApplication::activePopupWidget() ? QApplication::activePopupWidget()
                                                 : QApplication::activeModalWidget();
    }

    static void replaceText(QWidget* field, const QString& text) {
        QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(field, text);
    }

    // An answer may lead to a question that waits in an event loop of its own, so the next look is arranged first.
    void answerSoon() {
        QTimer::singleShot(2, &lifetime_, [this] {
            answerSoon();
            if (const QPointer<QWidget> asking = question()) {
                faults_ += test::namesTakenForMarkup(*asking);
                answer(*asking);
                if (asking && asking->isVisible() && answers_.oneIn(2)) {
                    asking->close();
                }
            }
        });
    }

    void answer(QWidget& asking) {
        if (auto* box = qobject_cast<QMessageBox*>(&asking)) {
            QAbstractButton* button = answers_.among(box->buttons());
            if (box->standardButton(button) == QMessageBox::Discard || button->text() == "Discard") {
                discarded_.insert(view());
            }
            QTest::mouseClick(button, Qt::LeftButton);
        } else if (auto* chooser = qobject_cast<QFileDialog*>(&asking)) {
            auto* field = chooser->findChild<QLineEdit*>("fileNameEdit");
            const bool saves = chooser->acceptMode() == QFileDialog::AcceptSave;
            field->setText(toQString(app_.folder / (saves ? fmt::format("out{}.{}", answers_.below(4),
                                                                        QFileInfo(field->text()).suffix().toStdString())
                                                          : answers_.among(files_).first)));
            QTest::keyClick(field, Qt::Key_Return);
        } else if (auto* menu = qobject_cast<QMenu*>(&asking); menu && !menu->isEmpty()) {
            menu->setActiveAction(answers_.among(menu->actions()));
            QTest::keyClick(menu, Qt::Key_Return);
        } else if (QWidget* field = asking.focusWidget()) {
            if (qobject_cast<QLineEdit*>(field) && (!qobject_cast<Picker*>(&asking) || answers_.oneIn(2))) {
                replaceText(field, nextAnswer_.isEmpty() ? answers_.text() : std::exchange(nextAnswer_, {}));
            }
            for (int row = answers_.below(4); row > 0; --row) {
                QTest::keyClick(field, Qt::Key_Down);
            }
            QTest::keyClick(field, Qt::Key_Return);
        }
    }

    QString startFolder_ = QDir::currentPath();
    test::Driver app_;
    Dice dice_;
    Dice answers_;
    std::map<std::string, std::string> files_;
    QString nextAnswer_;
    int markCount_ = 0;
    std::set<const DocumentView*> discarded_;
    QStringList faults_;
    QObject lifetime_;
};

} // namespace

TEST_CASE("A short random walk ends with no crash, hang or lost edit", "[window][walk]") {
    Walk(1).take(200);
}

TEST_CASE("A long random walk", "[.]") {
    Walk(qEnvironmentVariableIntValue("GRAPHLOUPE_WALK_SEED")).take(10'000);
}
