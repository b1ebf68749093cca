// A CUDA stream and a graph of a test's own.
#pragma once

#ifdef __CUDACC__

#include <chrono>
#include <fuse/fuse.hpp>
#include <thread>

namespace fuse::testing {

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamNonBlocking) {
    FUSE_DETAIL_CUDA(cudaStreamCreateWithFlags(&handle, flags));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(handle); }
  cudaStream_t handle = nullptr;
};

/// What `work()` queues on a stream.
class Graph {
 public:
  template <class Work>
  Graph(const Stream& stream, const Work& work) : stream_(stream.handle) {
    cudaGraph_t graph = nullptr;
    FUSE_DETAIL_CUDA(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    work();
    FUSE_DETAIL_CUDA(cudaStreamEndCapture(stream_, &graph));
    FUSE_DETAIL_CUDA(cudaGraphInstantiate(&runnable_, graph));
    FUSE_DETAIL_CUDA(cudaGraphDestroy(graph));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(runnable_); }

  void launch() const { FUSE_DETAIL_CUDA(cudaGraphLaunch(runnable_, stream_)); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t runnable_ = nullptr;
};

/// CUDA lets go of a graph's objects on a thread of its own, a moment after the graph is destroyed.
template <class Condition>
bool comes_true(const Grid<double>& grid, const Condition& condition) {
  for (int tries = 0; tries < 500; ++tries) {
    synchronize(grid);
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace fuse::testing

#endif
