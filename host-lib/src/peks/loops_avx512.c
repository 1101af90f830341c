#define LOOPS ksi_peks_loops_avx512
#include "peks/loops_body.h"
