#include "run/judgements.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/overflow.h"
#include "run/replies.h"

static int save(const char *directory, jv line, bool is_paid, struct error *err)
{
	int64_t index = json_get_count(line, "index");
	char *path = reply_path(directory, JUDGEMENT_PREFIX, index);
	struct buf text = BUF_INIT;

	json_print(&text, line, JSON_COMPACT);
	buf_add_char(&text, '\n');

	int result = writer_save(path, span_of_buf(&text), false, err);

	if (result < 0 && is_paid &&
	    !overflow_store(directory, path_name(path), span_of_buf(&text), err))
		warning("a judge's reply on item %lld could not be stored, and will be asked for "
			"again",
			(long long)index);
	buf_release(&text);
	free(path);
	return result;
}

int judgements_save(const char *directory, jv line, struct error *err)
{
	return save(directory, line, false, err);
}

int judgements_save_paid(const char *directory, jv line, struct error *err)
{
	return save(directory, line, true, err);
}

int judgements_read(jv *out, const char *directory, int64_t index, struct error *err)
{
	char *path = reply_path(directory, JUDGEMENT_PREFIX, index);
	jv line = jv_invalid();
	int got = 0;

	if (file_read_json(&line, path, err) < 0 && err->system_code &&
	    err->system_code != ENOENT) {
		got = -1;
	} else if (json_get_count(line, "index") == index &&
		   json_is_list(json_get(line, "judgements"))) {
		*out = jv_copy(line);
		got = 1;
	}
	jv_free(line);
	free(path);
	return got;
}
