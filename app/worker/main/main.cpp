#include "app/worker/server.h"

int main(int argc, char** argv) {
    return graphloupe::runWorker(argc, argv);
}
