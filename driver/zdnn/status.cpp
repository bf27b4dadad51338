// The table of statuses, and their relation to what the device answers.
#include "status.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace nnpa::zdnn {
namespace {

/// A message starts with the status's name and a colon.
struct StatusMessage {
  zdnn_status status;
  const char* text;
};

#define NNPA_STATUS(status, meaning) \
  StatusMessage { status, #status ": " meaning }
#define NNPA_FUNCTION_STATUS(status) \
  NNPA_STATUS(status, "the device refused the call, for a reason specific to the function")
constexpr std::array kStatusMessages{
    NNPA_STATUS(ZDNN_OK, "the call succeeded"),
    NNPA_STATUS(ZDNN_ELEMENT_RANGE_VIOLATION,
                "the call completed, but met a value that is too large or no number"),
    NNPA_STATUS(ZDNN_INVALID_SHAPE, "a tensor's dimensions do not fit the call"),
    NNPA_STATUS(ZDNN_INVALID_LAYOUT, "a tensor's layout does not fit the call"),
    NNPA_STATUS(ZDNN_INVALID_TYPE, "a tensor's type does not fit the call"),
    NNPA_STATUS(ZDNN_INVALID_FORMAT, "a tensor's format does not fit the call"),
    NNPA_STATUS(ZDNN_INVALID_DIRECTION, "the direction is none of FWD, BWD and BIDIR"),
    NNPA_STATUS(ZDNN_INVALID_CONCAT_INFO, "the flags do not describe a gate tensor"),
    NNPA_STATUS(ZDNN_INVALID_STRIDE_PADDING, "zero strides need VALID_PADDING"),
    NNPA_STATUS(ZDNN_INVALID_STRIDES, "one stride is zero and the other is not"),
    NNPA_STATUS(ZDNN_MISALIGNED_PARMBLOCK, "the parameter block is not aligned to 8 bytes"),
    NNPA_STATUS(ZDNN_INVALID_CLIPPING_VALUE, "a clipping bound is out of range"),
    NNPA_STATUS(ZDNN_INVALID_ADJUSTMENT_FACTOR, "the slope is not between 0 and 1"),
    NNPA_STATUS(ZDNN_INVALID_EPSILON, "epsilon is not a DLFloat16 number"),
    NNPA_STATUS(ZDNN_INVALID_TRANSFORM_TYPE, "the kind of quantized transform is unknown"),
    NNPA_STATUS(ZDNN_INVALID_BETA, "beta is not a DLFloat16 number"),
    NNPA_STATUS(ZDNN_INVALID_GAMMA, "gamma is not a DLFloat16 number"),
    NNPA_STATUS(ZDNN_INVALID_BESSEL_CORRECTION, "the correction is unknown, or needs more elements"),
    NNPA_STATUS(ZDNN_INVALID_SCALE, "a quantization scale is unusable"),
    NNPA_STATUS(ZDNN_INVALID_OFFSET, "a quantization offset is unusable"),
    NNPA_STATUS(ZDNN_UNSUPPORTED_PARMBLOCK, "the device lacks this parameter block format"),
    NNPA_STATUS(ZDNN_UNAVAILABLE_FUNCTION, "the device lacks this function"),
    NNPA_STATUS(ZDNN_UNSUPPORTED_FORMAT, "the device lacks this tensor format"),
    NNPA_STATUS(ZDNN_UNSUPPORTED_TYPE, "the device lacks this data type"),
    NNPA_STATUS(ZDNN_EXCEEDS_MDIS, "a dimension is beyond the device's limit"),
    NNPA_STATUS(ZDNN_EXCEEDS_MTS, "a tensor has more bytes than the device allows"),
    NNPA_STATUS(ZDNN_MISALIGNED_TENSOR, "a tensor does not start on a page"),
    NNPA_STATUS(ZDNN_MISALIGNED_SAVEAREA, "the save area does not start on a page"),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F000),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F001),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F002),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F003),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F004),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F005),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F006),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F007),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F008),
    NNPA_FUNCTION_STATUS(ZDNN_FUNC_RC_F009),
    NNPA_STATUS(ZDNN_ALLOCATION_FAILURE, "there is not enough memory"),
    NNPA_STATUS(ZDNN_INVALID_BUFFER, "a buffer is missing, misaligned or too short"),
    NNPA_STATUS(
        ZDNN_CONVERT_FAILURE,
        "a value does not fit the type that it is converted to; the source may be uninitialised memory"),
    NNPA_STATUS(ZDNN_INVALID_STATE, "a tensor is transformed when it should not be, or the reverse"),
    NNPA_STATUS(ZDNN_UNSUPPORTED_AIU_EXCEPTION, "the device failed in an unforeseen way"),
};
#undef NNPA_FUNCTION_STATUS
#undef NNPA_STATUS

zdnn_status exception_status(isa::DataException exception) {
  switch (exception) {
    case isa::DataException::shape: return ZDNN_INVALID_SHAPE;
    case isa::DataException::type: return ZDNN_INVALID_TYPE;
    case isa::DataException::layout: return ZDNN_INVALID_FORMAT;
    case isa::DataException::address: return ZDNN_INVALID_BUFFER;
    case isa::DataException::stride_padding: return ZDNN_INVALID_STRIDE_PADDING;
    case isa::DataException::strides: return ZDNN_INVALID_STRIDES;
    // Each scalar has a status of its own, so the calls check them before the device does.
    default: return ZDNN_UNSUPPORTED_AIU_EXCEPTION;
  }
}

}  // namespace

void fail(zdnn_status status, const std::string& reason) { throw Failure(status, reason); }
void fail_fatally(zdnn_status status, const std::string& reason) { throw Failure(status, reason, true); }

void fail_on_bad_values(zdnn_status status, const std::string& what) {
  fail(status, what + "; the source may be uninitialised memory");
}

zdnn_status status_of(const isa::Completion& completion) {
  if (completion.condition == isa::ConditionCode::complete) {
    return completion.range_violation ? ZDNN_ELEMENT_RANGE_VIOLATION : ZDNN_OK;
  }
  if (completion.response == isa::ResponseCode::none)
    fail_fatally(exception_status(completion.exception), completion.detail);
  if (completion.response == isa::ResponseCode::unsupported_format)
    fail(ZDNN_UNAVAILABLE_FUNCTION, completion.detail);
  fail(static_cast<zdnn_status>(ZDNN_HW_ERROR + static_cast<int>(completion.response)), completion.detail);
}

std::string_view status_name(zdnn_status status) {
  const std::string_view message = zdnn_get_status_message(status);
  return message.substr(0, message.find(':'));
}

std::optional<zdnn_status> parse_status(const std::string& text) {
  char* end = nullptr;
  const long number =
      std::strtol(text.c_str(), &end, text.starts_with("0x") || text.starts_with("0X") ? 16 : 10);
  const bool numeric = !text.empty() && *end == '\0';
  for (const StatusMessage& message : kStatusMessages) {
    if (numeric ? number == message.status : text == status_name(message.status)) return message.status;
  }
  return std::nullopt;
}

}  // namespace nnpa::zdnn

const char* zdnn_get_status_message(zdnn_status status) {
  using namespace nnpa::zdnn;
  const auto* const found = std::ranges::find(kStatusMessages, status, &StatusMessage::status);
  return found != kStatusMessages.end() ? found->text : "(Status string is not defined.)";
}
