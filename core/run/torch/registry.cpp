#include "core/run/torch/registry.h"

#include "core/ir/error.h"
#include "core/run/torch/forbidden.h"
#include "core/run/torch/libtorch.h"

namespace graphloupe::libtorch {
namespace {

namespace jit = ::torch::jit;

/// Code that merely mentions the operator still compiles, so that the archive opens and a run stops at that node.
void registerRefusal(const c10::FunctionSchema& schema) {
    const auto refuse = [name = schema.name()](jit::Stack&) { failAsForbidden(name); };
    jit::registerOperator(jit::Operator(schema.name(), schema.overload_name(), schema.arguments(), schema.returns(),
                                        refuse, c10::AliasAnalysisKind::FROM_SCHEMA));
}

} // namespace

void secureRegistry() {
    for (const auto& op : jit::getAllOperators()) {
        if (isForbidden(op->schema().name())) {
            const c10::FunctionSchema schema = op->schema();
            jit::deregisterOperator(schema);
            if (!schema.is_vararg() && !schema.is_varret()) {
                registerRefusal(schema);
            }
        }
    }
    // Standard output is where the command line puts its results.
    jit::setPrintHandler([](const std::string& text) { fmt::print(stderr, "{}", text); });
}

std::string messageOf(const std::exception& exception) {
    const auto* own = dynamic_cast<const c10::Error*>(&exception);
    std::string_view message = own ? own->what_without_backtrace() : exception.what();
    message = message.substr(0, message.find("\nException raised from"));
    message.remove_prefix(std::min(message.find_first_not_of(" \n"), message.size()));
    return std::string(message.substr(0, message.find_last_not_of(" \n") + 1));
}

void failAsForbidden(std::string_view op) {
    fail("{} is not allowed: a model may not touch files, reach other processes or run Python", op);
}

} // namespace graphloupe::libtorch
