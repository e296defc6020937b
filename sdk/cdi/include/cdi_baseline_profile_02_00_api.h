#pragma once

// Profile 02.00 spells some values differently, and has the structures of 01.00.

#include "cdi_baseline_profile_01_00_api.h"
