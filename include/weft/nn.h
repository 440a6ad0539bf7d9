// Layers, losses, initialisers, and saving and loading.
#pragma once

#include "weft/nn/attention.h"
#include "weft/nn/conv.h"
#include "weft/nn/delta.h"
#include "weft/nn/delta_statistics.h"
#include "weft/nn/init.h"
#include "weft/nn/kv_cache.h"
#include "weft/nn/layers.h"
#include "weft/nn/lora.h"
#include "weft/nn/losses.h"
#include "weft/nn/network.h"
#include "weft/nn/norms.h"
#include "weft/nn/sequential.h"
#include "weft/nn/state.h"
#include "weft/nn/stateless.h"
