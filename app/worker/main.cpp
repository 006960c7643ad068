#include "app/worker/server.h"
#include "core/ir/text.h"
#include "core/platform/memory.h"

#include <fmt/format.h>

int main(int argc, char** argv) {
    using namespace graphloupe;
    const std::optional<std::int64_t> descriptor = argc == 2 ? parseInt(argv[1]) : std::nullopt;
    if (!descriptor) {
        fmt::print(stderr, "graphloupe-worker runs kernels for graphloupe, which starts it.\n");
        return 2;
    }
    tuneProcessForKernels();
    const SharedPage page(static_cast<int>(*descriptor));
    serve(*static_cast<Beacon*>(page.data()));
}
