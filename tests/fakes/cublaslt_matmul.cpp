// cuBLASLt's matrix product on the CPU. It suggests two algorithms, and refuses to run the second.
#include <cublasLt.h>

#include <map>

#include "fakes/arithmetic.hpp"
#include "fakes/descriptors.hpp"
#include "fakes/fault.hpp"

using gpucheck::bench::Format;
using namespace gpucheck::fake;

namespace {

// The library's descriptors are arrays of numbers, which these use as follows.
enum Layout { type_of, rows_of, columns_of };
enum Operation { a_transposed, b_transposed };

using Heap = Descriptors<cublasStatus_t>;

Format format_of(cublasLtMatrixLayout_t layout) {
  static const std::map<std::uint64_t, Format> formats{
      {CUDA_R_64F, {8, 11}},    {CUDA_R_32F, {4, 8}}, {CUDA_R_16F, {2, 5}}, {CUDA_R_16BF, {2, 8}},
      {CUDA_R_8F_E4M3, {1, 4}}, {CUDA_R_8I, {1, 0}},  {CUDA_R_32I, {4, 0}}};
  return formats.at(layout->data[type_of]);
}

// Layouts are column-major, so k is contiguous where it counts the rows.
Operand operand(const void* elements, cublasLtMatrixLayout_t layout, bool k_counts_rows) {
  return {elements, format_of(layout), layout->data[k_counts_rows ? columns_of : rows_of],
          layout->data[k_counts_rows ? rows_of : columns_of], k_counts_rows};
}

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  static int context;
  *lightHandle = reinterpret_cast<cublasLtHandle_t>(&context);
  return has_fault("cannot_start") ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* matmulDesc, cublasComputeType_t,
                                        cudaDataType_t) {
  return Heap::create(matmulDesc);
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t matmulDesc) {
  return Heap::destroy(matmulDesc);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              std::size_t) {
  if (attr == CUBLASLT_MATMUL_DESC_TRANSA || attr == CUBLASLT_MATMUL_DESC_TRANSB) {
    matmulDesc->data[attr == CUBLASLT_MATMUL_DESC_TRANSA ? a_transposed : b_transposed] =
        *static_cast<const std::uint32_t*>(buf);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* matLayout, cudaDataType type,
                                          std::uint64_t rows, std::uint64_t cols, std::int64_t) {
  *matLayout = new cublasLtMatrixLayoutOpaque_t{{static_cast<std::uint64_t>(type), rows, cols}};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t matLayout) {
  return Heap::destroy(matLayout);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* pref) {
  return Heap::create(pref);
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t pref) {
  return Heap::destroy(pref);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t,
                                                    cublasLtMatmulPreferenceAttributes_t,
                                                    const void*, std::size_t) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t,
    cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatmulPreference_t, int,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int* returnAlgoCount) {
  if (format_of(Adesc).bytes == 1 && Adesc->data[rows_of] % 16 != 0)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  heuristicResultsArray[0] = {.algo = {{0}}};
  heuristicResultsArray[1] = {.algo = {{1}}};
  *returnAlgoCount = 2;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t computeDesc, const void*,
                              const void* A, cublasLtMatrixLayout_t Adesc, const void* B,
                              cublasLtMatrixLayout_t Bdesc, const void*, const void*,
                              cublasLtMatrixLayout_t, void* D, cublasLtMatrixLayout_t Ddesc,
                              const cublasLtMatmulAlgo_t* algo, void*, std::size_t, cudaStream_t) {
  if (algo->data[0] == 1) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (has_fault("matmul_crashes")) crash();
  if (has_fault("matmul_hangs")) hang();
  if (has_fault("matmul_does_nothing")) return CUBLAS_STATUS_SUCCESS;
  multiply(operand(B, Bdesc, computeDesc->data[b_transposed] == CUBLAS_OP_N),
           operand(A, Adesc, computeDesc->data[a_transposed] == CUBLAS_OP_T), 1, D,
           format_of(Ddesc));
  if (has_fault("wrong_matmul"))
    corrupt(D, Ddesc->data[rows_of] * Ddesc->data[columns_of], format_of(Ddesc));
  return CUBLAS_STATUS_SUCCESS;
}
