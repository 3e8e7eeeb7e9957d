// Includes libfuse's low-level interface, at the API version that this folder is written for.
#pragma once

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>
