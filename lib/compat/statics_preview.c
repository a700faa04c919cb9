#include "compat/statics_preview.h"

#include "compat/fingerprint.h"
#include "view/facts.h"

static void add_field(struct buf *out, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);
static void add_field(struct buf *out, const char *label, const char *format, ...)
{
	va_list args;

	buf_format(out, "%-12s", label);
	va_start(args, format);
	buf_vformat(out, format, args);
	va_end(args);
	buf_add_char(out, '\n');
}

static void add_dataset(struct buf *out, jv preview)
{
	jv dataset = json_get(json_at(json_get(preview, "tasks"), 0), "dataset");
	jv statics = json_get(preview, "statics");
	const char *split = json_get_text(statics, "dataset_split", NULL);

	add_field(out, "dataset", "%s%s%s", json_get_text(dataset, "source", "the task's own rows"),
		  split ? ", split " : "", split ? split : "");
	if (json_given(json_get(statics, "resolved_revision")))
		add_field(out, "commit", "%s (%s)", json_get_text(statics, "resolved_revision", ""),
			  json_get_text(statics, "requested_revision", "the default branch"));
	else if (json_given(json_get(statics, "dataset_sha256")))
		add_field(out, "sha256", "%s", json_get_text(statics, "dataset_sha256", ""));
}

static void add_message(struct buf *out, jv message)
{
	jv content = fact_content(message);

	buf_format(out, "\n[%s]\n", json_get_text(message, "role", ""));
	buf_add(out, json_span(content).data, json_span(content).len);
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

	add_field(&text, "task", "%s@%s", json_get_text(task, "name", ""),
		  json_get_text(task, "version", ""));
	add_field(&text, "provenance", "%s",
		  json_get_text(provenance, "release_tag",
				json_get_text(provenance, "verified_by", "none")));
	add_dataset(&text, preview);
	add_field(&text, "player", "%s (%s), fingerprint %s", json_get_text(preview, "player", ""),
		  json_get_text(preview, "model", ""), fingerprint.hex);
	add_field(&text, "items", "%lld", fact_count(preview, "items"));
	add_field(&text, "output", "%s%s", json_get_text(preview, "directory", ""),
		  json_is_true(json_get(preview, "resumes")) ? " (holds a run to resume)" : "");
	json_each(json_get(preview, "messages"), i, message)
		add_message(&text, message);
	buf_add_text(&text, "\nNo model was called. Add --throw to run it.\n");
	text_add_printable(out, span_of_buf(&text));
	buf_release(&text);
}
