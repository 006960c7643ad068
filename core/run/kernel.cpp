#include "core/run/kernel.h"

namespace graphloupe {

std::shared_ptr<Kernel> makeKernel(std::string name, std::function<Kernel::Outcome(const KernelCall&)> run) {
    struct FunctionKernel : Kernel {
        std::function<Outcome(const KernelCall&)> function;
        Outcome run(const KernelCall& call) override { return function(call); }
    };
    auto kernel = std::make_shared<FunctionKernel>();
    kernel->name = std::move(name);
    kernel->function = std::move(run);
    return kernel;
}

} // namespace graphloupe
