#include "stage/dry_run.h"

#include "model/exchange.h"
#include "model/transport.h"

struct showing {
	struct model *model;
	struct writer *to;
};

static int show_request(void *context, jv item, struct error *err)
{
	const struct showing *self = context;
	const struct request request = { .messages = json_get(item, "messages"),
					 .repeat = json_get_count(item, "repeat") };
	struct buf prompt = BUF_INIT;
	jv body;

	if (self->model->program) {
		exec_prompt(&prompt, request.messages);
		body = JSON_OBJECT({ "stdin", json_from_span(span_of_buf(&prompt)) });
		buf_release(&prompt);
	} else if (protocol_request(&body, self->model, &request, err) < 0) {
		return error_prefix(err, "item %lld", (long long)json_get_count(item, "index"));
	}

	int result = writer_record(self->to, body, err);

	jv_free(body);
	return result;
}

int dry_run_requests(struct writer *to, struct item_set *item_set, struct error *err)
{
	struct showing self = { .to = to };
	bool failed = model_open_dry(&self.model, item_set->evaluation, err) < 0 ||
		      spool_each(item_set->items, show_request, &self, err) < 0;

	model_free(self.model);
	return failed ? -1 : writer_flush(to, err);
}
