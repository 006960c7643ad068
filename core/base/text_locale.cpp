#include "core/base/text_locale.h"

#include <langinfo.h>

#include <clocale>
#include <cstdlib>
#include <string_view>

namespace graphloupe {

void switchToUtf8Locale() {
    const bool isUtf8 = std::setlocale(LC_ALL, "") && std::string_view(::nl_langinfo(CODESET)) == "UTF-8";
    std::setlocale(LC_ALL, "C");
    if (!isUtf8) {
        ::setenv("LC_ALL", "C.UTF-8", /*overwrite=*/1);
    }
}

} // namespace graphloupe
