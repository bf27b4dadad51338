/* The zDNN 1.2 interface, served by a simulated accelerator. Names, numbers and layouts are those of IBM's
 * zDNN library, so that a program builds against either. docs/zdnn.md says what is exact and what is assumed.
 */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* C callers may pass any int for an enumeration. C++ allows that only with a fixed underlying type. */
#ifdef __cplusplus
#define ZDNN_ENUM_BASE : int
extern "C" {
#else
#define ZDNN_ENUM_BASE
#endif

#define ZDNN_VERSION "1.2.0"
#define ZDNN_VERNUM 0x010200
#define ZDNN_VER_MAJOR 1
#define ZDNN_VER_MINOR 2
#define ZDNN_VER_PATCH 0

/* ---- Statuses: the upper half is one of these classes ---- */

#define ZDNN_WARNING 0x00020000
#define ZDNN_PARAMETER_ERROR 0x00040000
#define ZDNN_HW_ERROR 0x000c0000
#define ZDNN_DATA_ERROR 0x00100000

typedef enum zdnn_status ZDNN_ENUM_BASE {
  ZDNN_OK = 0x00000000,
  ZDNN_ELEMENT_RANGE_VIOLATION = 0x00020001,
  ZDNN_INVALID_SHAPE = 0x00040001,
  ZDNN_INVALID_LAYOUT = 0x00040002,
  ZDNN_INVALID_TYPE = 0x00040003,
  ZDNN_INVALID_FORMAT = 0x00040004,
  ZDNN_INVALID_DIRECTION = 0x00040005,
  ZDNN_INVALID_CONCAT_INFO = 0x00040006,
  ZDNN_INVALID_STRIDE_PADDING = 0x00040007,
  ZDNN_INVALID_STRIDES = 0x00040008,
  ZDNN_MISALIGNED_PARMBLOCK = 0x00040009,
  ZDNN_INVALID_CLIPPING_VALUE = 0x0004000A,
  ZDNN_INVALID_ADJUSTMENT_FACTOR = 0x0004000B,
  ZDNN_INVALID_EPSILON = 0x0004000C,
  ZDNN_INVALID_TRANSFORM_TYPE = 0x0004000D,
  ZDNN_INVALID_BETA = 0x0004000E,
  ZDNN_INVALID_GAMMA = 0x0004000F,
  ZDNN_INVALID_BESSEL_CORRECTION = 0x00040010,
  ZDNN_INVALID_SCALE = 0x00040011,
  ZDNN_INVALID_OFFSET = 0x00040012,
  ZDNN_UNSUPPORTED_PARMBLOCK = 0x000C0001,
  ZDNN_UNAVAILABLE_FUNCTION = 0x000C0002,
  ZDNN_UNSUPPORTED_FORMAT = 0x000C0010,
  ZDNN_UNSUPPORTED_TYPE = 0x000C0011,
  ZDNN_EXCEEDS_MDIS = 0x000C0012,
  ZDNN_EXCEEDS_MTS = 0x000C0013,
  ZDNN_MISALIGNED_TENSOR = 0x000C0014,
  ZDNN_MISALIGNED_SAVEAREA = 0x000C0015,
  ZDNN_FUNC_RC_F000 = 0x000CF000,
  ZDNN_FUNC_RC_F001 = 0x000CF001,
  ZDNN_FUNC_RC_F002 = 0x000CF002,
  ZDNN_FUNC_RC_F003 = 0x000CF003,
  ZDNN_FUNC_RC_F004 = 0x000CF004,
  ZDNN_FUNC_RC_F005 = 0x000CF005,
  ZDNN_FUNC_RC_F006 = 0x000CF006,
  ZDNN_FUNC_RC_F007 = 0x000CF007,
  ZDNN_FUNC_RC_F008 = 0x000CF008,
  ZDNN_FUNC_RC_F009 = 0x000CF009,
  ZDNN_ALLOCATION_FAILURE = 0x00100001,
  ZDNN_INVALID_BUFFER = 0x00100002,
  ZDNN_CONVERT_FAILURE = 0x00100003,
  ZDNN_INVALID_STATE = 0x00100004,
  ZDNN_UNSUPPORTED_AIU_EXCEPTION = 0x00100005,
} zdnn_status;

/* ---- Codes of the instruction ---- */

typedef enum nnpa_function_code ZDNN_ENUM_BASE {
  NNPA_QAF = 0,
  NNPA_ADD = 16,
  NNPA_SUB = 17,
  NNPA_MUL = 18,
  NNPA_DIV = 19,
  NNPA_MIN = 20,
  NNPA_MAX = 21,
  NNPA_LOG = 32,
  NNPA_EXP = 33,
  NNPA_SQRT = 34,
  NNPA_INVSQRT = 35,
  NNPA_RELU = 49,
  NNPA_TANH = 50,
  NNPA_SIGMOID = 51,
  NNPA_SOFTMAX = 52,
  NNPA_GELU = 53,
  NNPA_BATCHNORMALIZATION = 64,
  NNPA_MOMENTS = 65,
  NNPA_LAYERNORM = 66,
  NNPA_NORM = 67,
  NNPA_MAXPOOL2D = 80,
  NNPA_AVGPOOL2D = 81,
  NNPA_LSTMACT = 96,
  NNPA_GRUACT = 97,
  NNPA_CONVOLUTION = 112,
  NNPA_MATMUL_OP = 113,
  NNPA_MATMUL_OP_BCAST23 = 114,
  NNPA_MATMUL_OP_BCAST1 = 115,
  NNPA_TRANSFORM = 240,
  NNPA_REDUCE = 241,
} nnpa_function_code;

typedef enum nnpa_parmblk_format ZDNN_ENUM_BASE {
  NNPA_PARMBLKFORMAT_0 = 0,
  NNPA_PARMBLKFORMAT_1 = 1,
} nnpa_parmblk_format;

typedef enum nnpa_data_type ZDNN_ENUM_BASE {
  NNPA_DATATYPE_1 = 0,
  NNPA_32_BIT_BINARY_FP_SHORT = 6,
  NNPA_8_BIT_BINARY_INT = 8,
  NNPA_32_BIT_BINARY_INT = 10,
} nnpa_data_type;

typedef enum nnpa_layout_format ZDNN_ENUM_BASE {
  NNPA_LAYOUTFMT_4DFEATURE = 0,
  NNPA_LAYOUTFMT_4DKERNEL = 1,
  NNPA_LAYOUTFMT_4DWEIGHTS = 2,
  NNPA_LAYOUTFMT_4DGENERIC = 31,
} nnpa_layout_format;

typedef enum nnpa_bfp_format ZDNN_ENUM_BASE {
  NNPA_BFPFMT_TINY = 1,
  NNPA_BFPFMT_SHORT = 2,
} nnpa_bfp_format;

typedef enum nnpa_matmul_operations ZDNN_ENUM_BASE {
  NNPA_MATMUL_OP_ADDITION = 0,
  NNPA_MATMUL_OP_COMP_HIGH = 1,
  NNPA_MATMUL_OP_COMP_NOT_LOW = 2,
  NNPA_MATMUL_OP_COMP_EQUAL = 3,
  NNPA_MATMUL_OP_COMP_NOT_EQUAL = 4,
  NNPA_MATMUL_OP_COMP_NOT_HIGH = 5,
  NNPA_MATMUL_OP_COMP_LOW = 6,
} nnpa_matmul_operations;

typedef enum nnpa_matmul_bcast_operations ZDNN_ENUM_BASE {
  NNPA_MATMUL_BCAST_OP_ADDITION = 0,
  NNPA_MATMUL_BCAST_OP_COMP_HIGH = 1,
  NNPA_MATMUL_BCAST_OP_COMP_NOT_LOW = 2,
  NNPA_MATMUL_BCAST_OP_COMP_EQUAL = 3,
  NNPA_MATMUL_BCAST_OP_COMP_NOT_EQUAL = 4,
  NNPA_MATMUL_BCAST_OP_COMP_NOT_HIGH = 5,
  NNPA_MATMUL_BCAST_OP_COMP_LOW = 6,
} nnpa_matmul_bcast_operations;

typedef enum nnpa_softmax_act ZDNN_ENUM_BASE {
  NNPA_SOFTMAX_NONE = 0,
  NNPA_SOFTMAX_LOG = 1,
} nnpa_softmax_act;

typedef enum nnpa_reduce_operations ZDNN_ENUM_BASE {
  NNPA_REDUCE_OP_MINIMUM = 0,
  NNPA_REDUCE_OP_MINIMUM_IDX = 1,
  NNPA_REDUCE_OP_MAXIMUM = 2,
  NNPA_REDUCE_OP_MAXIMUM_IDX = 3,
} nnpa_reduce_operations;

#define ZDNN_8K_SAVEAREA_SIZE 8192
#define ZDNN_SOFTMAX_SAVEAREA_SIZE ZDNN_8K_SAVEAREA_SIZE

/* ---- Masks for the queries: code n is bit n from the top ---- */

#define MSB_BITMASK(field_size, pos) (1u << ((field_size) - 1 - (pos)))

typedef enum zdnn_query_datatypes {
  QUERY_DATATYPE_INTERNAL1 = 0x8000,
  QUERY_DATATYPE_BINARY_FP32 = 0x0200,
  QUERY_DATATYPE_BINARY_INT8 = 0x0080,
  QUERY_DATATYPE_BINARY_INT32 = 0x0020,
} zdnn_query_datatypes;

typedef enum zdnn_query_layoutfmts {
  QUERY_LAYOUTFMT_4DFEATURE = 0x80000000,
  QUERY_LAYOUTFMT_4DKERNEL = 0x40000000,
  QUERY_LAYOUTFMT_4DWEIGHTS = 0x20000000,
  QUERY_LAYOUTFMT_4DGENERIC = 0x00000001,
} zdnn_query_layoutfmts;

typedef enum zdnn_query_bfpfmts {
  QUERY_BFPFMT_TINY = 0x4000,
  QUERY_BFPFMT_SHORT = 0x2000,
} zdnn_query_bfpfmts;

/* ---- Options of the operations ---- */

typedef enum zdnn_pool_padding ZDNN_ENUM_BASE {
  VALID_PADDING = 0,
  SAME_PADDING = 1,
} zdnn_pool_padding;

typedef enum zdnn_matmul_ops ZDNN_ENUM_BASE {
  MATMUL_OP_ADDITION = 0,
  MATMUL_OP_GREATER = 1,
  MATMUL_OP_GREATER_EQUAL = 2,
  MATMUL_OP_EQUAL = 3,
  MATMUL_OP_NOT_EQUAL = 4,
  MATMUL_OP_LESSER_EQUAL = 5,
  MATMUL_OP_LESSER = 6,
} zdnn_matmul_ops;

typedef enum zdnn_matmul_bcast_ops ZDNN_ENUM_BASE {
  MATMUL_BCAST_OP_ADDITION = 0,
  MATMUL_BCAST_OP_GREATER = 1,
  MATMUL_BCAST_OP_GREATER_EQUAL = 2,
  MATMUL_BCAST_OP_EQUAL = 3,
  MATMUL_BCAST_OP_NOT_EQUAL = 4,
  MATMUL_BCAST_OP_LESSER_EQUAL = 5,
  MATMUL_BCAST_OP_LESSER = 6,
} zdnn_matmul_bcast_ops;

typedef enum zdnn_softmax_act ZDNN_ENUM_BASE {
  SOFTMAX_ACT_NONE = 0,
  SOFTMAX_ACT_LOG = 1,
} zdnn_softmax_act;

typedef enum zdnn_conv2d_act ZDNN_ENUM_BASE {
  CONV2D_ACT_NONE = 0,
  CONV2D_ACT_RELU = 1,
} zdnn_conv2d_act;

typedef enum zdnn_reduce_ops ZDNN_ENUM_BASE {
  REDUCE_OP_MINIMUM = 0,
  REDUCE_OP_MINIMUM_IDX = 1,
  REDUCE_OP_MAXIMUM = 2,
  REDUCE_OP_MAXIMUM_IDX = 3,
} zdnn_reduce_ops;

typedef enum zdnn_moments_bessel ZDNN_ENUM_BASE {
  MOMENTS_BESSEL_POPULATION = 0,
  MOMENTS_BESSEL_SAMPLE = 1,
} zdnn_moments_bessel;

typedef enum lstm_gru_direction ZDNN_ENUM_BASE {
  FWD = 0,
  BWD = 1,
  BIDIR = 2,
} lstm_gru_direction;

/* ---- Tensors ---- */

/* The prefixed types describe device tensors, the others host arrays. */
typedef enum zdnn_data_types ZDNN_ENUM_BASE {
  ZDNN_DLFLOAT16 = 0,
  ZDNN_BINARY_FP32 = 6,
  ZDNN_BINARY_INT8 = 8,
  ZDNN_BINARY_INT32 = 10,
  INT8 = 251,
  INT32 = 252,
  BFLOAT = 253,
  FP16 = 254,
  FP32 = 255,
} zdnn_data_types;

/* An S marks a stack, whose index becomes dim4. ZRH and FICO hold the joined gates of a GRU and an LSTM. */
typedef enum zdnn_data_layouts ZDNN_ENUM_BASE {
  ZDNN_1D = 0,
  ZDNN_2D = 1,
  ZDNN_2DS = 2,
  ZDNN_3D = 3,
  ZDNN_3DS = 4,
  ZDNN_ZRH = 5,
  ZDNN_4D = 6,
  ZDNN_4DS = 7,
  ZDNN_NHWC = 8,
  ZDNN_NCHW = 9,
  ZDNN_FICO = 10,
  ZDNN_HWCK = 11,
  ZDNN_BIDIR_ZRH = 12,
  ZDNN_BIDIR_FICO = 13,
} zdnn_data_layouts;

typedef enum zdnn_data_formats ZDNN_ENUM_BASE {
  ZDNN_FORMAT_4DFEATURE = 0,
  ZDNN_FORMAT_4DKERNEL = 1,
  ZDNN_FORMAT_4DWEIGHTS = 2,
  ZDNN_FORMAT_4DGENERIC = 31,
} zdnn_data_formats;

typedef enum zdnn_quantized_transform_types ZDNN_ENUM_BASE {
  QUANTIZED_DLFLOAT16 = 0,
  QUANTIZED_INT8 = 1,
  QUANTIZED_WEIGHTS_INT8 = 2,
} zdnn_quantized_transform_types;

/* dim1 varies fastest. A host layout of lower rank leaves the outer dimensions unused. */
typedef struct zdnn_tensor_desc {
  zdnn_data_layouts layout;
  zdnn_data_formats format;
  zdnn_data_types type;
  uint32_t dim4, dim3, dim2, dim1;
} zdnn_tensor_desc;

/* Owns neither its descriptors nor its buffer. */
typedef struct zdnn_ztensor {
  zdnn_tensor_desc* pre_transformed_desc;
  zdnn_tensor_desc* transformed_desc;
  uint64_t buffer_size;
  void* buffer; /* Aligned to 4096 bytes. */
  bool is_transformed;
  char reserved[3];
  float rec_scale; /* A quantized q stands for (q - offset) / rec_scale. */
  float offset;
  char reserved2[20];
} zdnn_ztensor;

/* One RNN_TYPE, one PREV_LAYER and one USAGE, joined with |. */
typedef uint32_t zdnn_concat_info;

#define BITSHIFT_RNN_TYPE 24
#define RNN_TYPE_LSTM 0x00000000
#define RNN_TYPE_GRU 0x01000000
#define CONCAT_RNN_TYPE(info) ((info) & 0xFF000000u)

#define BITSHIFT_PREV_LAYER 16
#define PREV_LAYER_NONE 0x000000
#define PREV_LAYER_UNI 0x000000
#define PREV_LAYER_BIDIR 0x010000
#define CONCAT_PREV_LAYER(info) ((info) & 0xFF0000u)

#define BITSHIFT_USAGE 8
#define USAGE_WEIGHTS 0x0000
#define USAGE_HIDDEN_WEIGHTS 0x0100
#define USAGE_BIASES 0x0200
#define USAGE_HIDDEN_BIASES 0x0300
#define CONCAT_USAGE(info) ((info) & 0xFF00u)

/* ---- The library and the machine ---- */

/* Reads the environment again. The first call of any function reads it too. */
void zdnn_init(void);
zdnn_status zdnn_refresh_nnpa_query_result(void);
const char* zdnn_get_status_message(zdnn_status status);

uint32_t zdnn_get_library_version(void);
char* zdnn_get_library_version_str(void);
uint32_t zdnn_get_max_runnable_version(void);
bool zdnn_is_version_runnable(uint32_t version);

bool zdnn_is_nnpa_installed(void);
/* `count` codes follow. */
bool zdnn_is_nnpa_function_installed(int count, ...);
bool zdnn_is_nnpa_parmblk_fmt_installed(int count, ...);
bool zdnn_is_nnpa_datatype_installed(uint16_t mask);
bool zdnn_is_nnpa_layout_fmt_installed(uint32_t mask);
bool zdnn_is_nnpa_conversion_installed(nnpa_data_type type, uint16_t mask);

uint32_t zdnn_get_nnpa_max_dim_idx_size(void);
uint32_t zdnn_get_max_for_dim(uint8_t dimension);
uint64_t zdnn_get_nnpa_max_tensor_size(void);
/* The extreme value that both types hold, stored as a `host_type`. */
zdnn_status zdnn_get_max_limit(zdnn_data_types device_type, zdnn_data_types host_type, void* limit);
zdnn_status zdnn_get_min_limit(zdnn_data_types device_type, zdnn_data_types host_type, void* limit);

/* ---- Describing and allocating: `host` is a pre-transformed descriptor, `device` a transformed one ---- */

/* The layout's dimensions follow, outermost first. */
void zdnn_init_pre_transformed_desc(zdnn_data_layouts layout, zdnn_data_types type, zdnn_tensor_desc* host,
                                    ...);
zdnn_status zdnn_generate_transformed_desc(const zdnn_tensor_desc* host, zdnn_tensor_desc* device);
zdnn_status zdnn_generate_quantized_transformed_desc(const zdnn_tensor_desc* host,
                                                     zdnn_quantized_transform_types kind,
                                                     zdnn_tensor_desc* device);
/* `host` describes a single gate. */
zdnn_status zdnn_generate_transformed_desc_concatenated(const zdnn_tensor_desc* host, zdnn_concat_info info,
                                                        zdnn_tensor_desc* device);
uint64_t zdnn_getsize_ztensor(const zdnn_tensor_desc* device);

void zdnn_init_ztensor(zdnn_tensor_desc* host, zdnn_tensor_desc* device, zdnn_ztensor* tensor);
void zdnn_init_quantized_ztensor(zdnn_tensor_desc* host, zdnn_tensor_desc* device, float scale, float offset,
                                 zdnn_ztensor* tensor);
zdnn_status zdnn_init_ztensor_with_malloc(zdnn_tensor_desc* host, zdnn_tensor_desc* device,
                                          zdnn_ztensor* tensor);
zdnn_status zdnn_init_quantized_ztensor_with_malloc(zdnn_tensor_desc* host, zdnn_tensor_desc* device,
                                                    float scale, float offset, zdnn_ztensor* tensor);
zdnn_status zdnn_allochelper_ztensor(zdnn_ztensor* tensor);
zdnn_status zdnn_free_ztensor_buffer(const zdnn_ztensor* tensor);
/* Lets the tensor be filled again. */
void zdnn_reset_ztensor(zdnn_ztensor* tensor);
bool zdnn_is_quantized_ztensor(zdnn_ztensor* tensor);

/* ---- Moving data ---- */

/* A pointer to the host array follows, or one for each gate. */
zdnn_status zdnn_transform_ztensor(zdnn_ztensor* tensor, ...);
zdnn_status zdnn_transform_ztensor_with_saturation(zdnn_ztensor* tensor, ...);
zdnn_status zdnn_transform_quantized_ztensor(zdnn_ztensor* tensor, bool saturate, int8_t clip_min,
                                             int8_t clip_max, const void* data);
zdnn_status zdnn_transform_origtensor(const zdnn_ztensor* tensor, void* data);
zdnn_status zdnn_reshape_ztensor(const zdnn_ztensor* source, zdnn_ztensor* target);
/* The range always includes zero. */
zdnn_status zdnn_getrange_ztensor(const zdnn_ztensor* tensor, float* min, float* max);

/* ---- Operations. A null save or work area is supplied by the library; `clip` is null or a float ---- */

zdnn_status zdnn_add(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_sub(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_mul(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_div(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_min(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_max(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);

zdnn_status zdnn_log(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_exp(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_sqrt(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_tanh(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_sigmoid(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_gelu(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_invsqrt(const zdnn_ztensor* input, float epsilon, zdnn_ztensor* output);
zdnn_status zdnn_relu(const zdnn_ztensor* input, const void* clip, zdnn_ztensor* output);
zdnn_status zdnn_leaky_relu(const zdnn_ztensor* input, const void* clip, float slope, zdnn_ztensor* output);

zdnn_status zdnn_softmax(const zdnn_ztensor* input, void* save_area, zdnn_softmax_act activation,
                         zdnn_ztensor* output);
/* Only the first `count` elements of a row take part; zero means all. */
zdnn_status zdnn_softmax_mask(const zdnn_ztensor* input, void* save_area, zdnn_softmax_act activation,
                              uint32_t count, zdnn_ztensor* output);
zdnn_status zdnn_reduce(const zdnn_ztensor* input, void* save_area, zdnn_reduce_ops op, zdnn_ztensor* output);
zdnn_status zdnn_batchnorm(const zdnn_ztensor* input, const zdnn_ztensor* scale, const zdnn_ztensor* shift,
                           zdnn_ztensor* output);
zdnn_status zdnn_norm(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output);
zdnn_status zdnn_moments(const zdnn_ztensor* input, zdnn_moments_bessel correction, zdnn_ztensor* mean,
                         zdnn_ztensor* variance);
zdnn_status zdnn_layernorm(const zdnn_ztensor* input, const zdnn_ztensor* mean, const zdnn_ztensor* variance,
                           float beta, float gamma, float epsilon, zdnn_ztensor* output);

zdnn_status zdnn_meanreduce2d(const zdnn_ztensor* input, zdnn_ztensor* output);
zdnn_status zdnn_avgpool2d(const zdnn_ztensor* input, zdnn_pool_padding padding, uint32_t window_height,
                           uint32_t window_width, uint32_t stride_height, uint32_t stride_width,
                           zdnn_ztensor* output);
zdnn_status zdnn_maxpool2d(const zdnn_ztensor* input, zdnn_pool_padding padding, uint32_t window_height,
                           uint32_t window_width, uint32_t stride_height, uint32_t stride_width,
                           zdnn_ztensor* output);
zdnn_status zdnn_conv2d(const zdnn_ztensor* input, const zdnn_ztensor* kernel, const zdnn_ztensor* bias,
                        zdnn_pool_padding padding, uint32_t stride_height, uint32_t stride_width,
                        zdnn_conv2d_act activation, const void* clip, zdnn_ztensor* output);

/* The product of a and b, added to or compared with the row c. */
zdnn_status zdnn_matmul_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                           zdnn_matmul_ops op, zdnn_ztensor* output);
zdnn_status zdnn_matmul_bcast_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                 zdnn_matmul_bcast_ops op, zdnn_ztensor* output);
zdnn_status zdnn_matmul_transpose_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                     bool transpose_a, bool transpose_b, zdnn_matmul_ops op,
                                     zdnn_ztensor* output);
zdnn_status zdnn_quantized_matmul_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                     zdnn_matmul_ops op, int8_t clip_min, int8_t clip_max,
                                     bool disable_clipping, bool dequantize, bool pre_computed,
                                     void* work_area, zdnn_ztensor* output);

zdnn_status zdnn_lstm(const zdnn_ztensor* input, const zdnn_ztensor* h0, const zdnn_ztensor* c0,
                      const zdnn_ztensor* weights, const zdnn_ztensor* biases,
                      const zdnn_ztensor* hidden_weights, const zdnn_ztensor* hidden_biases,
                      lstm_gru_direction direction, void* work_area, zdnn_ztensor* hn, zdnn_ztensor* cf);
zdnn_status zdnn_gru(const zdnn_ztensor* input, const zdnn_ztensor* h0, const zdnn_ztensor* weights,
                     const zdnn_ztensor* biases, const zdnn_ztensor* hidden_weights,
                     const zdnn_ztensor* hidden_biases, lstm_gru_direction direction, void* work_area,
                     zdnn_ztensor* hn);

#undef ZDNN_ENUM_BASE
#ifdef __cplusplus
}
#endif
