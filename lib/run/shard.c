#include "run/shard.h"

#include <stdlib.h>

#include "base/file.h"
#include "run/replies.h"
#include "run/run.h"

jv run_shard(jv meta)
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

static int copy_judgements(const char *from, const char *to, int64_t index, struct error *err)
{
	char *source = reply_path(from, JUDGEMENT_PREFIX, index);
	char *target = reply_path(to, JUDGEMENT_PREFIX, index);
	struct buf bytes = BUF_INIT;
	int result = 0;

	if (file_exists(source))
		result = file_read(&bytes, source, 16 * MAX_RECORD_BYTES, err) < 0
				 ? -1
				 : writer_save(target, span_of_buf(&bytes), false, err);
	buf_release(&bytes);
	free(target);
	free(source);
	return result;
}

/* Returns 1 if the reply answers one of the items. */
static int answers(jv reply, struct spool *items, struct error *err)
{
	int64_t index = json_get_count(reply, "index");
	jv item;

	if (!spool_has(items, index))
		return 0;
	if (spool_get(&item, items, index, err) < 0)
		return -1;

	bool same = json_equal(json_get(item, "digest"), json_get(reply, "digest"));

	jv_free(item);
	return same;
}

/* Whether the item has been asked again there, as by `retry`. */
static bool has_other_reply(const char *directory, jv reply)
{
	char *path = reply_path(directory, REPLY_PREFIX, json_get_count(reply, "index"));
	struct error ignored;
	jv there = jv_invalid();
	bool other = file_read_json(&there, path, &ignored) == 0 &&
		     json_is_text(json_get(there, "output")) && !json_equal(there, reply);

	jv_free(there);
	free(path);
	return other;
}

int run_copy_replies(const char *from, const char *to, struct spool *items, bool partly,
		     struct error *err)
{
	struct stream *replies = NULL;
	int got = replies_open(&replies, from, true, err);
	jv reply;

	while (got == 0 && (got = stream_next(&reply, replies, err)) > 0) {
		int64_t index = json_get_count(reply, "index");

		got = answers(reply, items, err);
		if (got > 0 && has_other_reply(to, reply)) {
			got = 0;
		} else if (got > 0) {
			got = reply_save(to, reply, err) < 0
				      ? -1
				      : copy_judgements(from, to, index, err);
		} else if (got == 0 && !partly) {
			error_format(err, "the reply to item %lld in '%s' answers another item",
				     (long long)index, from);
			got = error_hint(err, "move its file away, and run that shard again");
		}
		jv_free(reply);
	}
	stream_free(replies);
	return got;
}
