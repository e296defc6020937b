#include <stdio.h>

#include "cdi_core_api.h"
#include "cdi_log_api.h"

int main(void) {
  CdiLogMethodData log = {.log_method = kLogMethodStdout};
  const CdiCoreConfigData config = {.default_log_level = kLogError,
                                    .global_log_method_data_ptr = &log};
  if (CdiCoreInitialize(&config) != kCdiStatusOk || CdiCoreShutdown() != kCdiStatusOk) return 1;
  puts("initialized");
}
