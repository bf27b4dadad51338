/* A dense layer with a ReLU, through the zDNN interface.
 *
 *   cc dense_layer.c $(pkg-config --cflags --libs zdnn) -o dense_layer
 *   NNPA_SIM_TRACE=dense_layer.vcd ./dense_layer
 */
#include <nnpa_sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <zdnn.h>

enum { kBatch = 2, kInputs = 3, kOutputs = 2 };

/* A ztensor points at its two descriptors, so they live beside it. */
typedef struct {
  zdnn_tensor_desc host, device;
  zdnn_ztensor z;
} Matrix;

static void check(zdnn_status status) {
  if (status == ZDNN_OK) return;
  fprintf(stderr, "%s\n", nnpa_sim_last_error());
  exit(EXIT_FAILURE);
}

/* Without values, the matrix is an output. */
static void create(Matrix* matrix, uint32_t rows, uint32_t columns, const float* values) {
  zdnn_init_pre_transformed_desc(ZDNN_2D, FP32, &matrix->host, rows, columns);
  check(zdnn_generate_transformed_desc(&matrix->host, &matrix->device));
  check(zdnn_init_ztensor_with_malloc(&matrix->host, &matrix->device, &matrix->z));
  if (values != NULL) check(zdnn_transform_ztensor(&matrix->z, values));
}

int main(void) {
  const float x[kBatch * kInputs] = {1, 2, 3, 4, 5, 6};
  const float w[kInputs * kOutputs] = {1, -1, 0.5F, 0, 0, 1};
  const float b[kOutputs] = {-3, 0.25F};
  float y[kBatch * kOutputs];

  Matrix input, weights, bias, product, output;
  create(&input, kBatch, kInputs, x);
  create(&weights, kInputs, kOutputs, w);
  create(&bias, 1, kOutputs, b);
  create(&product, kBatch, kOutputs, NULL);
  create(&output, kBatch, kOutputs, NULL);

  const double start = nnpa_sim_seconds();
  check(zdnn_matmul_op(&input.z, &weights.z, &bias.z, MATMUL_OP_ADDITION, &product.z));
  check(zdnn_relu(&product.z, NULL, &output.z));
  const double seconds = nnpa_sim_seconds() - start;

  check(zdnn_transform_origtensor(&output.z, y));
  printf("y = [%g %g; %g %g]\n", y[0], y[1], y[2], y[3]);
  printf("simulated time: %.2f us\n", seconds * 1e6);

  const Matrix* const all[] = {&input, &weights, &bias, &product, &output};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; ++i) check(zdnn_free_ztensor_buffer(&all[i]->z));
  return EXIT_SUCCESS;
}
