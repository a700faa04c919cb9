/* The search of a task's scripts for the names of its files. */
#include "stage/mentions.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = { "a.txt", "lib/b.py", "lib/deep/c d.bin",
					     ".env.local" };
	jv sought = jv_object(), found = jv_object(), path, unused;
	struct buf text = BUF_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		json_set(&sought, paths[i], jv_true());

	jv all = jv_object_set(jv_copy(sought), jv_string("kept.sh"), jv_true());
	struct mentions *mentions = mentions_new(all, sought);

	mentions_find(&found, mentions, input_of(data, size), true);
	/* No text hides a path that follows it on a line of its own. */
	buf_add(&text, data, size);
	buf_add_text(&text, "\n./lib/b.py\n");
	json_replace(&found, jv_object());
	mentions_find(&found, mentions, span_of_buf(&text), size % 2);
	REQUIRE(json_given(json_get(found, "lib/b.py")));
	json_each_member(found, path, unused)
		REQUIRE(json_given(json_get_by(sought, path)));
	mentions_free(mentions);
	buf_release(&text);
	jv_free(all);
	jv_free(found);
	jv_free(sought);
	return 0;
}
