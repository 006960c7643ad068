#include "app/window/launch.h"

#include "app/cli/model_source.h"
#include "app/cli/run_options.h"
#include "app/window/document_view.h"
#include "app/window/main_window.h"
#include "app/window/settings.h"
#include "app/window/tab.h"
#include "app/window/workspace.h"
#include "core/base/atomic_file.h"
#include "core/base/display.h"
#include "core/base/error.h"
#include "widgets/canvas/canvas.h"
#include "widgets/common/plain_text.h"
#include "widgets/debugger/run_choices.h"
#include "widgets/weights/weight_browser.h"

#include <QApplication>
#include <QBuffer>
#include <QScopeGuard>
#include <QScreen>
#include <QSettings>
#include <QTemporaryDir>
#include <QTimer>

#include <clocale>

namespace graphloupe {
namespace {

struct Launch {
    std::vector<Origin> origins;
    std::optional<std::string> screenshot;
    std::optional<theme::Mode> theme;
    bool expandAll = false;
};

Launch parseArguments(std::span<char*> words) {
    Arguments arguments("Opens the window.", words);
    arguments.addRest("FILE", "Models or dumps of any format, or - for standard input.");
    arguments.addOption({"dump"}, "N", "Which dump of a log, from 1.");
    arguments.addOption({"entry"}, "NAME", "Which function or method.");
    arguments.addOption({"screenshot"}, "OUT.png", "Save the first complete picture of the window, and quit.");
    arguments.addFlag("expand-all", "Unfold every group.");
    arguments.addOption({"theme"}, "light|dark", "The theme, for this start only.");
    arguments.addOption({"memory"}, "SIZE", "How much of a run's values to keep, for this start only.");
    arguments.parse();
    if (const std::optional<std::string> size = arguments.text("memory")) {
        RunChoices::overrideMemory(parseByteCount(*size));
    }

    Launch launch{.screenshot = arguments.text("screenshot"), .expandAll = arguments.has("expand-all")};
    if (const std::optional<std::string> name = arguments.text("theme")) {
        if (name != "light" && name != "dark") {
            fail("--theme must be light or dark, not '{}'", *name);
        }
        launch.theme = name == "dark" ? theme::Mode::Dark : theme::Mode::Light;
    }
    for (const std::string& file : arguments.allPositionals()) {
        launch.origins.push_back(file == "-" ? Origin::ofBytes(readStandardInput(), QObject::tr("Standard input"))
                                             : Origin{.path = file});
        launch.origins.back().options = readOptions(arguments);
    }
    return launch;
}

void requireDisplay(const Launch& launch) {
    if (!hasDisplay()) {
        if (!launch.screenshot) {
            fail("there is no display for the window; `graphloupe --help` lists what works without one");
        }
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
}

void saveScreenshot(MainWindow& window, const std::string& path) {
    const bool hasScreen = QGuiApplication::platformName() != "offscreen";
    window.resize(hasScreen ? MainWindow::usualSize.boundedTo(window.screen()->availableSize())
                            : MainWindow::usualSize);
    window.show();
    const auto isComplete = [&] {
        return std::ranges::all_of(window.workspace().tabs(), [&](const Tab* tab) {
            if (!tab->error().isEmpty()) {
                throw Error(tab->error().toStdString());
            }
            if (tab->weights()) {
                return !tab->weights()->isBusy();
            }
            return tab->view() && (tab != window.workspace().currentTab() || tab->view()->isSettled());
        });
    };
    // Panels follow the model through posted events, which may in turn move the canvas.
    for (int quietRounds = 0; quietRounds < 3; quietRounds = isComplete() ? quietRounds + 1 : 0) {
        QCoreApplication::processEvents(isComplete() ? QEventLoop::AllEvents : QEventLoop::WaitForMoreEvents);
        if (!window.isVisible()) {
            fail("the window was closed before its picture was complete");
        }
    }
    constexpr int quicklyCompressed = 85;
    QBuffer picture;
    if (!window.grab().save(&picture, "PNG", quicklyCompressed)) {
        fail("cannot write {}: the window cannot be encoded as PNG", path);
    }
    writeFileAtomically(path, picture.data().toStdString());
}

/// Freeing a huge model node by node would hold up quitting for a second. The system takes it all back at once.
void leaveModelsToSystem(MainWindow& window) {
    static auto& kept = *new std::vector<Snapshot>;
    for (const Tab* tab : window.workspace().tabs()) {
        if (tab->view()) {
            kept.push_back(tab->view()->document().snapshot());
        }
    }
}

} // namespace

ExitStatus runWindow(int argc, char** argv) {
    QCoreApplication::setOrganizationName("graphloupe");
    QCoreApplication::setApplicationName("graphloupe");
    const Launch launch = parseArguments({argv + 1, argv + argc});
    requireDisplay(launch);
    int qtArgumentCount = 1;
    const QApplication application(qtArgumentCount, argv);
    // Qt takes the user's locale, and Graphviz switches the whole process to this one and back around each layout.
    std::setlocale(LC_NUMERIC, "C");
    const QScopeGuard waitForJobs(Job::waitForAll);

    // A screenshot is the same for everyone, and leaves no trace in the recent files.
    std::optional<QTemporaryDir> ownSettings;
    if (launch.screenshot) {
        QSettings::setDefaultFormat(QSettings::IniFormat);
        QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, ownSettings.emplace().path());
    }
    theme::apply(launch.theme.value_or(settings::themeMode()));
    QApplication::setWindowIcon(QIcon(":/logo.svg"));

    MainWindow window;
    for (const Origin& origin : launch.origins) {
        const Tab* tab = window.workspace().open(origin);
        if (launch.expandAll) {
            QObject::connect(tab, &Tab::opened,
                             [](DocumentView* view) { view->canvas().action(Canvas::Action::UnfoldAll)->trigger(); });
        }
    }
    if (launch.screenshot) {
        saveScreenshot(window, *launch.screenshot);
    } else {
        window.showAsLastTime();
        QTimer::singleShot(0, &window, &MainWindow::offerLostWork);
        QApplication::exec();
    }
    leaveModelsToSystem(window);
    return ExitStatus::Fine;
}

} // namespace graphloupe
