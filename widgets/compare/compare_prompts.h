#pragma once

#include "widgets/compare/comparison.h"

class QWidget;

namespace graphloupe {

/// Which input of A feeds each input of B. Runs afterwards.
void askForInputMapping(Comparison& comparison, QWidget* parent);
/// Which value of A is the partner of B's. Runs afterwards.
void askForPartner(Comparison& comparison, ValueId ofB, QWidget* parent);

} // namespace graphloupe
