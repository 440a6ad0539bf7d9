// The numerics library. Link weft::sci for it.
#pragma once

#include "weft/ops.h"
#include "weft/sci/decomposition.h"
#include "weft/sci/distance.h"
#include "weft/sci/fft.h"
#include "weft/sci/linalg.h"
#include "weft/sci/norms.h"
#include "weft/sci/qmc.h"
#include "weft/sci/random.h"
#include "weft/sci/solvers.h"
#include "weft/sci/sparse.h"
#include "weft/sci/spectral.h"
#include "weft/sci/stats.h"
#include "weft/sci/two_four.h"
