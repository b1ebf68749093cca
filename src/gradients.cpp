// What turns statements into their derivatives, compiled once.
#include <fuse/gradient/loss_call.ipp>
#include <fuse/gradient/request.ipp>
#include <fuse/gradient/stage_rule.ipp>
#include <fuse/gradient/table_sensitivity.ipp>
