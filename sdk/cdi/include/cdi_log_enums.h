#pragma once

// Where log messages go, what they are about, and how much they matter.

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

typedef enum { kLogMethodStdout, kLogMethodCallback, kLogMethodFile } CdiLogMethod;

/// The library itself writes only under kLogComponentGeneric. The others start switched off.
typedef enum {
  kLogComponentGeneric,
  kLogComponentPayloadConfig,
  kLogComponentPerformanceMetrics,
  kLogComponentProbe,
  kLogComponentEndpointManager,
  kLogComponentLast,
} CdiLogComponent;

/// A log takes the messages of its level and of the levels listed before it.
typedef enum {
  kLogFatal,
  kLogCritical,
  kLogError,
  kLogWarning,
  kLogInfo,
  kLogVerbose,
  kLogDebug,
  kLogLast,
} CdiLogLevel;

// NOLINTEND(modernize-use-using, readability-identifier-naming)
