#include "core/base/child_process.h"

#include <QProcess>

namespace graphloupe {

void shareWithChild(QProcess& process, const SharedPage& page) {
    process.setChildProcessModifier([&page] { page.bequeath(); });
    // Copying the page tables of a window that holds a large model would take longer than all the rest.
    process.setUnixProcessParameters(QProcess::UnixProcessFlag::UseVFork);
}

} // namespace graphloupe
