// Every op on tensors.
#pragma once

#include "weft/ops/attention.h"
#include "weft/ops/conv.h"
#include "weft/ops/creation.h"
#include "weft/ops/dropout.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/embedding.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/ops/loss.h"
#include "weft/ops/norm.h"
#include "weft/ops/precision.h"
#include "weft/ops/quantize.h"
#include "weft/ops/reduce.h"
#include "weft/ops/rope.h"
