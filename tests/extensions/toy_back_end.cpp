#include "core/catalog/catalog.h"
#include "tests/extensions/toys.h"

namespace graphloupe::test {

/// Takes every model for one that gives back its input `x`.
void registerToyBackEnd() {
    registerBackEnd({.name = "echo", .title = "Toy Echo", .run = [](const BackEndCall& call) {
                         return runWithOutputs(call.model, {call.setup.inputs.at("x")});
                     }});
}

} // namespace graphloupe::test
