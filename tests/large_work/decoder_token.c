// Issues the matmuls of two tokens of Granite 3.3 2B through zDNN, and prints the seconds that the second
// took. It is for timing mode, in which no tensor is touched.
#include <nnpa_sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <zdnn.h>

enum { kLayers = 40, kPerLayer = 7, kProducts = kLayers * kPerLayer + 1 };

typedef struct {
  zdnn_tensor_desc host, device;
  zdnn_ztensor tensor;
} Tensor;

typedef struct {
  Tensor row, weights, bias, result;
} Product;

static void check(zdnn_status status) {
  if (status == ZDNN_OK) return;
  fprintf(stderr, "%s\n", nnpa_sim_last_error());
  abort();
}

static void make(Tensor* made, zdnn_data_layouts layout, uint32_t first, uint32_t second) {
  zdnn_init_pre_transformed_desc(layout, FP32, &made->host, first, second);
  check(zdnn_generate_transformed_desc(&made->host, &made->device));
  check(zdnn_init_ztensor_with_malloc(&made->host, &made->device, &made->tensor));
  made->tensor.is_transformed = true;
}

int main(void) {
  static const uint32_t kLayer[kPerLayer][2] = {{2048, 2048}, {2048, 512},  {2048, 512}, {2048, 2048},
                                                {2048, 8192}, {2048, 8192}, {8192, 2048}};
  static const uint32_t kLogits[2] = {2048, 49159};
  static Product products[kProducts];
  for (int i = 0; i < kProducts; ++i) {
    const uint32_t* const shape = i + 1 < kProducts ? kLayer[i % kPerLayer] : kLogits;
    make(&products[i].row, ZDNN_2D, 1, shape[0]);
    make(&products[i].weights, ZDNN_2D, shape[0], shape[1]);
    make(&products[i].bias, ZDNN_1D, shape[1], 0);
    make(&products[i].result, ZDNN_2D, 1, shape[1]);
  }
  double start = 0;
  for (int token = 0; token < 2; ++token) {
    start = nnpa_sim_seconds();
    for (Product* p = products; p != products + kProducts; ++p)
      check(zdnn_matmul_op(&p->row.tensor, &p->weights.tensor, &p->bias.tensor, MATMUL_OP_ADDITION,
                           &p->result.tensor));
  }
  printf("%.9f\n", nnpa_sim_seconds() - start);
  return 0;
}
