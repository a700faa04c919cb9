#include "compat/statics_preview.h"

#include "compat/fingerprint.h"
#include "view/facts.h"

static void add_dataset(struct buf *out, jv preview)
{
	jv dataset = json_get(json_at(json_get(preview, "tasks"), 0), "dataset");
	jv statics = json_get(preview, "statics");
	const char *split = json_get_text(statics, "dataset_split", NULL);

	buf_format(out, "dataset     %s%s%s\n",
		   json_get_text(dataset, "source", "the task's own rows"), split ? ", split " : "",
		   split ? split : "");
	if (json_has(statics, "resolved_revision"))
		buf_format(out, "commit      %s (%s)\n",
			   json_get_text(statics, "resolved_revision", ""),
			   json_get_text(statics, "requested_revision", "the default branch"));
	else if (json_has(statics, "dataset_sha256"))
		buf_format(out, "sha256      %s\n", json_get_text(statics, "dataset_sha256", ""));
}

static void add_message(struct buf *out, jv message)
{
	jv content = fact_content(message);

	buf_format(out, "\n[%s]\n", json_get_text(message, "role", ""));
	buf_add_span(out, json_span(content));
	buf_add_char(out, '\n');
	jv_free(content);
}

void preview_describe(struct buf *out, jv preview)
{
	jv task = json_at(json_get(preview, "tasks"), 0),
	   provenance = json_get(preview, "provenance");
	struct fingerprint fingerprint =
		capabilities_fingerprint(json_get(preview, "capabilities"));
	struct buf text = BUF_INIT;
	jv message;

	buf_format(&text, "task        %s@%s\n", json_get_text(task, "name", ""),
		   json_get_text(task, "version", ""));
	buf_format(&text, "provenance  %s\n",
		   json_get_text(provenance, "release_tag",
				 json_get_text(provenance, "verified_by", "none")));
	add_dataset(&text, preview);
	buf_format(&text, "player      %s (%s), fingerprint %s\n",
		   json_get_text(preview, "player", ""), json_get_text(preview, "model", ""),
		   fingerprint.hex);
	buf_format(&text, "items       %lld\n", fact_count(preview, "items"));
	buf_format(&text, "output      %s%s\n", json_get_text(preview, "directory", ""),
		   json_is_true(json_get(preview, "resumes")) ? " (holds a run to resume)" : "");
	json_each(json_get(preview, "messages"), i, message)
		add_message(&text, message);
	buf_add_text(&text, "\nNo model was called. Add --throw to run it.\n");
	text_add_printable(out, span_of_buf(&text));
	buf_release(&text);
}
