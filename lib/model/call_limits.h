#ifndef MODEL_CALL_LIMITS_H
#define MODEL_CALL_LIMITS_H
#include "model/model.h"

/* Open files that are set aside for the run, the repository and the loop. */
#define SPARE_DESCRIPTORS 64

/* How a model's calls are made: as the user says, else as the provider does, else the defaults. */
struct call_limits {
	double first, ceiling;			 /* calls in flight */
	double rpm, tpm, timeout, stall_timeout; /* infinite where there is no limit */
	int64_t retries;
	size_t descriptors; /* the open files that the calls need */
};

/* `given` has the user's `concurrency`, `rpm`, `tpm`, `retries`, `task_timeout_sec` and
 * `stall_timeout_sec`, each optional. */
struct call_limits call_limits_read(const struct model *model, jv given);
/* The most of `wanted` jobs, each with so many open files, that the system allows; at least 1. */
double call_limits_fit(double wanted, size_t descriptors_each);
#endif
