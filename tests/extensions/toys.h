#pragma once

namespace graphloupe::test {

void registerToyFormat();
void registerToyPass();
void registerToyBackEnd();

} // namespace graphloupe::test
