// What runs, explains and compares plans, compiled once.
#include <fuse/run/compare.ipp>
#include <fuse/run/execute.ipp>
#include <fuse/run/explain.ipp>
#include <fuse/run/prepare.ipp>
