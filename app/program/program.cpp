#include "app/program/program.h"

#include "app/cli/commands.h"
#include "app/window/launch.h"
#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/interruptions.h"
#include "core/base/text_locale.h"

#include <QGuiApplication>

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <ranges>
#include <vector>

namespace graphloupe {
namespace {

struct Subcommand {
    std::string_view name;
    std::string_view summary;
    ExitStatus (*run)(Arguments&);
    /// Painting needs fonts, and so a GUI application, though never a display.
    bool paints = false;
};

const std::vector<Subcommand> subcommands{
    {"info", "Show a model's format, inputs, outputs and operators.", infoCommand},
    {"check", "List a model's problems; exit with 1 if any is an error.", checkCommand},
    {"run", "Run a model node by node, and report or save its values.", runCommand},
    {"edit", "Apply an edit script, and save the result.", editCommand},
    {"convert", "Save a model in another format, or export it as ONNX.", convertCommand},
    {"render", "Draw a model as SVG, PNG, PDF or DOT.", renderCommand, true},
    {"compare", "Compare two models, or one with recorded tensors, and find where they first disagree.",
     compareCommand},
    {"reduce", "Shrink a failing model to the fewest nodes that still fail.", reduceCommand},
};

void printUsage() {
    fmt::print("Graphloupe, a debugger for neural-network graphs.\n\n"
               "Usage: graphloupe COMMAND ...\n"
               "Works without a display. `graphloupe COMMAND --help` lists the options.\n\nCommands:\n");
    for (const Subcommand& subcommand : subcommands) {
        fmt::print("  {:<9} {}\n", subcommand.name, subcommand.summary);
    }
    fmt::print("\n`graphloupe --version` prints the version.\n\n");
}

ExitStatus runSubcommand(const Subcommand& subcommand, int argc, char** argv) {
    // Qt is shown no arguments, since it would take some for its own.
    int qtArgumentCount = 1;
    std::unique_ptr<QCoreApplication> application;
    if (subcommand.paints) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application = std::make_unique<QGuiApplication>(qtArgumentCount, argv);
    } else {
        application = std::make_unique<QCoreApplication>(qtArgumentCount, argv);
    }
    // Qt takes the user's locale, in which protobuf would print other digits.
    std::setlocale(LC_NUMERIC, "C");
    QCoreApplication::setApplicationName(QString::fromStdString(fmt::format("graphloupe {}", subcommand.name)));
    Arguments arguments(subcommand.summary, {argv + 2, argv + argc});
    return subcommand.run(arguments);
}

bool isWord(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

ExitStatus dispatch(int argc, char** argv, const char* version) {
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (const auto found = std::ranges::find(subcommands, first, &Subcommand::name); found != subcommands.end()) {
        return runSubcommand(*found, argc, argv);
    }
    if (first == "--help" || first == "-h") {
        printUsage(); // The window's own help follows.
    }
    if (first == "--version") {
        fmt::print("graphloupe {}\n", version);
        return ExitStatus::Fine;
    }
    // Otherwise a mistyped command would open the window, or be told that there is no display.
    if (std::error_code ignored; isWord(first) && !std::filesystem::exists(first, ignored)) {
        fail("'{}' is neither a file nor one of the commands: {}", first,
             fmt::join(subcommands | std::views::transform(&Subcommand::name), ", "));
    }
    QCoreApplication::setApplicationVersion(version);
    return runWindow(argc, argv);
}

ExitStatus dispatchOrTell(int argc, char** argv, const char* version) {
    try {
        switchToUtf8Locale();
        offerPackagedFonts();
        return dispatch(argc, argv, version);
    } catch (const HelpShown&) {
        return ExitStatus::Fine;
    } catch (const std::bad_alloc&) {
        std::fputs("graphloupe: there is not enough memory\n", stderr);
    } catch (const std::exception& error) {
        // An error in writing standard output is told at the end.
        if (!std::ferror(stdout)) {
            std::fprintf(stderr, "graphloupe: %s\n", error.what());
        }
    }
    return ExitStatus::Unusable;
}

bool finishStandardOutput() {
    const bool hasFailed = std::ferror(stdout) != 0;
    // The cause of an earlier failure is gone, and one more write brings it back.
    errno = EIO;
    if (hasFailed) {
        std::fputc('\n', stdout);
    }
    if (std::fflush(stdout) == 0 && !hasFailed) {
        return true;
    }
    std::perror("graphloupe: cannot write standard output");
    return false;
}

} // namespace

int runProgram(int argc, char** argv, const char* version) {
    handleInterruptions();
    const ExitStatus status = dispatchOrTell(argc, argv, version);
    return static_cast<int>(finishStandardOutput() ? status : ExitStatus::Unusable);
}

} // namespace graphloupe
