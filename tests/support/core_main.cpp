#include <QCoreApplication>

#include <catch2/catch_session.hpp>

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return Catch::Session().run(argc, argv);
}
