#include "app/program/program.h"

int main(int argc, char** argv) {
    return graphloupe::runProgram(argc, argv, GRAPHLOUPE_VERSION);
}
