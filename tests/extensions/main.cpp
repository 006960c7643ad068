#include "app/program/program.h"
#include "app/worker/server.h"
#include "core/base/installation.h"
#include "core/base/text.h"
#include "tests/extensions/toys.h"
#include "tests/support/window_session.h"

#include <filesystem>

/// With the toys registered, this is a worker, the program after `--program`, or else the tests.
int main(int argc, char** argv) {
    using namespace graphloupe;
    test::registerToyFormat();
    test::registerToyPass();
    test::registerToyBackEnd();
    useWorkerProgram(std::filesystem::absolute(argv[0]));
    if (argc == 2 && parseInt(argv[1])) {
        return runWorker(argc, argv);
    }
    if (argc > 1 && std::string_view(argv[1]) == "--program") {
        return runProgram(argc - 1, argv + 1, "0");
    }
    return test::runWindowTests(argc, argv);
}
