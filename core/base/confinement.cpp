#include "core/base/confinement.h"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace graphloupe {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t architecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t architecture = AUDIT_ARCH_AARCH64;
#endif

constexpr std::uint32_t refusal = SECCOMP_RET_ERRNO | EPERM;

/// A seccomp program. The first rule that names a system call decides it.
class Filter {
public:
    Filter() {
        load(offsetof(seccomp_data, arch));
        skip(BPF_JEQ, architecture, 1, 0);
        answer(SECCOMP_RET_KILL_PROCESS);
        load(offsetof(seccomp_data, nr));
    }

    void allow(std::initializer_list<std::uint32_t> calls) {
        for (const std::uint32_t call : calls) {
            skip(BPF_JEQ, call, 0, 1);
            answer(SECCOMP_RET_ALLOW);
        }
    }

    /// Only where the bits `mask` of an argument are one of `values`.
    void allowWhere(std::uint32_t call, std::size_t argument, std::uint32_t mask,
                    std::initializer_list<std::uint32_t> values) {
        skip(BPF_JEQ, call, 0, static_cast<std::uint8_t>(3 + 2 * values.size()));
        load(offsetof(seccomp_data, args) + argument * sizeof(std::uint64_t));
        program_.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, mask});
        allow(values);
        answer(refusal);
    }

    /// All other calls seem not to exist, so that the C library falls back from those whose arguments a filter
    /// cannot see (`clone3`, `openat2`).
    bool install() {
        answer(SECCOMP_RET_ERRNO | ENOSYS);
        const sock_fprog program{static_cast<unsigned short>(program_.size()), program_.data()};
        return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
               ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
    }

private:
    void load(std::size_t offset) {
        program_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)});
    }
    void skip(std::uint16_t test, std::uint32_t operand, std::uint8_t ifTrue, std::uint8_t ifFalse) {
        program_.push_back({static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), ifTrue, ifFalse, operand});
    }
    void answer(std::uint32_t action) { program_.push_back({BPF_RET | BPF_K, 0, 0, action}); }

    std::vector<sock_filter> program_;
};

void allowComputing(Filter& filter) {
    filter.allow({SYS_futex, SYS_sched_yield, SYS_mmap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_mremap, SYS_brk});
    filter.allow({SYS_mbind, SYS_get_mempolicy, SYS_mincore, SYS_membarrier, SYS_getrandom, SYS_exit, SYS_exit_group});
    filter.allow({SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday});
    filter.allow({SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getcpu});
    filter.allow({SYS_uname, SYS_sysinfo, SYS_getrusage, SYS_times, SYS_prctl, SYS_restart_syscall});
    filter.allow({SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_set_robust_list});
    filter.allow({SYS_sched_getaffinity, SYS_sched_setaffinity, SYS_sched_getparam, SYS_sched_getscheduler});
    filter.allow({SYS_sched_get_priority_min, SYS_sched_get_priority_max});
#ifdef SYS_rseq
    filter.allow({SYS_rseq});
#endif
    filter.allowWhere(SYS_clone, 0, CLONE_THREAD, {CLONE_THREAD});
    filter.allowWhere(SYS_prlimit64, 0, UINT32_MAX, {0});
    for (const std::uint32_t call : {SYS_kill, SYS_tgkill}) {
        filter.allowWhere(call, 0, UINT32_MAX, {static_cast<std::uint32_t>(::getpid())});
    }
}

void allowReading(Filter& filter) {
    constexpr std::uint32_t changing = O_ACCMODE | O_CREAT | O_TRUNC;
    filter.allowWhere(SYS_openat, 2, changing, {O_RDONLY});
    filter.allow({SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_readlinkat});
    filter.allow({SYS_getdents64, SYS_getcwd, SYS_fadvise64});
#ifdef __x86_64__
    filter.allowWhere(SYS_open, 1, changing, {O_RDONLY});
    filter.allow({SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_poll, SYS_select, SYS_dup2, SYS_arch_prctl});
#endif
}

void allowOwnDescriptors(Filter& filter) {
    filter.allow({SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_lseek, SYS_close, SYS_dup, SYS_dup3});
    filter.allow({SYS_ppoll, SYS_pselect6, SYS_pipe2, SYS_eventfd2, SYS_recvfrom, SYS_recvmsg});
    filter.allowWhere(SYS_fcntl, 1, UINT32_MAX, {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC});
    filter.allowWhere(SYS_ioctl, 1, UINT32_MAX, {TCGETS, FIONREAD});
}

} // namespace

bool confineProcess() {
    // A crash would otherwise write a file.
    const rlimit noCore{0, 0};
    ::setrlimit(RLIMIT_CORE, &noCore);

    Filter filter;
    allowComputing(filter);
    allowOwnDescriptors(filter);
    allowReading(filter);
    return filter.install();
}

} // namespace graphloupe

#else

bool graphloupe::confineProcess() {
    return false;
}

#endif
