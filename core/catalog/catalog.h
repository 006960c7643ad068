#pragma once

#include "core/compare/back_end.h"
#include "core/edit/pass.h"
#include "core/formats/file_format.h"

/// The one list of implementations, in catalog.cpp. A program that has more registers them as it starts, before it uses
/// the library, and its worker does the same in the same order.
namespace graphloupe {

void registerFormat(const Dialect& dialect, FileFormat format);
void registerPass(Pass pass);
/// In place of one of the same name.
void registerBackEnd(BackEnd backEnd);

} // namespace graphloupe
