#include "model/call_limits.h"

#include <math.h>
#include <sys/resource.h>

#include "model/protocol.h"

#define FIRST_CONCURRENCY 8
#define DEFAULT_CEILING 256
#define DEFAULT_RETRIES 6
#define DEFAULT_TIMEOUT 600.0
#define DEFAULT_STREAM_TIMEOUT 3600.0
#define DEFAULT_STALL_TIMEOUT 300.0
/* What Anthropic's own clients expect a reply to need. */
#define SECONDS_PER_TOKEN (3600.0 / 128000)

static double limit_or(jv given, const char *key, double min, double max, double fallback)
{
	double value = json_number(json_get(given, key));

	return isnan(value) ? fallback : fmin(fmax(value, min), max);
}

static double files_allowed(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (double)limit.rlim_max : INFINITY;
}

double call_limits_fit(double wanted, size_t descriptors_each)
{
	double room = floor((files_allowed() - SPARE_DESCRIPTORS) / (double)descriptors_each);

	return fmin(wanted, fmax(room, 1));
}

/* An unstreamed reply has time to reach the token limit that assay chose for it. */
static double default_timeout(const struct model *model)
{
	if (model->stream)
		return DEFAULT_STREAM_TIMEOUT;
	if (!model->protocol || !model->protocol->default_limit ||
	    json_has(model->settings, "max_tokens"))
		return DEFAULT_TIMEOUT;
	return fmax(ceil(model->protocol->default_limit(model, ALL_DEFAULTS) * SECONDS_PER_TOKEN),
		    DEFAULT_TIMEOUT);
}

struct call_limits call_limits_read(const struct model *model, jv given)
{
	size_t each = model->program ? 4 : 3;
	double most =
		call_limits_fit(limit_or(model->provider, "concurrency", 1, MAX_IN_FLIGHT,
					 model->program ? FIRST_CONCURRENCY : DEFAULT_CEILING),
				each);
	double ceiling = limit_or(given, "concurrency", 1, MAX_IN_FLIGHT, most);

	return (struct call_limits){
		.first = limit_or(given, "concurrency", 1, MAX_IN_FLIGHT,
				  fmin(FIRST_CONCURRENCY, most)),
		.ceiling = ceiling,
		.descriptors = (size_t)ceiling * each + SPARE_DESCRIPTORS,
		.rpm = limit_or(given, "rpm", 1e-3, INFINITY, INFINITY),
		.tpm = limit_or(given, "tpm", 1e-3, INFINITY, INFINITY),
		.timeout = limit_or(given, "task_timeout_sec", 0, INFINITY, default_timeout(model)),
		.stall_timeout = limit_or(given, "stall_timeout_sec", 0, INFINITY,
					  model->stream ? DEFAULT_STALL_TIMEOUT : INFINITY),
		.retries = (int64_t)limit_or(given, "retries", 0, 1000, DEFAULT_RETRIES),
	};
}
