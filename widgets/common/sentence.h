#pragma once

#include "widgets/common/plain_text.h"

namespace graphloupe {

/// One of the core's messages, with a capital letter and a full stop.
inline QString asSentence(const std::string& text) {
    const QString shown = displayText(text);
    return shown.left(1).toUpper() + shown.mid(1) + (shown.endsWith('.') ? "" : ".");
}

} // namespace graphloupe
