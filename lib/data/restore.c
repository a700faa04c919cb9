#include "data/restore.h"

#include "data/attach.h"
#include "data/image.h"
#include "data/pin.h"
#include "data/rows.h"
#include "spec/dataset.h"
#include "spec/task.h"

static bool has_its_images(jv item)
{
	jv message, part;

	json_each(json_get(item, "messages"), i, message) {
		json_each(json_get(message, "content"), k, part) {
			if (image_is_part(part) && !image_is_cached(part))
				return false;
		}
	}
	return true;
}

/* Returns the block with the source that the stored pin names. */
static jv block_at(owned_jv block, jv stored)
{
	static const char *const keys[] = { "source", "config", "split" };

	if (!json_has(stored, "source"))
		return block;
	json_replace(&block, json_as_object(block));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_set(&block, keys[i], jv_copy(json_get(stored, keys[i])));
	if (json_has(stored, "ref"))
		json_set(&block, "source", jv_copy(json_get(stored, "ref")));
	json_set(&block, "revision", jv_copy(json_get(stored, "resolved_revision")));
	return block;
}

/* Reads the rows, which puts their images in the cache. A stored run is untrusted, so the block is
 * pinned without a path, which confines it to the task's folder. */
static int reread_rows(owned_jv block, jv item, jv task, struct error *err)
{
	struct pinning pinning = { .source = NULL };
	struct image_reader image_reader = { .hub = NULL };
	struct stream *rows = NULL;
	jv pin = jv_invalid(), row;
	jv reader = JSON_OBJECT({ "name", json_or_null(json_get(task, "name")) },
				{ "dataset", json_or_null(block) });

	revision_set(&reader, revision_of(task));

	jv found = JSON_OBJECT({ "pin", jv_copy(json_get(item, "task")) }, { "task", reader });
	int got = pin_task(&pin, &pinning, found, jv_invalid(), err);

	if (got == 0)
		got = rows_open_for(&rows, task, block, pin, "dataset.rows", err);
	while (got == 0 && (got = stream_next(&row, rows, err)) > 0) {
		jv origin = stream_origin(rows);

		got = attach_images(&row, &image_reader, task, pin, origin, err);
		jv_free(origin);
		jv_free(row);
	}
	stream_free(rows);
	image_reader_release(&image_reader);
	pinning_release(&pinning);
	jv_free(found);
	jv_free(pin);
	jv_free(block);
	return got;
}

int images_restore(jv item, jv *seen, struct error *err)
{
	jv stored = json_get(item, "dataset"), task;

	if (has_its_images(item))
		return 0;
	if (task_pinned(&task, seen, json_get(item, "task"), err) < 0)
		return -1;

	jv own = json_get(task, "dataset");
	int result = reread_rows(block_at(jv_copy(own), stored), item, task, err);

	if (result == 0 && !has_its_images(item) && json_length(json_get(item, "shots")))
		result = reread_rows(
			block_at(dataset_shots_block(task, own), json_get(stored, "few_shot")),
			item, task, err);
	if (has_its_images(item))
		return 0;
	if (result == 0)
		error_format(err, "its dataset does not have them");
	error_format_prefix(err, "the images of item %lld are not in the cache",
			    (long long)json_get_count(item, "index"));
	if (json_has(stored, "resolved_revision") && *err->hint)
		return -1;
	return error_hint(err, "put them there with: assay resolve --task TASK --dataset FILE | "
			       "assay expand >/dev/null");
}
