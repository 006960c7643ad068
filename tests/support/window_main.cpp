#include "tests/support/window_session.h"

int main(int argc, char** argv) {
    return graphloupe::test::runWindowTests(argc, argv);
}
