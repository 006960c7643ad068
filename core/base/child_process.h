#pragma once

#include "core/base/memory.h"

class QProcess;

namespace graphloupe {

/// Has the process inherit the page's descriptor when it starts. The page must outlive that.
void shareWithChild(QProcess& process, const SharedPage& page);

} // namespace graphloupe
