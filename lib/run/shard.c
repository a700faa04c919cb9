#include "run/shard.h"

borrowed_jv run_shard(jv meta)
{
	return json_get(json_get(meta, "selection"), "shard");
}

bool run_is_shard(jv meta)
{
	return json_given(run_shard(meta));
}

int64_t run_share(jv meta)
{
	int64_t total = json_get_count(meta, "total");
	int64_t index = json_get_count(run_shard(meta), "index");
	int64_t count = json_get_count(run_shard(meta), "count");

	return count > 0 ? total / count + (index <= total % count) : total;
}

bool run_share_is_done(jv meta, jv metrics)
{
	return json_get_count(metrics, "errors") == 0 &&
	       json_get_count(metrics, "total") - json_get_count(metrics, "missing") ==
		       run_share(meta);
}
