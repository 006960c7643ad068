#pragma once

#include <memory>
#include <vector>

namespace graphloupe {

struct Record;

/// The small values of a run that was stopped. The next run frees one for each that it makes, and so gets memory that
/// is in the processor's cache. Freeing all at once and allocating them again would wait for each block twice.
class Leftovers {
public:
    /// Each holds a tensor.
    void reset(std::vector<std::shared_ptr<Record>> records);
    void freeOne();

private:
    std::vector<std::shared_ptr<Record>> records_;
    std::size_t freed_ = 0;
};

} // namespace graphloupe
