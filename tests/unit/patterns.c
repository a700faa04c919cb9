/* A rule's patterns are compiled once, however many items and other patterns pass by. */
#include <dlfcn.h>
#include <oniguruma.h>

#include "check.h"
#include "score/method.h"

#define ITEMS 300

static int compiled;

/* Stands before the library's own. */
int onig_new(OnigRegex *regex, const OnigUChar *pattern, const OnigUChar *pattern_end,
	     OnigOptionType option, OnigEncoding enc, OnigSyntaxType *syntax, OnigErrorInfo *einfo)
{
	__typeof__(onig_new) *real;

	*(void **)&real = dlsym(RTLD_NEXT, "onig_new");
	compiled++;
	return real(regex, pattern, pattern_end, option, enc, syntax, einfo);
}

/* Consumes rule. Each item has a target of its own. */
static int compilations(jv rule)
{
	struct scorer scorer = { .rule = jv_invalid() };
	struct error err = ERROR_INIT;

	compiled = 0;
	for (int i = 0; i < ITEMS; i++) {
		struct item_state state = { .record = jv_object() };
		jv verdict;

		json_set(&state.record, "output", jv_string_fmt("It is %d.", i));
		json_set(&state.record, "target", jv_string_fmt("%d", i));
		CHECK(scorer_judge(&verdict, &scorer, rule, &state, &err) == 1, "%s", err.message);
		CHECK(json_number(json_get(verdict, "score")) == 1, "item %d failed", i);
		jv_free(verdict);
		item_state_release(&state);
	}
	scorer_release(&scorer);
	jv_free(rule);
	return compiled;
}

/* Consumes extract. */
static jv check_of(const char *method, jv extract)
{
	return JV_OBJECT(jv_string("method"), jv_string(method), jv_string("name"),
			 jv_copy(extract), jv_string("extract"), extract);
}

int main(void)
{
	jv checks = jv_array();

	methods_install();
	CHECK(compilations(check_of("exact", jv_string("\\d+"))) == 1, "%d", compiled);
	CHECK(compilations(check_of("regex", jv_string("\\d+"))) == 1 + ITEMS, "%d", compiled);
	for (int i = 0; i < 64; i++)
		json_append(&checks, check_of("exact", jv_string_fmt("\\d+|x%d", i)));
	CHECK(compilations(JV_OBJECT(jv_string("checks"), checks)) == 64, "%d", compiled);
	return 0;
}
