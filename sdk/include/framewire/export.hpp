#pragma once

/// Marks what the shared libraries export. Everything else is hidden.
#define FRAMEWIRE_API __attribute__((visibility("default")))
