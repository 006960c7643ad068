#pragma once

#include "tests/support/files.h"
#include "widgets/common/job.h"
#include "widgets/theme/theme.h"

#include <QApplication>

#include <catch2/catch_session.hpp>

namespace graphloupe::test {

inline int runWindowTests(int argc, char** argv) {
    // No display, and none of the user's own settings or recovery files.
    const TemporaryFolder home;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}) {
        qputenv(variable, home.path().string());
    }
    const QApplication application(argc, argv);
    // Otherwise sizes would depend on whether an earlier test has opened the window.
    theme::apply(theme::Mode::Light);
    const int status = Catch::Session().run(argc, argv);
    Job::waitForAll();
    return status;
}

} // namespace graphloupe::test
