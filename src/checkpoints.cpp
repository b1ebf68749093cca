// What saves and loads checkpoints, compiled once.
#include <fuse/io/checkpoints/save_and_load.ipp>
