#pragma once

#include <cstddef>
#include <cstdint>

namespace graphloupe {

std::uint64_t installedMemory();
/// What can still be had without swapping, as far as the system tells.
std::uint64_t availableMemory();

/// Aligned for every dtype, and freed by `std::free`. Throws an Error where the machine cannot back the
/// memory, since the system would promise it anyway and kill a process once it is touched.
void* allocateTensorMemory(std::size_t bytes);

/// For the worker: keeps freed memory for the next run, makes this process the first that a system out of memory
/// kills, and has it leave no core file.
void tuneProcessForKernels();

/// A page of memory that a child process shares by inheriting a descriptor.
class SharedPage {
public:
    /// New, and filled with zeros.
    SharedPage();
    /// In the child.
    explicit SharedPage(int descriptor);
    SharedPage(const SharedPage&) = delete;
    SharedPage& operator=(const SharedPage&) = delete;
    ~SharedPage();

    void* data() const { return data_; }
    int descriptor() const { return descriptor_; }
    /// To be called between fork and exec.
    void bequeath() const;

private:
    int descriptor_;
    void* data_;
};

} // namespace graphloupe
