// The planner, compiled once.
#include <fuse/plan/planner.ipp>
