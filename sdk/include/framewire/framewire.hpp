#pragma once

// The whole transport API in one include. Packing, audio, ancillary data, clocks and frame sets
// have headers of their own.

#include "framewire/diagnostics.hpp"
#include "framewire/engine.hpp"
#include "framewire/format.hpp"
#include "framewire/pool.hpp"
#include "framewire/receiver.hpp"
#include "framewire/sender.hpp"
#include "framewire/version.hpp"
