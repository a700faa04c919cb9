#include "sandbox/flag.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <string.h>
#include <strings.h>

#include "base/digest.h"
#include "spec/agent_task.h"

static bool has_hash(struct span text, const char *hash)
{
	const char *wanted, *kind = verification_hash(&wanted, hash);
	const uint8_t *bytes = (const uint8_t *)text.data;
	char found[SHA512_DIGEST_STRING_LENGTH];

	if (strcmp(kind, "md5") == 0)
		MD5Data(bytes, text.len, found);
	else if (strcmp(kind, "sha1") == 0)
		SHA1Data(bytes, text.len, found);
	else if (strcmp(kind, "sha256") == 0)
		SHA256Data(bytes, text.len, found);
	else
		SHA512Data(bytes, text.len, found);
	return strcasecmp(found, wanted) == 0;
}

static int compare(jv rule, jv row, jv shown, struct error *err)
{
	struct span text = span_trim(json_span(json_get(json_get(shown, "flag"), "text")));
	const char *hash = json_get_text(rule, "hash", NULL);

	if (hash)
		return has_hash(text, hash);

	jv value = jv_invalid();
	int result = verification_flag(&value, rule, row, json_get(shown, "provision"), err);

	if (result == 0)
		result = span_equal(text, span_trim(json_span(value)));
	jv_free(value);
	return result;
}

static struct digest digest_of_wanted(jv rule)
{
	return digest_of_bytes(
		span_of(json_get_text(rule, "hash", json_get_text(rule, "value", ""))));
}

int flag_is_right(jv rule, jv row, jv shown, struct error *err)
{
	jv checked = json_get(json_get(shown, "flag"), "checked");

	if (!json_given(checked))
		return compare(rule, row, shown, err);
	if (json_has_text(checked, "against", digest_of_wanted(rule).hex))
		return json_is_true(json_get(checked, "right"));
	error_format(err, "the flag was stored without its secrets, and cannot be held against "
			  "another value");
	return error_hint(err, "run the item anew");
}

jv flag_check_now(jv rule, jv row, jv shown)
{
	int right = compare(rule, row, shown, ERROR_IGNORED);

	if (right < 0)
		return jv_invalid();
	return JSON_OBJECT({ "against", jv_string(digest_of_wanted(rule).hex) },
			   { "right", jv_bool(right) });
}
