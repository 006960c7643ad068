#pragma once

namespace graphloupe {

/// For good, and in all its threads, takes from this process the right to change files, open sockets, start programs
/// and signal other processes. It can still read files, start threads and use the descriptors that it has.
/// Returns false where the system offers no way to do so.
bool confineProcess();

} // namespace graphloupe
