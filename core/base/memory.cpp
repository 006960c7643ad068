#include "core/base/memory.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <system_error>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/prctl.h>
#endif

namespace graphloupe {
namespace {

constexpr std::size_t pageBytes = 4096;
constexpr std::size_t hugePageBytes = 2 << 20;

int createAnonymousFile() {
#ifdef __linux__
    const int descriptor = ::memfd_create("graphloupe", MFD_CLOEXEC);
#else
    const std::string name = fmt::format("/graphloupe-{}", ::getpid());
    const int descriptor = ::shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
    ::shm_unlink(name.c_str());
#endif
    if (descriptor < 0 || ::ftruncate(descriptor, pageBytes) != 0) {
        fail("cannot create shared memory: {}", std::generic_category().message(errno));
    }
    return descriptor;
}

/// The number after `key` in a file of such pairs; with no key, the number that the file begins with.
std::optional<std::uint64_t> numberIn(const char* path, std::string_view key = {}) {
    std::ifstream file(path);
    for (std::string word; !key.empty() && word != key && file >> word;) {
    }
    std::uint64_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

std::uint64_t containerLimit() {
    return numberIn("/sys/fs/cgroup/memory.max").value_or(UINT64_MAX);
}

std::atomic<bool> watchesHugePages = false;

/// A new huge page usually costs a tenth of the small pages that it replaces. In a virtual machine that hands free
/// memory back to its host, it can cost five times as much. So this times the heap's growth, and gives them up there.
void* allocateWatchingHugePages(std::size_t bytes) {
#ifdef __GLIBC__
    using namespace std::chrono;
    constexpr microseconds costOfSmallPages(1000);
    constexpr milliseconds mostLost(100);
    static thread_local steady_clock::duration lost{};

    const steady_clock::time_point start = steady_clock::now();
    const auto oldEnd = reinterpret_cast<std::uintptr_t>(::sbrk(0));
    auto* memory = static_cast<char*>(std::malloc(bytes));
    const auto pages = (static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(::sbrk(0)) - oldEnd)) /
                       static_cast<std::int64_t>(hugePageBytes);
    if (memory && pages > 0) {
        for (std::size_t offset = 0; offset < bytes; offset += hugePageBytes) {
            static_cast<volatile char*>(memory)[offset] = 0;
        }
        lost = std::max(lost + (steady_clock::now() - start) - pages * costOfSmallPages, steady_clock::duration{});
        if (lost > mostLost) {
            ::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
            watchesHugePages = false;
        }
    }
    return memory;
#else
    return std::malloc(bytes);
#endif
}

} // namespace

std::uint64_t installedMemory() {
    return std::min<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE), containerLimit());
}

std::uint64_t availableMemory() {
    const auto kibibytes = numberIn("/proc/meminfo", "MemAvailable:");
    return std::min(kibibytes ? *kibibytes * 1024 : UINT64_MAX, installedMemory());
}

void* allocateTensorMemory(std::size_t bytes) {
    constexpr std::size_t worthAsking = 256 << 20;
    void* memory = bytes >= worthAsking && bytes > availableMemory() ? nullptr
                   : bytes > pageBytes && watchesHugePages           ? allocateWatchingHugePages(bytes)
                                                                     : std::malloc(std::max<std::size_t>(bytes, 1));
    if (!memory) {
        fail("there is not enough memory: it needs {}, and {} is free", byteCountText(bytes),
             byteCountText(availableMemory()));
    }
#ifdef MADV_HUGEPAGE
    if (bytes >= hugePageBytes) {
        const std::size_t lead = reinterpret_cast<std::uintptr_t>(memory) % pageBytes;
        ::madvise(static_cast<std::byte*>(memory) - lead, bytes + lead, MADV_HUGEPAGE);
    }
#endif
    return memory;
}

void tuneProcessForKernels() {
#ifdef __GLIBC__
    // Faulting fresh pages in costs as much as most kernels do.
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
    watchesHugePages = true;
#endif
#ifdef __linux__
    std::ofstream("/proc/self/oom_score_adj") << 1000;
#endif
    const rlimit none{};
    ::setrlimit(RLIMIT_CORE, &none);
}

SharedPage::SharedPage() : SharedPage(createAnonymousFile()) {}

SharedPage::SharedPage(int descriptor)
    : descriptor_(descriptor), data_(::mmap(nullptr, pageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
    if (data_ == MAP_FAILED) {
        fail("cannot map shared memory: {}", std::generic_category().message(errno));
    }
}

SharedPage::~SharedPage() {
    ::munmap(data_, pageBytes);
    ::close(descriptor_);
}

void SharedPage::bequeath() const {
    ::fcntl(descriptor_, F_SETFD, 0);
}

} // namespace graphloupe
