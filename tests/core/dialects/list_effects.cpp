// Prints a line for each node of the model in a file: whether it is random, and the slots that it writes and shares.
#include "core/formats/read.h"
#include "core/ir/dialect.h"

#include <fmt/ranges.h>

int main(int argc, char** argv) {
    using namespace graphloupe;
    if (argc != 2) {
        return 2;
    }
    const Model model = readModel(argv[1]);
    for (const NodeId node : model[model.entry].nodes) {
        const NodeEffects effects = model.dialect().effectsOf(model, node);
        fmt::print("[{}, {}, {}]\n", effects.isRandom, effects.written, effects.shared);
    }
}
