#pragma once

#include "core/dialects/aten/kernels/tensor_layout.h"
#include "core/run/kernel.h"

namespace graphloupe::libtorch {

/// The storages of one run's weights that see each other's writes.
class SharedWeights {
public:
    /// For a constant of an archive whose note says that it is linked.
    RunValue adopt(const Model& model, ValueId constant);
    /// The weights that were adopted so far count as changed, so that the next run adopts them anew.
    void forget();

private:
    void fill(const Model& model);

    std::map<std::uint32_t, c10::Storage> storages_;
    std::vector<at::Tensor> views_;
};

} // namespace graphloupe::libtorch
