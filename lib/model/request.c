#include "model/request.h"

#include "base/digest.h"

/* Stored replies are found by this, so a new member may join it only when it is present. */
jv request_digest(const struct request *request)
{
	jv fields = json_as_object(request->judge);

	json_set(&fields, "messages", jv_copy(request->messages));
	json_set(&fields, "shell", jv_copy(request->shell));
	if (request->repeat > 0)
		json_set(&fields, "repeat", json_from_count(request->repeat));

	struct digest digest = digest_of_json(fields);

	jv_free(fields);
	return jv_string(digest.hex);
}

struct request request_copy(const struct request *request)
{
	struct request copy = *request;

	copy.judge = jv_copy(copy.judge);
	copy.messages = jv_copy(copy.messages);
	copy.shell = jv_copy(copy.shell);
	copy.digest = jv_copy(copy.digest);
	copy.label = jv_copy(copy.label);
	return copy;
}

void request_release(struct request *copy)
{
	jv_free(copy->judge);
	jv_free(copy->messages);
	jv_free(copy->shell);
	jv_free(copy->digest);
	jv_free(copy->label);
}
