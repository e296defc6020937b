#pragma once

// The whole transport API in one include.

#include "framewire/diagnostics.hpp"
#include "framewire/engine.hpp"
#include "framewire/format.hpp"
#include "framewire/pool.hpp"
#include "framewire/receiver.hpp"
#include "framewire/sender.hpp"
