#pragma once

// Writes the dot product of each row of `documents` with `query`.
__global__ void score_rows(const float *documents, const float *query, float *scores, int rows, int columns);
