// The data of expressions and statements, compiled once.
#include <fuse/expr/capture.ipp>
#include <fuse/expr/graph.ipp>
#include <fuse/expr/statement_node.ipp>
