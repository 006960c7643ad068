#pragma once

// Under a sanitizer, Abseil and protobuf add members to their classes and poison their arrays. The libraries that we
// link were built without one, so their headers must not notice ours.
#include <absl/base/config.h>

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
