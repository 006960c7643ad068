#include "core/base/confinement.h"
#include "core/base/source_file.h"
#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>

#ifdef __linux__

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace graphloupe {
namespace {

/// Confinement is for good, so each check gets a process of its own.
template <typename Check>
bool holdsWhenConfined(Check check) {
    const pid_t child = ::fork();
    if (child == 0) {
        ::_exit(confineProcess() && check() ? 0 : 1);
    }
    int status = 1;
    ::waitpid(child, &status, 0);
    return status == 0;
}

TEST_CASE("A confined process changes no file", "[torch][confinement]") {
    const test::TemporaryFolder folder;
    const std::string old = folder.write("old", "weights");
    const std::string fresh = folder / "fresh";

    CHECK(holdsWhenConfined([&] { return ::open(fresh.c_str(), O_RDONLY | O_CREAT, 0600) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::open(old.c_str(), O_WRONLY) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::open(old.c_str(), O_RDONLY | O_TRUNC) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::truncate(old.c_str(), 0) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::rename(old.c_str(), fresh.c_str()) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::unlink(old.c_str()) < 0; }));
    CHECK(holdsWhenConfined([&] { return ::mkdir(fresh.c_str(), 0700) < 0; }));

    CHECK(test::readFile(old) == "weights");
    CHECK_FALSE(std::filesystem::exists(fresh));
}

TEST_CASE("A confined process makes no socket and no process", "[torch][confinement]") {
    CHECK(holdsWhenConfined([] { return ::socket(AF_INET, SOCK_STREAM, 0) < 0; }));
    CHECK(holdsWhenConfined([] { return ::fork() < 0; }));
    CHECK(holdsWhenConfined([] { return ::execl("/bin/false", "false", nullptr) < 0; }));
}

TEST_CASE("A confined process still reads weights and starts threads", "[torch][confinement]") {
    const test::TemporaryFolder folder;
    const auto file = SourceFile::open(folder.write("weights", "1234"));
    const std::filesystem::path shared = file->sharedPath();
    CHECK(holdsWhenConfined([&] { return SourceFile::open(file->path())->map(1, 2).view() == "23"; }));

    std::filesystem::remove(file->path());
    CHECK(holdsWhenConfined([&] {
        bool wasRead = false;
        std::thread([&] { wasRead = SourceFile::open(shared)->read(0, 4).view() == "1234"; }).join();
        return wasRead;
    }));
}

} // namespace
} // namespace graphloupe

#endif
