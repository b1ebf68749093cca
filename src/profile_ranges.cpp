// The marks for a profiler, compiled once.
#include <fuse/backends/cuda/profile_ranges.ipp>
