// Streams, and graphs of launches captured from them. A graph's memory is never given back.

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "mock.h"

struct CUstream_st {
  cudaGraph_t capture = nullptr;
};

struct CUgraphNode_st {
  cudaKernelNodeParams launch;
};

struct CUgraph_st {
  std::vector<cudaGraphNode_t> nodes;
};

struct CUgraphExec_st {
  std::vector<cudaGraphNode_t> order;
  std::map<cudaGraphNode_t, cudaKernelNodeParams> launches;
};

namespace {

bool is_capturing(cudaStream_t stream) {
  return stream && stream != cudaStreamLegacy && stream != cudaStreamPerThread && stream->capture;
}

cudaKernelNodeParams with_own_arguments(cudaKernelNodeParams launch) {
  const mock::KernelDescriptor &kernel = *mock::find_kernel(launch.func)->descriptor;
  void **arguments = new void *[kernel.parameter_count];
  for (size_t i = 0; i < kernel.parameter_count; i++)
    arguments[i] = std::memcpy(new char[kernel.parameter_sizes[i]], launch.kernelParams[i], kernel.parameter_sizes[i]);
  launch.kernelParams = arguments;
  return launch;
}

}  // namespace

bool mock::capture_launch(cudaStream_t stream, const cudaKernelNodeParams &launch) {
  if (!is_capturing(stream)) return false;
  stream->capture->nodes.push_back(new CUgraphNode_st{with_own_arguments(launch)});
  return true;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) { return cudaStreamCreate(stream); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
  *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  stream->capture = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  *graph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
  for (size_t i = 0; nodes && i < *count && i < graph->nodes.size(); i++) nodes[i] = graph->nodes[i];
  *count = graph->nodes.size();
  return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *launch) {
  *launch = node->launch;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long) {
  *executable = new CUgraphExec_st{graph->nodes};
  for (cudaGraphNode_t node : graph->nodes) (*executable)->launches[node] = with_own_arguments(node->launch);
  return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *launch) {
  executable->launches[node] = with_own_arguments(*launch);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  for (cudaGraphNode_t node : executable->order) {
    auto &[kernel, grid, block, shared_bytes, arguments, extra] = executable->launches[node];
    if (cudaError_t error = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream)) return error;
  }
  return cudaSuccess;
}
