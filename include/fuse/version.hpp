// The version of fuse. The build reads it from here.
#pragma once

#define FUSE_VERSION_MAJOR 0
#define FUSE_VERSION_MINOR 2
#define FUSE_VERSION_PATCH 0
