#pragma once

namespace graphloupe {

/// A worker's `main`. It answers the parent's messages on standard input and output, and ends when the parent is gone.
int runWorker(int argc, char** argv);

} // namespace graphloupe
