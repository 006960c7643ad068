#pragma once

#include "core/ir/model.h"

namespace graphloupe::test {

Model readDump(std::string_view text, std::size_t dumpIndex = 0);
/// Operators, wiring, names, types, attributes and scopes, as a text.
std::string structureOf(const Model& model);
/// Compares those, and shows the first statement that differs.
void checkSameGraphs(const Model& actual, const Model& expected);
/// `line:column: message` for each warning and error.
std::vector<std::string> problemsOf(const Model& model);
/// Saved in its own format and opened again.
Model savedAndOpened(const Model& model);

const Value& valueNamed(const Model& model, std::string_view name);
const Node& nodeNamed(const Model& model, std::string_view name);
/// What the value always holds; fails the test where it is no constant.
const Datum& constantNamed(const Model& model, std::string_view name);

} // namespace graphloupe::test
