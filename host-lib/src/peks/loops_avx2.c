#define LOOPS ksi_peks_loops_avx2
#include "peks/loops_body.h"
