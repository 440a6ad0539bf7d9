// Optimizers and learning-rate schedules.
#pragma once

#include "weft/optim/optimizer.h"
#include "weft/optim/rules.h"
#include "weft/optim/schedule.h"
